// Bytes to records. Lines end at 0x0A only: U+2028 and U+2029 are ordinary text.
import { type Json, parseObject } from "../util/json.js";

export const NEWLINE = 0x0a;
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
/** A real tear fails once per level of nesting. The cap keeps a line of nothing but braces linear. */
const MAX_FAILED_STARTS = 64;

export interface Line {
  records: Json[];
  /** Part or all of the line was not a record. */
  damaged: boolean;
}

/** The records of one line, including whole ones that share it with a torn record, NUL bytes or each other. */
export function readLine(text: string, isRecord: (value: Json) => boolean): Line {
  const record = parseObject(text);
  if (record) return { records: [record], damaged: false };
  const records: Json[] = [];
  let unexplained = "";
  let explainedUpTo = 0;
  let failures = 0;
  for (let start = text.indexOf('{"'); start >= 0 && failures < MAX_FAILED_STARTS; ) {
    const end = endOfObject(text, start);
    const value = end > 0 ? parseObject(text.slice(start, end)) : undefined;
    // An object in the middle of a torn record is not a record, however whole it is.
    const gap = value ? text.slice(explainedUpTo, start).trim() : "";
    if (value && (isRecord(value) || (!gap && !unexplained))) {
      records.push(value);
      unexplained ||= gap;
      explainedUpTo = end;
    }
    if (!value) failures++;
    start = text.indexOf('{"', value ? end : start + 1);
  }
  return { records, damaged: Boolean(unexplained || text.slice(explainedUpTo).trim()) };
}

/** The position just past the brace that closes the one at `start`, or -1. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\0") return -1;
    if (inString) {
      if (character === "\\") at++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return at + 1;
  }
  return -1;
}
