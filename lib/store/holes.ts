// A hole stands where a file's bytes were lost to damage. It keeps their place, their length and their checksum, so the
// bytes after it stay where they were, and another copy of the file can fill it.
import { BATCH_BYTES, extendCrc } from "../derive/batch.js";
import { archivedSource, crcOfPrefix, insertChunk } from "./archive.js";
import { type Extent, HOLE_CODEC, pack, UNKNOWN_CRC } from "./chunk.js";
import type { Db } from "./db.js";
import type { StoredFile } from "./files.js";

export function holesIn(db: Db, file: number): Extent[] {
  const sql = "SELECT start, length, crc_before, crc FROM chunks WHERE file = ? AND codec = ? ORDER BY start";
  return db.all(sql, file, HOLE_CODEC);
}

export function hasHoles(db: Db, file: number): boolean {
  return holesIn(db, file).length > 0;
}

export function filesWithHoles(db: Db): StoredFile[] {
  return db.all("SELECT * FROM files WHERE id IN (SELECT file FROM chunks WHERE codec = ?) ORDER BY id", HOLE_CODEC);
}

function overlap(a: Extent, b: Extent): boolean {
  return a.start < b.start + b.length && b.start < a.start + a.length;
}

/** Whether `file` begins with all that `other` had, and has lost no byte that `other` still has. */
export function covers(db: Db, file: StoredFile, other: StoredFile): boolean {
  if (file.id === other.id || file.size < other.size) return false;
  const lacking = holesIn(db, other.id);
  const isLostInBoth = (hole: Extent): boolean =>
    lacking.some(({ start, length }) => start <= hole.start && hole.start + hole.length <= start + length);
  const last = lacking.at(-1);
  const checkable = last?.crc === UNKNOWN_CRC ? last.start : other.size;
  return (
    holesIn(db, file.id).every((hole) => hole.start >= other.size || isLostInBoth(hole)) &&
    crcOfPrefix(db, file, checkable) === crcOfPrefix(db, other, checkable)
  );
}

/** Replaces a hole with the same bytes from another copy, if that has them. Returns whether it did. */
export function fillHole(db: Db, file: StoredFile, hole: Extent, copy: StoredFile): boolean {
  const end = hole.start + hole.length;
  if (copy.size < end || holesIn(db, copy.id).some((it) => overlap(it, hole))) return false;
  if (crcOfPrefix(db, copy, hole.start) !== hole.crc_before || crcOfPrefix(db, copy, end) !== hole.crc) return false;
  db.run("DELETE FROM chunks WHERE file = ? AND start = ?", file.id, hole.start);
  const source = archivedSource(db, copy);
  for (let start = hole.start, crc = hole.crc_before; start < end; start += BATCH_BYTES) {
    const bytes = source.read(start, Math.min(end, start + BATCH_BYTES));
    const span = { start, crc_before: crc, crc: extendCrc(crc, bytes) };
    insertChunk(db, file.id, pack(span, bytes));
    crc = span.crc;
  }
  return true;
}

/** Deletes a file that `heir` covers. What was derived from it is the caller's to drop. */
export function deleteCoveredFile(db: Db, file: StoredFile, heir: StoredFile): void {
  if (file.current && file.path === heir.path) db.run("UPDATE files SET current = 1 WHERE id = ?", heir.id);
  deleteFile(db, file.id);
}

export function deleteFile(db: Db, file: number): void {
  db.run("DELETE FROM chunks WHERE file = ?", file);
  db.run("DELETE FROM files WHERE id = ?", file);
}
