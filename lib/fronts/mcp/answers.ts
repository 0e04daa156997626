// What the tools' answers share: Markdown, in pages that fit a model's context.

import type { Scope } from "../../model/scope.js";
import type { Turn } from "../../model/turn.js";
import { shortTurnId } from "../../read/ids.js";
import type { Named } from "../../read/recordings.js";
import { asRecord, estimateTokens } from "../../rescue/for-model.js";
import { stripControls } from "../../util/controls.js";
import { UsageError } from "../../util/errors.js";
import { localTime } from "../../util/local-time.js";
import { quoted } from "../../util/markdown.js";

/** A page holds at most this many tokens, well under the 10,000 at which Claude Code warns. */
export const PAGE_TOKENS = 4000;
/** A block that is too long for a page is cut into pieces of at most this size. */
const PIECE_CHARACTERS = 1000;

export function nextPage(page: number): string {
  return `There is more: call again with page ${page + 1}.`;
}

/** One page of a long text. Blocks after it are never produced. `ifNone` is the answer where there is no block. */
export async function pageOf(
  blocks: Iterable<string> | AsyncIterable<string>,
  page: number,
  ifNone?: string,
): Promise<string> {
  let [current, tokens, text] = [1, 0, ""];
  for await (const block of blocks) {
    for (const piece of `${stripControls(block)}\n\n`.match(
      new RegExp(`[\\s\\S]{1,${PIECE_CHARACTERS}}(?<=\\n)|[\\s\\S]{1,${PIECE_CHARACTERS}}`, "gu"),
    ) ?? []) {
      const cost = estimateTokens(piece);
      if (tokens + cost > PAGE_TOKENS) [current, tokens] = [current + 1, 0];
      if (current > page) return `${asRecord(text.trim())}\n${nextPage(page)}`;
      tokens += cost;
      if (current === page) text += piece;
    }
  }
  if (ifNone && tokens === 0) return ifNone;
  if (!text) throw new UsageError(`There is no page ${page}. The last is ${current}.`);
  return asRecord(text.trim());
}

export function turnLine(turn: Turn, scope: Scope): string {
  const facts = [
    `turn ${shortTurnId(turn.fingerprint)}`,
    `session ${turn.session_id}`,
    localTime(turn.started_at),
    !scope.project && turn.project,
  ];
  return `## ${facts.filter(Boolean).join(" · ")}\n\n${quoted(turn.summary)}`;
}

export function inScope(named: Named, scope: Scope): Named {
  if (!scope.project || (named.turn ?? named.session).project === scope.project) return named;
  throw new UsageError("That id belongs to another project. Set all_projects to read it.");
}

export type ToolResult = { content: { type: "text"; text: string }[] };

export function asResult(text: string): ToolResult {
  return { content: [{ type: "text", text }] };
}
