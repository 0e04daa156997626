// What `grep` and `forget --matching` look for, and how a text is searched for it.

import { stripControls } from "../util/controls.js";
import { escapePattern } from "../util/text.js";
import { checkQueryLength } from "./ranked/question.js";

export interface Pattern {
  /** For decoded text. */
  exact: RegExp;
  /** For undecoded bytes, read as Latin-1. Every line that can match passes it. */
  quick: RegExp;
  /** Only for a regular expression: the text as it stands, and plain text that every match must contain, if any. */
  expression?: { literal: RegExp; required: RegExp | undefined };
}

/** Characters that JSON writers leave as they are, unless they use `\u`. */
const PLAIN_RUN = /[\w ,:;@#%~!-]+/g;
/** What can hide plain text in bytes: a colour code in its midst, or `\u` for one of its characters. */
const DISGUISE = String.raw`\x1b|\xc2\x9b|\\u00(?:[2-7]|[19][bB])`;
/** A repeat at the start changes where a match begins but not whether there is one, and makes the search quadratic. */
const LEADING_REPEAT = /^(\.|\\[dswDSW]|\[(?:\\.|[^\]\\])*\])([*+])\??(?![*+?{|])/;

const ESCAPE = /\\(?:u([0-9a-fA-F]{4})|(["\\/bfnrt]))/g;
const ESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
/** Each level doubles the backslashes, so no real text is deeper. */
const MAX_DEPTH = 24;

/** A run of base64 this long is encoded data, such as an image. An expression sees only some stretches of it. */
const ENCODED = { leastCharacters: 4096, stretchCharacters: 128, mostStretches: 20 };

function isValid(source: string): boolean {
  try {
    return new RegExp(source) instanceof RegExp;
  } catch {
    return false;
  }
}

/** The longest plain text that each alternative of a regular expression must contain. */
function requiredTexts(source: string): string[] {
  let bare = source.replace(/\\(?:x..|u....|c.|k<\w*>|\d+|.)|\[(?:\\.|[^\]\\])*\]/gs, ".");
  for (let before = ""; before !== bare; ) [before, bare] = [bare, bare.replace(/\([^()]*\)/g, ".")];
  return bare
    .replace(/.(?:[?*]|\{[\d,]*\})/gs, ".")
    .split("|")
    .map(longestPlainRun);
}

function longestPlainRun(text: string): string {
  return (text.match(PLAIN_RUN) ?? []).sort((a, b) => b.length - a.length)[0] ?? "";
}

/** Matches the text as it stands and, unless `fixed`, as a regular expression too: `total()` and `a.*b` both work. */
export function compilePattern(text: string, { fixed = false, ignoreCase = false }): Pattern {
  checkQueryLength(text);
  const flags = ignoreCase ? "gi" : "g";
  const literal = escapePattern(text);
  const isExpression =
    !fixed && literal !== text && isValid(text) && !new RegExp(text).test("") && !text.endsWith("()");
  const texts = isExpression ? requiredTexts(text) : [longestPlainRun(text)];
  const required = texts.includes("") ? undefined : texts.join("|");
  const quick = new RegExp(required ? `${required}|${DISGUISE}` : "[^\\n]", flags);
  if (!isExpression) return { exact: new RegExp(literal, flags), quick };
  const source = text.replace(LEADING_REPEAT, (_, item, repeat) => (repeat === "+" ? item : ""));
  return {
    exact: new RegExp(`${literal}|${source}`, `${flags}m`),
    quick,
    expression: { literal: new RegExp(literal, flags), required: required ? new RegExp(required, flags) : undefined },
  };
}

/** A text with `depth` levels of JSON's escapes undone. It need not be JSON as a whole. */
export function unescaped(text: string, depth = 1): string {
  if (depth === 0 || !text.includes("\\")) return text;
  const plain = text.replace(ESCAPE, (_, hex: string | undefined, letter: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPED[letter] ?? letter),
  );
  return unescaped(plain, depth - 1);
}

/** How many levels of escapes must be undone for a text to match, with or without its colour codes. */
export function matchDepth(text: string, pattern: Pattern): number | undefined {
  for (let depth = 0, level = text; depth < MAX_DEPTH; depth++) {
    if (isMatch(level, pattern)) return depth;
    const visible = stripControls(level);
    if (visible !== level && isMatch(visible, pattern)) return depth;
    const next = unescaped(level);
    if (next === level) break;
    level = next;
  }
  return undefined;
}

function isMatch(text: string, pattern: Pattern): boolean {
  const { exact, expression } = pattern;
  if (!expression) return text.search(exact) >= 0;
  if (text.search(expression.literal) >= 0) return true;
  if (expression.required && text.search(expression.required) < 0) return false;
  return withoutEncodedData(text, pattern).search(exact) >= 0;
}

/**
 * Shortens each run of encoded data to its two ends and the stretches that could match. An expression that backtracks
 * would take minutes over one screenshot.
 */
export function withoutEncodedData(text: string, { expression }: Pattern): string {
  if (!expression || text.length < ENCODED.leastCharacters) return text;
  const { leastCharacters, stretchCharacters: reach, mostStretches } = ENCODED;
  return text.replace(/[A-Za-z0-9+/]{64}[A-Za-z0-9+/]*/g, (run) => {
    if (run.length < leastCharacters) return run;
    const stretches = [run.slice(0, reach)];
    for (const { index } of run.matchAll(expression.required ?? expression.literal))
      if (stretches.push(run.slice(Math.max(0, index - reach), index + reach)) > mostStretches) break;
    return [...stretches, run.slice(-reach)].join(" … ");
  });
}
