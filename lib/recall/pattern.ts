// What `grep` and `forget --matching` look for.
import { escapePattern } from "../system/text.js";
import { checkQueryLength } from "./search/question.js";

export interface Pattern {
  /** For decoded text. */
  exact: RegExp;
  /** For undecoded bytes. Every line that can match passes it. */
  quick: RegExp;
}

/** Characters that every JSON writer leaves as they are. */
const PLAIN_RUN = /[\w ,:;@#%~!-]+/g;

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
  const required = isExpression ? requiredTexts(text) : [longestPlainRun(text)];
  return {
    exact: new RegExp(isExpression ? `${literal}|${text}` : literal, `${flags}m`),
    quick: new RegExp(required.includes("") ? "[^\\n]" : required.join("|"), flags),
  };
}
