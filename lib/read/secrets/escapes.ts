// Text often holds JSON or source code, in which `\n` hides where a line starts and `\"` where a value does.
import type { Span } from "./spans.js";

const ESCAPE = /\\(?:[nrt"'/\\]|u[0-9a-fA-F]{4})/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\n", t: "\t" };

/** The text with one level of escapes decoded. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, (sequence) =>
    sequence.length > 2
      ? String.fromCharCode(Number.parseInt(sequence.slice(2), 16))
      : (CONTROLS[sequence.charAt(1)] ?? sequence.charAt(1)),
  );
}

/** Where spans of `unescaped(text)` lie in `text`. */
export function inEscapedText(text: string, spans: Span[]): Span[] {
  if (spans.length === 0) return spans;
  const places = new Uint32Array(text.length + 1);
  let [decoded, original] = [0, 0];
  for (const { index, 0: sequence } of text.matchAll(ESCAPE)) {
    while (original <= index) places[decoded++] = original++;
    original = index + sequence.length;
  }
  while (original <= text.length) places[decoded++] = original++;
  return spans.map(({ start, end }) => ({ start: places[start] as number, end: places[end] as number }));
}
