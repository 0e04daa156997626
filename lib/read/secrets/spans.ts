/** Where a secret lies in a text. `end` is the index after its last character. */
export interface Span {
  start: number;
  end: number;
}

export const MASK = "[masked]";

/** The text with a mask in the place of each span. Spans may come in any order, and overlap. */
export function hideSpans(text: string, spans: readonly Span[]): string {
  let result = "";
  let copiedUpTo = -1;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start > copiedUpTo) result += text.slice(Math.max(0, copiedUpTo), start) + MASK;
    copiedUpTo = Math.max(copiedUpTo, end);
  }
  return result + text.slice(Math.max(0, copiedUpTo));
}

/** The span of a match's last characters, which are `secret`. */
export function endOfMatch(match: RegExpExecArray, secret: string): Span {
  const end = match.index + match[0].length;
  return { start: end - secret.length, end };
}

/** Runs a sticky pattern at one place, or a global one from there on. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}
