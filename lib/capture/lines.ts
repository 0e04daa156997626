// Reads single records of a JSON Lines file: onwards from a place, or backwards from its end.
import type { ByteSource } from "../derive/batch.js";
import { MAX_LINE_BYTES, NEWLINE, readLine } from "../derive/lines.js";
import type { Harness } from "../harness/harness.js";
import type { Json } from "../system/json.js";

const WINDOW_BYTES = 16 * 1024;

function recordsBetween(harness: Harness, source: ByteSource, start: number, end: number): Json[] {
  return end - start > MAX_LINE_BYTES ? [] : readLine(source.read(start, end).toString(), harness.isRecord).records;
}

/** The records of the lines that begin from `from` up to `until`, each with the start of its line. */
export function* recordsFrom(
  harness: Harness,
  source: ByteSource,
  from: number,
  until = source.size,
): Generator<{ record: Json; start: number }> {
  for (let start = from, at = from; start < until && at < source.size; ) {
    const window = source.read(at, Math.min(source.size, at + WINDOW_BYTES));
    const newline = window.indexOf(NEWLINE);
    at += newline < 0 ? window.length : newline + 1;
    if (newline < 0 && at < source.size) continue;
    for (const record of recordsBetween(harness, source, start, at)) yield { record, start };
    start = at;
  }
}

export function* recordsBackwards(harness: Harness, source: ByteSource): Generator<Json> {
  for (let end = source.size, at = end; at > 0; ) {
    const from = Math.max(0, at - WINDOW_BYTES);
    const newline = source.read(from, at).lastIndexOf(NEWLINE);
    at = from + Math.max(0, newline);
    if (newline < 0 && at > 0) continue;
    yield* recordsBetween(harness, source, at, end).reverse();
    end = at;
  }
}
