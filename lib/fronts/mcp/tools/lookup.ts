import type { Scope } from "../../../model/scope.js";
import { shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import type { OpenStore } from "../../../read/recordings.js";
import { asRecord, estimateTokens } from "../../../rescue/for-model.js";
import { type Hit, type LookupRequest, lookup, SOURCES } from "../../../search/lookup.js";
import type { TurnHit } from "../../../search/turn-hit.js";
import { stripControls } from "../../../util/controls.js";
import { UsageError } from "../../../util/errors.js";
import { codeSpan, paragraphs, quoted } from "../../../util/markdown.js";
import { clip, grouped, oneLine } from "../../../util/text.js";
import { failureRows, narrowedOutNote, UNSHOWN_LISTS } from "../../lookup-text.js";
import { asResult, inScope, nextPage, PAGE_TOKENS, turnLine } from "../answers.js";
import type { ToolContext } from "../context.js";

const HITS_PER_PAGE = 8;
const SECTION_CHARACTERS = 1200;
/** Room for the notes on what a lookup left out, however many files that was. */
const NOTES_CHARACTERS = 1000;

function turnBlock(hit: TurnHit, scope: Scope): string {
  const { title, branch, snippet, failure, also, project } = hit;
  return paragraphs(
    turnLine(hit, scope),
    `Session: ${title}${branch ? ` (branch ${codeSpan(branch)})` : ""}`,
    failure?.snippet !== snippet && `Match: ${snippet}`,
    failure &&
      failureRows(failure, project)
        .map(([label, text]) => `- ${label}: ${text}`)
        .join("\n"),
    also && `Also turn ${shortTurnId(also.fingerprint)}: ${also.snippet}${also.outcome ? ` → ${also.outcome}` : ""}`,
  );
}

function hitBlock(hit: Hit, scope: Scope): string {
  if (hit.source === "transcripts") return turnBlock(hit, scope);
  const text = hit.text.length <= SECTION_CHARACTERS ? hit.text : hit.snippet;
  return `## ${codeSpan(`${shortPath(hit.path, scope.project)}:${hit.line}`)} ${clip(oneLine(hit.heading), 200)}\n\n${quoted(text)}`;
}

async function lookupAnswer(
  store: OpenStore,
  request: Pick<LookupRequest, "query" | "sources" | "scope" | "narrowing" | "folder">,
  filters: string[],
  page: number,
): Promise<string> {
  const { sources, scope } = request;
  const limit = HITS_PER_PAGE / sources.length;
  const notes: string[] = [];
  const note = (sentence: string): void => void notes.push(sentence);
  const paging = { offset: (page - 1) * limit, limit };
  const { hits, more, narrowedOut } = await lookup(
    { ...request, ...paging, note, isAgentAsking: true, unshown: UNSHOWN_LISTS },
    store,
  );
  const leftOut = paragraphs(
    narrowedOutNote(narrowedOut, filters),
    clip(stripControls(notes.join("\n")), NOTES_CHARACTERS),
  );
  if (hits.length === 0) {
    const advice = sources.includes("transcripts")
      ? "Nothing matches. Try other words, or grep, which also searches tool output."
      : 'Nothing in curated memory matches. Source "transcripts" searches the recorded turns.';
    return paragraphs(advice, leftOut);
  }
  const fitted = (block: string): string =>
    clip(block, Math.floor((block.length * PAGE_TOKENS) / hits.length / estimateTokens(block)));
  const text = stripControls(paragraphs(...hits.map((hit) => fitted(hitBlock(hit, scope)))));
  return paragraphs(
    sources.includes("transcripts") ? asRecord(text) : text,
    leftOut,
    more > 0 && `${grouped(more)} not shown. ${nextPage(page)}`,
  );
}

export function addLookupTool(context: ToolContext): void {
  const { server, z, store, scopeOf, annotations, all_projects, page } = context;
  server.registerTool(
    "lookup",
    {
      description:
        "Ranked search of this project's curated memory (STATE.md, decisions, session logs, CLAUDE.md, AGENTS.md). " +
        'Try that first. If it has no answer, source "transcripts" searches recorded turns: those of earlier sessions, ' +
        "and this session's from before a compaction. For an error message it tells what made the command pass.",
      inputSchema: {
        query: z
          .string()
          .describe("Words or a question, in any language. Paths, identifiers, errors and dates work too."),
        source: z
          .enum([...SOURCES, "both"])
          .optional()
          .describe("The default is memory, unless turns are narrowed."),
        session: z.string().optional().describe("Only this session's turns, by its id or a unique prefix."),
        branch: z.string().optional().describe("Only turns on this branch."),
        file: z.string().optional().describe("Only turns that read or changed this file, or one in this folder."),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const filters = (["session", "branch", "file"] as const).filter((name) => input[name]);
      const { query, source = filters.length > 0 ? "transcripts" : "memory" } = input;
      if (source === "memory" && filters.length > 0)
        throw new UsageError(`${filters[0]} narrows recorded turns. Set source to "transcripts".`);
      const scope = scopeOf(input.all_projects);
      const narrowing = {
        session: input.session ? inScope((await store()).find(input.session), scope).session : undefined,
        branch: input.branch || undefined,
        file: input.file ? { written: input.file, from: context.checkout() } : undefined,
      };
      const sources = source === "both" ? SOURCES : [source];
      return asResult(
        await lookupAnswer(store, { query, sources, scope, narrowing, folder: context.folder() }, filters, input.page),
      );
    },
  );
}
