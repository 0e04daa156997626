// An extractive summary. It goes by the shape of a reply, so it works in any language, and drops courtesies in a few.

import { clip, oneLine } from "../util/text.js";
import type { RawTurn } from "./turn.js";

const MAX_SUMMARY_CHARACTERS = 280;
/** The request gets this much for certain, and whatever the outcome leaves. */
const GIST_CHARACTERS = 45;
/** Replies state their outcome near the start or the end. */
const SCANNED_CHARACTERS = 1500;
/** An item of a list gets this much, so that several fit. */
const ITEM_CHARACTERS = 80;

const SENTENCE_END = /(?<=[.!?…؟।])\s+(?![a-z])|(?<=[。！？])/;
/** Such an address would take the room of what is asked about it. */
const LONG_ADDRESS = /\bhttps?:\/\/([\w.-]+)\/\S{50,}[^\s,.)]/g;
const QUESTION = /[?？؟]$/;
const OFFER = /\b(?:if you (?:want|like|wish)|I can|let me know|next step|se quiser|posso)\b/i;
const UNFINISHED = { complete: "", interrupted: "[interrupted]", error: "[error]", open: "[unfinished]" };
/**
 * Courtesies and announcements, which tell nothing about the work, by the words that they can begin with. As one pattern
 * they would take a hook 3 ms to compile.
 */
