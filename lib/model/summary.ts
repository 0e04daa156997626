// An extractive summary. It goes by shape and word overlap, not by vocabulary, so it works in any language.

import { clip, oneLine } from "../util/text.js";
import type { RawTurn } from "./turn.js";

const MAX_SUMMARY_CHARACTERS = 280;
const GIST_CHARACTERS = 130;
/** Replies state their outcome near the start or the end. */
const SCANNED_CHARACTERS = 1500;
/** Shorter sentences are mostly greetings and cheers, such as "Perfect!". */
const TELLING_CHARACTERS = 24;
/** Of a sentence that is long enough and echoes the request. Most replies are not read past their first few. */
const TOP_SCORE = 2.6;

const SENTENCE_END = /(?<=[.!?…؟।])\s+(?![a-z])|(?<=[。！？])/;
const UNFINISHED = { complete: "", interrupted: "[interrupted]", error: "[error]", open: "[unfinished]" };

interface Sentence {
  text: string;
  /** A heading, list item or table row. */
  isFragment: boolean;
}

function* sentencesOf(text: string): Generator<Sentence> {
  const prose = text.replace(/```[\s\S]*?(?:```|$)/g, "\n");
  const ends =
    prose.length > 2 * SCANNED_CHARACTERS
      ? [prose.slice(0, SCANNED_CHARACTERS), prose.slice(-SCANNED_CHARACTERS)]
      : [prose];
  // Where a long text is cut, the line at the cut is incomplete.
  const lines = ends.flatMap((end, index) => (index === 0 ? end.split("\n") : end.split("\n").slice(1)));
  for (const line of lines) {
    const plain = line.replace(/^\s*(?:#+|[-*•>]|\d+[.)])\s+/, "");
    const isFragment = plain !== line || line.startsWith("|");
    for (const sentence of plain.replaceAll("**", "").split(SENTENCE_END)) {
      if (/[^\s|*_=-]/.test(sentence)) yield { text: oneLine(sentence), isFragment };
    }
  }
}

/** Characters outside Latin scripts mostly say as much as a short word. */
function weight(text: string): number {
  return text.length + 2 * (text.match(/[\u2e80-\ud7af]/g)?.length ?? 0);
}

function stems(text: string): string[] {
  return text.toLowerCase().match(/[\u2e80-\ud7af]{2}|(?<![^\s`"'(/])[^\s!-@[-`\u2e80-\ud7af]{4}/g) ?? [];
}

/** The request's opening, and its question if that comes only after a pasted log. */
export function gistOf(request: string, limit: number = GIST_CHARACTERS): string {
  if (request.length <= limit) return oneLine(request);
  const sentences = Array.from(sentencesOf(request), (sentence) => sentence.text);
  const opening = sentences.join(" ") || oneLine(request.slice(0, SCANNED_CHARACTERS));
  const last = sentences.at(-1) ?? "";
  const endsInQuestion = opening.length > limit && /[?？؟]$/.test(last) && last.length < limit / 2;
  return endsInQuestion ? `${clip(opening, limit - last.length - 1)} ${last}` : clip(opening, limit);
}

/** The sentence of a response that best says how it came out. */
export function outcomeOf(response: string, request: string): string {
  const asked = new Set(stems(request.slice(0, GIST_CHARACTERS)));
  let best = { text: oneLine(response.slice(0, SCANNED_CHARACTERS)), score: Number.NEGATIVE_INFINITY };
  let position = 0;
  for (const { text, isFragment } of sentencesOf(response)) {
    const lateness = 0.4 * Math.log2(1 + position++);
    if (TOP_SCORE - lateness <= best.score) break;
    const overlap = stems(text).filter((stem) => asked.has(stem)).length;
    const score =
      2 * Math.min(1, weight(text) / TELLING_CHARACTERS) +
      0.2 * Math.min(overlap, 3) -
      lateness -
      (isFragment ? 0.8 : 0) -
      (/[:：]$/.test(text) ? 0.5 : 0) -
      (/[?？؟]$/.test(text) ? 1 : 0) -
      (/[!！]$/.test(text) && weight(text) < 2 * TELLING_CHARACTERS && overlap === 0 ? 0.7 : 0);
    if (score > best.score) best = { text, score };
  }
  return best.text.replace(/[:：]$/, "");
}

/** "gist → outcome", in at most 280 characters. */
export function summarize({
  request,
  response,
  status,
}: Pick<RawTurn, "request" | "response" | "status" | "commits">): string {
  const gist = gistOf(request);
  const outcome = [UNFINISHED[status], outcomeOf(response, request)].filter(Boolean).join(" ");
  if (!gist) return clip(outcome, MAX_SUMMARY_CHARACTERS);
  return outcome ? `${gist} → ${clip(outcome, MAX_SUMMARY_CHARACTERS - gist.length - 3)}` : gist;
}

/** The option of a proposal that a reply names, else the proposal's closing question, else its outcome. */
export function subjectOf(reply: string, proposal: string): string {
  const label = /(?:^|\b(?:do|option|with|op[cç][aã]o|faz) |#)([a-e]|\d{1,2})[.)!]?(?:,? (?:please|then))?$/i.exec(
    reply.trim(),
  )?.[1];
  const option =
    label &&
    new RegExp(
      `^[\\s#*|-]*\\(?(?:option |op[cç][aã]o )?${label}(?:[.):|]|\\*\\*| [-–—(|])[\\s*:.)|–—-]*(\\S.*)`,
      "gim",
    );
  const options = option ? [...proposal.matchAll(option)] : [];
  // With two numbered lists, there is no telling which was meant.
  if (options.length === 1) return oneLine((options[0]?.[1] ?? "").replaceAll("**", ""));
  const question = [...sentencesOf(proposal)].slice(-3).findLast(({ text }) => /[?？]$/.test(text));
  return question?.text ?? outcomeOf(proposal, "");
}
