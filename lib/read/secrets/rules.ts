// Runs a table of patterns, each of which knows one place where secrets stand.
import { escapePattern } from "../../util/text.js";
import { endOfMatch, matchAt, type Span } from "./spans.js";
import { isStandIn } from "./values.js";

export interface Rule {
  /** In lower case. The pattern runs only on text that holds one, as compiling them all would slow a short command. */
  clues: string[];
  /** A match ends with the group `secret`. It may have a group `name`. */
  pattern: RegExp;
  /** By default, everything but a stand-in is a secret. */
  accepts?: (name: string, value: string) => boolean;
}

/** A finder for the rules. Most texts hold no clue at all, which one search shows. */
export function finderOf(rules: Rule[]): (text: string) => Span[] {
  const anyClue = new RegExp(rules.flatMap(({ clues }) => clues.map(escapePattern)).join("|"));
  return (text) => {
    const lower = text.toLowerCase();
    if (!anyClue.test(lower)) return [];
    return rules.flatMap((rule) => (rule.clues.some((clue) => lower.includes(clue)) ? secretsByRule(rule, text) : []));
  };
}

function secretsByRule({ pattern, accepts }: Rule, text: string): Span[] {
  const spans: Span[] = [];
  for (let match = matchAt(pattern, text, 0); match; match = pattern.exec(text)) {
    const { name = "", secret = "" } = match.groups ?? {};
    if (accepts ? accepts(name, secret) : !isStandIn(secret)) spans.push(endOfMatch(match, secret));
  }
  return spans;
}
