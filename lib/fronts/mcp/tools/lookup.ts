import type { Scope } from "../../../model/scope.js";
import { shortPath } from "../../../platform/paths.js";
import type { OpenStore } from "../../../read/recordings.js";
import { asRecord, estimateTokens } from "../../../rescue/for-model.js";
import { type Hit, lookup, type Source } from "../../../search/lookup.js";
import { stripControls } from "../../../util/controls.js";
import { codeSpan, paragraphs, quoted } from "../../../util/markdown.js";
import { clip, oneLine } from "../../../util/text.js";
import { asResult, nextPage, PAGE_TOKENS, turnLine } from "../answers.js";
import type { ToolContext } from "../context.js";

const HITS_PER_PAGE = 8;
const SECTION_CHARACTERS = 1200;
/** Room for the notes on what a lookup left out, however many files that was. */
const NOTES_CHARACTERS = 1000;

function hitBlock(hit: Hit, scope: Scope): string {
  if (hit.source === "transcripts") return `${turnLine(hit, scope)}\n\nMatch: ${hit.snippet}`;
  const text = hit.text.length <= SECTION_CHARACTERS ? hit.text : hit.snippet;
  return `## ${codeSpan(`${shortPath(hit.path, scope.project)}:${hit.line}`)} ${clip(oneLine(hit.heading), 200)}\n\n${quoted(text)}`;
}

async function lookupAnswer(
  store: OpenStore,
  scope: Scope,
  query: string,
  sources: Source[],
  page: number,
): Promise<string> {
  const limit = HITS_PER_PAGE / sources.length;
  const notes: string[] = [];
  const note = (sentence: string): void => void notes.push(sentence);
  const found = await lookup({ query, sources, scope, offset: (page - 1) * limit, limit: limit + 1, note }, store);
  const leftOut = clip(stripControls(notes.join("\n")), NOTES_CHARACTERS);
  const hits = sources.flatMap((source) => found.filter((hit) => hit.source === source).slice(0, limit));
  if (hits.length === 0) {
    const advice = sources.includes("transcripts")
      ? "Nothing matches. Try other words, or all_projects."
      : 'Nothing in curated memory matches. Source "transcripts" searches the recorded turns.';
    return paragraphs(advice, leftOut);
  }
  const fitted = (block: string): string =>
    clip(block, Math.floor((block.length * PAGE_TOKENS) / HITS_PER_PAGE / estimateTokens(block)));
  const text = stripControls(paragraphs(...hits.map((hit) => fitted(hitBlock(hit, scope)))));
  return paragraphs(
    sources.includes("transcripts") ? asRecord(text) : text,
    leftOut,
    found.length > hits.length && nextPage(page),
  );
}

export function addLookupTool({ server, z, store, scopeOf, annotations, all_projects, page }: ToolContext): void {
  server.registerTool(
    "lookup",
    {
      description:
        "Ranked search of this project's curated memory (STATE.md, decisions, session logs, CLAUDE.md, AGENTS.md). " +
        'Try that first. If it has no answer, source "transcripts" searches the raw turns of earlier agent sessions.',
      inputSchema: {
        query: z
          .string()
          .describe("Words or a question, in any language. Paths, identifiers, errors and dates work too."),
        source: z.enum(["memory", "transcripts", "both"]).default("memory"),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const sources = input.source === "both" ? (["memory", "transcripts"] as const) : [input.source];
      return asResult(await lookupAnswer(store, scopeOf(input.all_projects), input.query, [...sources], input.page));
    },
  );
}
