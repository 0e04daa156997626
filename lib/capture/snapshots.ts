// A transcript that is rewritten whole is archived twice: as a journal, which gives its turns, and as a snapshot of
// its latest bytes, which `restore` gives back.

import { newJournalLines } from "../derive/journal.js";
import { MAX_LINE_BYTES } from "../derive/lines.js";
import type { SourceRecord } from "../harness/harness.js";
import { harnessNamed } from "../harness/index.js";
import type { ByteSource, Cursor, FileHeader } from "../model/file.js";
import { journalPath } from "../model/file.js";
import { archivedSource } from "../store/archive.js";
import type { Db } from "../store/db.js";
import type { StoredFile } from "../store/files.js";
import { earlierSnapshots, fileAt } from "../store/files.js";
import { deleteFile } from "../store/holes.js";
import { shrink } from "../store/maintenance.js";
import { unlessDamaged } from "../store/open.js";
import { parseObject } from "../util/json.js";

/** A transcript's records, if it is one that its harness rewrites whole, and all of it is there. */
export function recordsToJournal(
  { harness, role, format }: FileHeader,
  source: ByteSource,
): SourceRecord[] | undefined {
  const { recordsOf } = harnessNamed(harness).source;
  const isDocument = format === "document" || format === "snapshot";
  if (!recordsOf || !isDocument || role === "side" || source.size > MAX_LINE_BYTES) return undefined;
  const document = parseObject(source.read(0, source.size).toString().trim());
  return document && recordsOf(document);
}

/** The header of a transcript's journal, and its bytes with what `records` add to it at `cursor`. */
export function extendedJournal(
  transcript: FileHeader,
  cursor: Cursor,
  records: SourceRecord[],
): [FileHeader, ByteSource] {
  const added = Buffer.from(newJournalLines(records, JSON.parse(cursor.journalled)));
  const header: FileHeader = {
    ...transcript,
    path: journalPath(transcript.path),
    name: journalPath(transcript.name),
    format: "journal",
  };
  // The bytes before the cursor are asked for only for the checksum of the tail, which a journal has no use for.
  const read = (start: number, end: number): Buffer =>
    added.subarray(Math.max(0, start - cursor.size), end - cursor.size);
  return [header, { size: cursor.size + added.length, read }];
}

/** Deletes the snapshots that the latest one follows on from. One that has a record which it lacks stays. */
export function dropRepeatedSnapshots(db: Db, path: string): void {
  const latest = fileAt(db, path);
  const earlier = latest?.format === "snapshot" ? earlierSnapshots(db, latest) : [];
  if (!latest || earlier.length === 0) return;
  const idsIn = (file: StoredFile): string[] | undefined =>
    unlessDamaged(() => recordsToJournal(file, archivedSource(db, file)))?.map(({ id }) => id);
  const kept = new Set(idsIn(latest));
  for (const file of earlier) {
    if (!idsIn(file)?.every((id) => kept.has(id))) break;
    deleteFile(db, file.id);
  }
  shrink(db);
}
