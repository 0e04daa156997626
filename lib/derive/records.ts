// Reads records only as far as they are asked for, as when a file is identified by its first few.
import type { Harness } from "../harness/harness.js";
import type { ByteSource, Format } from "../model/file.js";
import { type Json, parseObject } from "../util/json.js";
import { BATCH_BYTES } from "./batch.js";
import { MAX_LINE_BYTES, NEWLINE, readLine } from "./lines.js";
import { decompressed } from "./zstd.js";

/** A file says whose it is within its first few records. */
const HEAD_LINES = 200;
const WINDOW_BYTES = 16 * 1024;

export function* recordsIn(
  source: ByteSource,
  isRecord: (value: Json) => boolean,
  maxLines = Number.POSITIVE_INFINITY,
): Generator<Json> {
  let lines = 0;
  for (let start = 0, length = WINDOW_BYTES; start < source.size && lines < maxLines; ) {
    const bytes = source.read(start, Math.min(source.size, start + length));
    const end = start + bytes.length === source.size ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
    for (let from = 0; from < end && lines++ < maxLines; ) {
      const newline = bytes.indexOf(NEWLINE, from);
      const to = newline < 0 ? end : newline + 1;
      yield* readLine(bytes.toString("utf8", from, to), isRecord).records;
      from = to;
    }
    // Past the limit for a line, its bytes are passed over.
    const isOversized = end === 0 && length >= MAX_LINE_BYTES;
    start += isOversized ? length : end;
    length = end === 0 && !isOversized ? length * 4 : Math.min(length * 4, BATCH_BYTES);
  }
}

export function firstRecords(source: ByteSource, isRecord: (value: Json) => boolean, format?: Format): Iterable<Json> {
  if (format !== "document")
    return recordsIn(format === "compressed" ? decompressed(source, BATCH_BYTES) : source, isRecord, HEAD_LINES);
  const document = source.size <= MAX_LINE_BYTES && parseObject(source.read(0, source.size).toString().trim());
  return document ? [document] : [];
}

function recordsBetween(harness: Harness, source: ByteSource, start: number, end: number): Json[] {
  return end - start > MAX_LINE_BYTES
    ? []
    : readLine(source.read(start, end).toString(), harness.parser.isRecord).records;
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
