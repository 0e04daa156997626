// The way out of the store. Text passes through here whole, before anything cuts it to length.
import { summarize } from "../derive/summary.js";
import { isObject } from "../system/json.js";
import type { Turn } from "../turn.js";
import { maskSecrets } from "./mask.js";
import { maskFields } from "./secrets/fields.js";

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: finding them is the point
const ESCAPE_SEQUENCE =
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]{0,2000}(?:\x07|\x1b\\|\x9c)|\x1b[ -/]*[0-~]/g;
/** Controls other than tab and newline, and the marks that reorder a line on screen. */
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: finding them is the point

/** Text that cannot act on a terminal. */
export function inert(text: string): string {
  if (text.search(CONTROL) < 0) return text;
  return text.replace(ESCAPE_SEQUENCE, "").replace(/\r\n?/g, "\n").replace(CONTROL, "");
}

/** Colour codes can sit in the middle of a secret, so it is looked for without them. Text with none stays as it is. */
export function maskText(text: string): string {
  const visible = inert(text);
  const masked = maskSecrets(visible);
  return masked === visible ? text : masked;
}

/** A copy of plain data with every text in it changed. */
export function mapTexts<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)])) as T;
}

/** A copy of plain data, masked by its texts and by its keys. Call it before `JSON.stringify`, and before any cut. */
export function masked<T>(value: T): T {
  return maskFields(value, maskText) as T;
}

/** The stored summary is a cut of the original, and may hold a secret without the words that give it away. */
export function maskedTurn(turn: Turn): Turn {
  const safe = masked(turn);
  const isSummarySafe = safe.request === turn.request && safe.response === turn.response;
  return isSummarySafe ? safe : { ...safe, summary: maskText(summarize(safe)) };
}

/** JSON leaves these raw, and some terminals obey them. */
export function inertJson(value: unknown): string {
  return JSON.stringify(value).replace(
    CONTROL,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
