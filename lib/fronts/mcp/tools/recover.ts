import { type MomentOptions, momentOf, pathInCheckout, whyNothing } from "../../../files/recover/request.js";
import { type Recoverable, survey } from "../../../files/recover/survey.js";
import { encodingOf, isBinary } from "../../../files/recover/text.js";
import { type Place, placeOf } from "../../../platform/checkouts.js";
import { shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import type { Recordings } from "../../../read/recordings.js";
import { localTime } from "../../../util/local-time.js";
import { codeSpan, fenced, paragraphs, quoted } from "../../../util/markdown.js";
import { clip, oneLine } from "../../../util/text.js";
import { asResult, pageOf } from "../answers.js";
import type { ToolContext } from "../context.js";

const REQUEST_CHARACTERS = 200;
const HOW_TO_WRITE =
  'Nothing was written, and secrets are masked here. "session-recorder recover FILE --apply" puts the original bytes back, if the person wants that.';

function describe(
  { finding, bytes, isNamed }: Recoverable,
  { checkout, project }: Place,
  { hide }: Recordings,
): string {
  const { state, certainty, fingerprint, at, request, notes } = finding;
  const facts = [
    codeSpan(shortPath(finding.path, checkout)),
    state,
    certainty,
    `turn ${shortTurnId(fingerprint)}`,
    localTime(at),
  ];
  const content =
    isNamed && bytes && (isBinary(bytes) ? "It is a binary file." : fenced(hide(bytes.toString(encodingOf(bytes)))));
  return paragraphs(
    `## ${facts.join(" · ")}`,
    finding.project === project && quoted(clip(oneLine(request), REQUEST_CHARACTERS)),
    ...notes,
    content,
  );
}

async function recoverAnswer(
  recordings: Recordings,
  folder: string,
  input: MomentOptions & { file?: string; page: number },
): Promise<string> {
  const [place, moment] = [placeOf(folder), await momentOf(recordings, input)];
  const file = pathInCheckout(input.file ?? ".", place.checkout, place.checkout);
  const found = survey(recordings, { place, paths: [file], moment, scope: {} });
  if (found.length === 0) return whyNothing(file, { place, moment });
  async function* blocks(): AsyncGenerator<string> {
    for (const it of found) yield describe(it, place, recordings);
  }
  return `${await pageOf(blocks(), input.page)}\n${HOW_TO_WRITE}`;
}

export function addRecoverTool({ server, z, store, annotations, page, checkout }: ToolContext): void {
  server.registerTool(
    "recover",
    {
      description:
        "Lists the project's files whose recorded content differs from the disk, lost work first, or shows one file as it was at a turn or time. Use it after uncommitted work was reset, overwritten or deleted. It writes nothing.",
      inputSchema: {
        file: z
          .string()
          .optional()
          .describe("A file to show, or a folder to list, from the project's root. It need not exist any more."),
        at: z
          .string()
          .optional()
          .describe("A turn's id, or a time. The default is the last version that an agent left."),
        before: z.boolean().optional().describe("As it was before that turn, or before the last turn that changed it."),
        session: z.string().optional().describe("Only this session's files, as it left them."),
        page,
      },
      annotations,
    },
    async (input) => asResult(await recoverAnswer(await store(), checkout(), input)),
  );
}
