import path from "node:path";
import type { Author } from "../../../files/blame/authors.js";
import { blameCommit } from "../../../files/blame/commit.js";
import { blameLines } from "../../../files/blame/lines.js";
import { commitLabel } from "../../../files/blame/silence.js";
import { type LineRange, parseTarget } from "../../../files/blame/target.js";
import { blame } from "../../../files/blame/turns.js";
import type { Scope } from "../../../model/scope.js";
import { NO_REQUEST } from "../../../model/turn.js";
import { placeOf } from "../../../platform/checkouts.js";
import { isWithin } from "../../../platform/files.js";
import type { Recordings, ShownTurn } from "../../../read/recordings.js";
import { UsageError } from "../../../util/errors.js";
import { paragraphs, quoted } from "../../../util/markdown.js";
import { clip } from "../../../util/text.js";
import { reasonsOf, shareOfCommit, shareOfLines, silencesOf } from "../../blame-text.js";
import { diffBlock } from "../../markdown.js";
import { asResult, pageOf, turnLine } from "../answers.js";
import type { ToolContext } from "../context.js";

/** `show` has a longer text whole. */
const QUOTED_CHARACTERS = 1200;

interface Question {
  recordings: Recordings;
  scope: Scope;
  diff: boolean;
}

const editBlocks = (turn: ShownTurn): string[] => turn.edits?.map((edit) => diffBlock(edit, turn.project)) ?? [];

function authorBlock(author: Author, share: string, scope: Scope): string {
  const labelled = (label: string, text: string): string => `**${label}**\n\n${quoted(clip(text, QUOTED_CHARACTERS))}`;
  return paragraphs(
    turnLine(author, scope),
    `It ${share}.`,
    labelled("request", author.request || NO_REQUEST),
    ...author.followups.map((text) => labelled("follow-up", text)),
    ...reasonsOf(author).map(([label, text]) => labelled(label, text)),
    ...editBlocks(author),
  );
}

async function* turnBlocks({ recordings, scope, diff }: Question, file: string): AsyncGenerator<string> {
  let isFound = false;
  for await (const turn of blame(recordings, file, scope, { diff })) {
    if (scope.project && turn.project !== scope.project) continue;
    isFound = true;
    yield paragraphs(turnLine(turn, scope), ...editBlocks(turn));
  }
  if (!isFound) yield "No recorded turn edited that file. Most changes made by shell commands leave no path.";
}

async function* lineBlocks(
  { recordings, scope, diff }: Question,
  file: string,
  range: LineRange,
): AsyncGenerator<string> {
  if (scope.project && placeOf(path.dirname(file)).project !== scope.project && !isWithin(scope.project, file))
    throw new UsageError("That file belongs to another project. Set all_projects to read it.");
  const answer = await blameLines(recordings, file, scope, { range, diff });
  for (const author of answer.authors) yield authorBlock(author, shareOfLines(author, answer), scope);
  yield* silencesOf(answer);
}

async function* commitBlocks(
  { recordings, scope, diff }: Question,
  checkout: string,
  revision: string,
): AsyncGenerator<string> {
  const answer = await blameCommit(recordings, checkout, revision, scope, { diff });
  yield `# commit ${commitLabel(answer.commit)}`;
  for (const author of answer.authors) yield authorBlock(author, shareOfCommit(author, answer, checkout), scope);
  if (answer.silence) yield `No turn is known to have written it. ${answer.silence.message}`;
}

function blocksAbout(question: Question, checkout: string, written?: string, commit?: string): AsyncGenerator<string> {
  if (commit && !written) return commitBlocks(question, checkout, commit);
  if (commit || !written) throw new UsageError("Give either file or commit.");
  const { file, range } = parseTarget(written, checkout);
  return range ? lineBlocks(question, file, range) : turnBlocks(question, file);
}

export function addBlameTool(context: ToolContext): void {
  const { server, z, store, scopeOf, annotations, all_projects, page, checkout } = context;
  server.registerTool(
    "blame",
    {
      description:
        "The recorded turns that wrote some lines or a commit, with the request and the agent's reason, or all that edited a file or folder. Use it to learn why code is as it is.",
      inputSchema: {
        file: z
          .string()
          .optional()
          .describe("FILE:LINE, FILE:LINE-LINE, a file or a folder. Absolute, or relative to the project's root."),
        commit: z.string().optional().describe("Instead of file: a hash or another git revision."),
        diff: z.boolean().default(false).describe("Add the edits."),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const question = { recordings: await store(), scope: scopeOf(input.all_projects), diff: input.diff };
      return asResult(await pageOf(blocksAbout(question, checkout(), input.file, input.commit), input.page));
    },
  );
}
