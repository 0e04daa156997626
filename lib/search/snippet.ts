// The few words around a match.
import { UNSPACED } from "../derive/index-text.js";
import { maskText } from "../read/mask.js";
import { stripControls } from "../util/controls.js";
import { escapePattern, oneLine } from "../util/text.js";

const SNIPPET_CHARACTERS = 200;
const LEAD_CHARACTERS = 50;
const MAX_MATCHES = 200;
const ACCENTED: Record<string, string> = {
  a: "aáàâãäå",
  c: "cç",
  e: "eéèêë",
  i: "iíìîï",
  n: "nñ",
  o: "oóòôõö",
  u: "uúùûü",
};
const IS_UNSPACED = new RegExp(`[${UNSPACED}]`);

export interface Snippet {
  snippet: string;
  /** Where the matches are in it, as start and end. */
  highlights: [number, number][];
}

/** A pattern for the words that begin with a stem, accented or not. */
function stemSource(stem: string): string {
  const letters = [...stem]
    .map((letter) => (ACCENTED[letter] ? `[${ACCENTED[letter]}]` : escapePattern(letter)))
    .join("");
  if (IS_UNSPACED.test(stem)) return letters;
  if (stem.length < 4) return `(?<![a-z0-9])${letters}(?:[a-z]?(?:ed|ing)|e|es|s|y|ies)?(?![a-z0-9\u00c0-\u024f])`;
  return `${letters}[a-z\u00e0-\u024f]{0,12}`;
}

/** Matches any of a question's terms, each as a group of its own. It matches inside camelCase too. */
export function termPattern(terms: readonly { stems: string[] }[]): RegExp {
  const groups = terms.map(({ stems }) => `(${stems.map((stem) => stemSource(stem)).join("|") || "(?!)"})`);
  return new RegExp(groups.join("|") || "(?!)", "gi");
}

function matchesIn(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (const match of text.matchAll(pattern)) if (match[0] && matches.push(match) >= MAX_MATCHES) break;
  return matches;
}

/** The match that begins the stretch with most distinct words, and how many those are. */
function densest(text: string, pattern: RegExp): { at: number; words: number } {
  const marks = matchesIn(text, pattern).map((match) => ({ at: match.index, word: match.lastIndexOf(match[0]) }));
  let best = { at: 0, words: 0 };
  for (const [index, { at }] of marks.entries()) {
    const words = new Set<number>();
    for (
      let next = index;
      (marks[next]?.at ?? Number.POSITIVE_INFINITY) < at + SNIPPET_CHARACTERS - LEAD_CHARACTERS;
      next++
    ) {
      words.add(marks[next]?.word ?? 0);
    }
    if (words.size > best.words) best = { at, words: words.size };
  }
  return best;
}

/** How many of a pattern's terms a text holds. */
export function termsIn(text: string, pattern: RegExp): number {
  return new Set(Array.from(text.matchAll(pattern), (match) => match.lastIndexOf(match[0]))).size;
}

export function withoutBold(markdown: string): string {
  return markdown.replace(/\*\*(\w[^*\n]{0,200})\*\*/g, "$1");
}

/** From the text that matches best. That text is masked whole, before the snippet is cut from it. */
export function snippetOf(texts: readonly string[], pattern: RegExp, tidy: (text: string) => string = String): Snippet {
  let chosen = { text: texts[0] ?? "", words: 0 };
  for (const text of texts) {
    const { words } = densest(text, pattern);
    if (words > chosen.words) chosen = { text, words };
  }
  const text = tidy(stripControls(maskText(chosen.text)));
  const { at } = densest(text, pattern);
  const firstSpace = text.slice(Math.max(0, at - LEAD_CHARACTERS), at).search(/\s/);
  const start = at <= LEAD_CHARACTERS ? 0 : at - LEAD_CHARACTERS + Math.max(0, firstSpace);
  const cut = text.slice(start, start + 2 * SNIPPET_CHARACTERS);
  const line = oneLine(cut);
  const isCut = line.length > SNIPPET_CHARACTERS || start + cut.length < text.length;
  const body = isCut ? `${line.slice(0, SNIPPET_CHARACTERS).replace(/ \S{0,20}$/, "")}…` : line;
  const snippet = `${start > 0 ? "…" : ""}${body}`.toWellFormed();
  return {
    snippet,
    highlights: matchesIn(snippet, pattern).map((match) => [match.index, match.index + match[0].length]),
  };
}
