// Reads records only as far as they are asked for, as when a file is identified by its first few.
import type { Format } from "../harness/harness.js";
import { type Json, parseObject } from "../system/json.js";
import { BATCH_BYTES, type ByteSource } from "./batch.js";
import { MAX_LINE_BYTES, NEWLINE, readLine } from "./lines.js";
import { decompressed } from "./zstd.js";

/** A file says whose it is within its first few records. */
const HEAD_LINES = 200;
const HEAD_BYTES = 16 * 1024;

export function* recordsIn(
  source: ByteSource,
  isRecord: (value: Json) => boolean,
  maxLines = Number.POSITIVE_INFINITY,
): Generator<Json> {
  let lines = 0;
  for (let start = 0, length = HEAD_BYTES; start < source.size && lines < maxLines; ) {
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
