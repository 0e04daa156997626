// Keeps recorded text from acting on a terminal.
import { isObject } from "./json.js";

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: finding them is the point
const ESCAPE_SEQUENCE =
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]{0,2000}(?:\x07|\x1b\\|\x9c)|\x1b[ -/]*[0-~]/g;
/** Controls other than tab and newline, and the marks that reorder a line on screen. */
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: finding them is the point

/** Text that cannot act on a terminal. */
export function stripControls(text: string): string {
  if (text.search(CONTROL) < 0) return text;
  return text.replace(ESCAPE_SEQUENCE, "").replace(/\r\n?/g, "\n").replace(CONTROL, "");
}

/** JSON leaves these raw, and some terminals obey them. */
export function jsonWithoutControls(value: unknown): string {
  return JSON.stringify(value).replace(
    CONTROL,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A copy of plain data with every text in it changed. */
export function mapTexts<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)])) as T;
}