const FILLERS: [firstWords: string, pattern: RegExp][] = [
  [
    "perfect great good excellent done all sure ok okay got claro pronto perfeito 好的",
    /^(?:\w+|all done|all set|got it|好的)\W*$/i,
  ],
  [
    "that thats this good great fair excellent",
    /^(?:(?:that['’]?s|this is) an? )?(?:good|great|fair|excellent) (?:\w+ )?(?:question|point|catch|call|idea|observation)\b[^,:—–-]*$/i,
  ],
  ["you youre", /^you['’]?re (?:absolutely )?(?:right|correct)\W*$/i],
  [
    "now i let",
    /^(?:now )?(?:let me\b|i (?:now )?(?:have|understand|see) (?:a |the |all |enough|everything)[^:—–]*$)/i,
  ],
  [
    "here heres",
    /^here['’]?s? (?:is |are )?(?:a |the |my |what )?(?:\w+ ){0,3}(?:summary|did|done|changed|found|changes|results?|analysis|breakdown)\b[^.]{0,40}:?$/i,
  ],
  ["summary overview changes result results resumo", /^(?:\w+|changes made)(?: of [\w ]+)?:?$/i],
];

/** How an explanation comes to its point, which is mostly near its end. */
const CONCLUSION =
  /^(?:so\b|overall\b|in short|bottom line|tl;?dr|(?:my )?recommend|i(?:['’]d| would)? (?:recommend|suggest)|verdict|conclusion|(?:the )?root cause|the (?:fix|answer|problem|issue) is|ent[aã]o|resumindo|conclus[aã]o)/i;

interface Sentence {
  text: string;
  kind: "prose" | "heading" | "item" | "row";
}

function isFiller(sentence: string): boolean {
  const first = /^(?:\w+|好的)/.exec(sentence)?.[0].toLowerCase() ?? "";
  return FILLERS.some(([words, pattern]) => words.split(" ").includes(first) && pattern.test(sentence));
}

function* sentencesOf(text: string): Generator<Sentence> {
  const prose = text.replace(/```[\s\S]*?(?:```|$)/g, "\n");
  const ends =
    prose.length > 2 * SCANNED_CHARACTERS
      ? [prose.slice(0, SCANNED_CHARACTERS), prose.slice(-SCANNED_CHARACTERS)]
      : [prose];
  // Where a long text is cut, the line at the cut is incomplete.
  const lines = ends.flatMap((end, index) => end.split("\n").slice(index));
  for (const [index, line] of lines.entries()) {
    const isTableHead = line.startsWith("|") && /^[\s|:-]+$/.test(lines[index + 1] ?? "x");
    const plain = line
      .replace(/^\s*(?:#+|[-*•>]|\d+[.)])\s+|^\|\s*|\s*\|$/g, "")
      .replace(/\[([^\]]+)\]\([^)]*\)/g, "$1");
    const kind = /^#|^\*\*[^*]+\*\*:?$/.test(line)
      ? "heading"
      : line.startsWith("|")
        ? "row"
        : plain === line || !/^\s*(?:[-*•|]|\d)/.test(line)
          ? "prose"
          : "item";
    const bare = plain.replace(/\*\*|`/g, "");
    for (const sentence of isTableHead ? [] : kind === "prose" ? bare.split(SENTENCE_END) : [bare])
      if (/[^\s|*_=:─-]/.test(sentence)) yield { text: oneLine(sentence), kind };
  }
}

/** The request's opening, and its question if that comes only after a pasted log. */
export function gistOf(request: string, limit: number): string {
  if (request.length <= limit) return oneLine(request);
  const sentences = Array.from(sentencesOf(request), ({ text }) => text.replace(LONG_ADDRESS, "$1/…"));
  const opening = sentences.join(" ") || oneLine(request.slice(0, SCANNED_CHARACTERS));
  const last = sentences.at(-1) ?? "";
  const endsInQuestion = opening.length > limit && QUESTION.test(last) && last.length < limit / 2;
  return endsInQuestion ? `${clip(opening, limit - last.length - 1)} ${last}` : clip(opening, limit);
}

/** How a response says that it came out: its sentences from the start, without courtesies, as far as they fit. */
export function outcomeOf(response: string, limit: number, isFinal = true): string {
  const all = [...sentencesOf(response)];
  const telling = all.filter(({ text }, index) => !isFiller(text) && !(index > 0 && QUESTION.test(text)));
  // Where the work was cut short, what the agent announced is what was left to do.
  const sentences = isFinal && telling.length > 0 ? telling : all;
  const point = sentences.findLast(
    ({ text, kind }) => kind === "prose" && CONCLUSION.test(text) && !text.endsWith(":"),
  );
  const opening = joined(sentences, limit) || clip(oneLine(response.slice(0, SCANNED_CHARACTERS)), limit);
  if (!point || opening.includes(point.text.slice(0, ITEM_CHARACTERS / 2))) return opening;
  const ending = clip(point.text, Math.floor(limit * 0.45));
  return `${joined(sentences, limit - ending.length - 1)} ${ending}`;
}

/** A lead-in runs on into its list. Of a table, the first rows are enough to show what it is about. */
function joined(sentences: Sentence[], limit: number): string {
  let line = "";
  for (const [index, { text, kind }] of sentences.entries()) {
    if (kind === "row" && sentences[index - 2]?.kind === "row") continue;
    const joint = !line ? "" : /[.!?:;…。！？]$/.test(line) ? " " : "; ";
    line +=
      joint + (kind === "prose" ? text : kind === "heading" ? text.replace(/:?$/, ":") : clip(text, ITEM_CHARACTERS));
    if (line.length >= limit) break;
  }
  return clip(line.replace(/[:：]$/, ""), limit);
}

type Summarized = Pick<RawTurn, "request" | "response" | "status" | "commits">;

/** How a turn came out, in at most `limit` characters. A commit comes with its title. */
export function resultOf({ response, status, commits }: Omit<Summarized, "request">, limit: number): string {
  const commit = commits.at(-1);
  const mark = UNFINISHED[status];
  const said = outcomeOf(response, limit, status === "complete");
  const isTitled = !commit || said.includes(commit.title.replaceAll("`", "").slice(0, 30));
  // The reply's own words go first where they say more than that a commit was made.
  const title =
    isTitled || said.length > limit - GIST_CHARACTERS ? "" : `[${commit.hash.slice(0, 7)}: ${commit.title}]`;
  return clip([mark, said, title].filter(Boolean).join(" "), limit);
}

/** "request → outcome", in at most 280 characters. `subject` is what a bare "yes" agreed to. */
export function summarize(turn: Summarized, subject?: string, limit: number = MAX_SUMMARY_CHARACTERS): string {
  const request = subject ? `${turn.request} (${subject})` : turn.request;
  const least = gistOf(request, subject ? 2 * GIST_CHARACTERS - 20 : GIST_CHARACTERS);
  const outcome = resultOf(turn, limit - (least ? least.length + 3 : 0));
  if (!least || !outcome) return outcome || gistOf(request, limit);
  return `${gistOf(request, Math.max(least.length, limit - outcome.length - 3))} → ${outcome}`;
}

/** The option of a proposal that a reply names, else the proposal's closing question or offer, else its outcome. */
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
  const ending = [...sentencesOf(proposal)].slice(-3);
  const question = ending.findLast(({ text }) => QUESTION.test(text) || OFFER.test(text));
  return question?.text ?? outcomeOf(proposal, 2 * ITEM_CHARACTERS);
}
