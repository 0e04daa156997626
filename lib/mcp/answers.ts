// What the MCP tools answer: Markdown from the same functions as the commands, in pages that fit a model's context.
import { readConfig } from "../home/config.js";
import { blame } from "../recall/blame.js";
import { asRecord, briefOf, estimateTokens } from "../recall/brief.js";
import { diffBlock, sessionHeading, turnMarkdown } from "../recall/document.js";
import { handoffOf, sessionToRescue } from "../recall/handoff.js";
import { resolveId, shortTurnId } from "../recall/ids.js";
import { type Hit, lookup, type Source } from "../recall/lookup.js";
import { codeSpan, paragraphs, quoted } from "../recall/markdown.js";
import { inert, maskedTurn } from "../recall/safe.js";
import { describeSession } from "../recall/sessions.js";
import { TimelineReader } from "../recall/timeline.js";
import type { Db } from "../store/db.js";
import { type Scope, turnsOfSession } from "../store/queries.js";
import { UsageError } from "../system/errors.js";
import { shortPath } from "../system/paths.js";
import { clip, oneLine } from "../system/text.js";
import { localTime } from "../system/time.js";
import type { Turn } from "../turn.js";

/** A page holds at most this many tokens, well under the 10,000 at which Claude Code warns. */
const PAGE_TOKENS = 4000;
const HITS_PER_PAGE = 8;
const SECTION_CHARACTERS = 1200;
/** Room for the notes on what a lookup left out, however many files that was. */
const NOTES_CHARACTERS = 1000;
/** A block that is too long for a page is cut into pieces of at most this size. */
const PIECE_CHARACTERS = 1000;

export type OpenStore = () => Promise<Db>;

function nextPage(page: number): string {
  return `There is more: call again with page ${page + 1}.`;
}

/** One page of a long text. Blocks after it are never produced. */
async function pageOf(blocks: AsyncIterable<string>, page: number): Promise<string> {
  let [current, tokens, text] = [1, 0, ""];
  for await (const block of blocks) {
    for (const piece of `${inert(block)}\n\n`.match(
      new RegExp(`[\\s\\S]{1,${PIECE_CHARACTERS}}(?<=\\n)|[\\s\\S]{1,${PIECE_CHARACTERS}}`, "gu"),
    ) ?? []) {
      const cost = estimateTokens(piece);
      if (tokens + cost > PAGE_TOKENS) [current, tokens] = [current + 1, 0];
      if (current > page) return `${asRecord(text.trim())}\n${nextPage(page)}`;
      tokens += cost;
      if (current === page) text += piece;
    }
  }
  if (!text) throw new UsageError(`There is no page ${page}. The last is ${current}.`);
  return asRecord(text.trim());
}

function turnLine(turn: Turn, scope: Scope): string {
  const facts = [
    `turn ${shortTurnId(turn.fingerprint)}`,
    `session ${turn.session_id}`,
    localTime(turn.started_at),
    !scope.project && turn.project,
  ];
  return `## ${facts.filter(Boolean).join(" · ")}\n\n${quoted(turn.summary)}`;
}

function hitBlock(hit: Hit, scope: Scope): string {
  if (hit.source === "transcripts") return `${turnLine(hit, scope)}\n\nMatch: ${hit.snippet}`;
  const text = hit.text.length <= SECTION_CHARACTERS ? hit.text : hit.snippet;
  return `## ${codeSpan(`${shortPath(hit.path, scope.project)}:${hit.line}`)} ${clip(oneLine(hit.heading), 200)}\n\n${quoted(text)}`;
}

export async function lookupAnswer(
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
  const leftOut = clip(inert(notes.join("\n")), NOTES_CHARACTERS);
  const hits = sources.flatMap((source) => found.filter((hit) => hit.source === source).slice(0, limit));
  if (hits.length === 0) {
    const advice = sources.includes("transcripts")
      ? "Nothing matches. Try other words, or all_projects."
      : 'Nothing in curated memory matches. Source "transcripts" searches the recorded turns.';
    return paragraphs(advice, leftOut);
  }
  const fitted = (block: string): string =>
    clip(block, Math.floor((block.length * PAGE_TOKENS) / HITS_PER_PAGE / estimateTokens(block)));
  const text = inert(paragraphs(...hits.map((hit) => fitted(hitBlock(hit, scope)))));
  return paragraphs(
    sources.includes("transcripts") ? asRecord(text) : text,
    leftOut,
    found.length > hits.length && nextPage(page),
  );
}

export async function rescueAnswer(db: Db, scope: Scope, id: string | undefined): Promise<string> {
  const { endCommand } = readConfig();
  const row = id ? inScope(resolveId(db, id), scope).session : sessionToRescue(db, scope, endCommand);
  return row ? asRecord(briefOf(await handoffOf(db, row, endCommand))) : "No session is recorded for this project.";
}

function inScope(target: ReturnType<typeof resolveId>, scope: Scope): ReturnType<typeof resolveId> {
  if (!scope.project || (target.turn ?? target.session).project === scope.project) return target;
  throw new UsageError("That id belongs to another project. Set all_projects to read it.");
}

export function showAnswer(db: Db, scope: Scope, id: string, full: boolean, page: number): Promise<string> {
  const { session, turn: only } = inScope(resolveId(db, id), scope);
  const reader = new TimelineReader(db);
  async function* blocks(): AsyncGenerator<string> {
    yield sessionHeading(describeSession(db, session));
    for (const turn of only ? [only] : turnsOfSession(db, session.id)) {
      yield turnMarkdown(maskedTurn(turn), full ? await reader.read(turn.fingerprint) : undefined);
    }
  }
  return pageOf(blocks(), page);
}

export async function blameAnswer(db: Db, scope: Scope, file: string, diff: boolean, page: number): Promise<string> {
  const reader = new TimelineReader(db);
  let isFound = false;
  async function* blocks(): AsyncGenerator<string> {
    for (const { turn, paths } of blame(db, file, scope)) {
      if (scope.project && turn.project !== scope.project) continue;
      isFound = true;
      const edits = diff ? await reader.edits(turn.fingerprint, (path) => paths.includes(path)) : [];
      yield paragraphs(turnLine(turn, scope), ...edits.map((edit) => diffBlock(edit, turn.project)));
    }
  }
  const answer = await pageOf(blocks(), page);
  return isFound ? answer : "No recorded turn edited that file. Changes made by shell commands leave no path.";
}
