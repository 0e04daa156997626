// A transcript that is rewritten whole becomes a file that only grows: a journal, with a line for each version of
// each record. Every later step then treats it as it treats appended bytes.
import { crc32 } from "node:zlib";
import type { SourceRecord } from "../harness/harness.js";
import { slotOf } from "../model/tool-use.js";
import { asObject, asText, type Json } from "../util/json.js";

/** Of each record's latest version, by its id. */
export type Checksums = Record<string, number>;

const checksumOf = (record: Json): number => crc32(JSON.stringify(record));

/** The lines to append to a journal so that it holds `records`. */
export function newJournalLines(records: readonly SourceRecord[], journalled: Checksums): string {
  const isKnown = records.map(({ id, record }) => journalled[slotOf(id)] === checksumOf(record));
  const firstChanged = isKnown.indexOf(false);
  if (firstChanged < 0) return "";
  // A parser gives a record to the turn that it is in, so a change to an earlier one is replayed from that one's start.
  const isOutOfOrder = records.some(({ isStart }, index) => isKnown[index] && isStart && index > firstChanged);
  const start = records.findLastIndex(({ isStart }, index) => isStart && index <= firstChanged);
  return records
    .slice(isOutOfOrder ? Math.max(0, start) : firstChanged)
    .map(({ id, record }) => `${JSON.stringify({ id, record })}\n`)
    .join("");
}

/** The record in a journal's line. It is noted in `journalled`. */
export function readJournalLine(line: Json, journalled: Checksums): Json {
  const record = asObject(line.record);
  journalled[slotOf(asText(line.id))] = checksumOf(record);
  return record;
}
