// The archived bytes of files.
import { crc32 } from "node:zlib";
import { BATCH_BYTES, type ByteSource } from "../derive/batch.js";
import { type Chunk, pack, unpack, unpackOnThread } from "./chunk.js";
import type { Db } from "./db.js";
import type { StoredFile } from "./files.js";
import { StoreError } from "./open.js";

/** Chunks that are being unpacked on other threads while the caller works on one. */
const READ_AHEAD_CHUNKS = 8;
/** A file is repacked once it has this many more chunks than its size needs. */
const SPARE_CHUNKS = 2;
const QUIET_MS = 24 * 3_600_000;

export type ArchivedFile = Pick<StoredFile, "id" | "size">;

export function insertChunk(db: Db, file: number, chunk: Chunk): void {
  if (chunk.length === 0) return;
  const { start, length, crc_before, crc, codec, data } = chunk;
  db.run("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)", file, start, length, crc_before, crc, codec, data);
}

/** The chunk that holds the byte at `offset`. */
export function chunkAt(db: Db, file: number, offset: number): Chunk {
  const chunk = db.get<Chunk>(
    "SELECT * FROM chunks WHERE file = ? AND start <= ? ORDER BY start DESC LIMIT 1",
    file,
    offset,
  );
  if (!chunk || chunk.start + chunk.length <= offset) throw new StoreError("damaged");
  return chunk;
}

/** Random access to an archived file. It keeps the last two chunks, which covers a line that spans them. */
export function archivedSource(db: Db, file: ArchivedFile): ByteSource {
  let recent: { start: number; bytes: Buffer }[] = [];
  const unpackedAt = (offset: number): { start: number; bytes: Buffer } => {
    const known = recent.find(({ start, bytes }) => start <= offset && offset < start + bytes.length);
    if (known) return known;
    const chunk = chunkAt(db, file.id, offset);
    const fresh = { start: chunk.start, bytes: unpack(chunk) };
    recent = [fresh, ...recent.slice(0, 1)];
    return fresh;
  };
  return {
    size: file.size,
    read(start, end) {
      const pieces: Buffer[] = [];
      for (let offset = start; offset < end; ) {
        const chunk = unpackedAt(offset);
        pieces.push(chunk.bytes.subarray(offset - chunk.start, end - chunk.start));
        offset = chunk.start + chunk.bytes.length;
      }
      return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
    },
  };
}

/** The CRC-32 of an archived file's first `size` bytes. */
export function crcOfPrefix(db: Db, file: StoredFile, size: number): number {
  if (size === file.size) return file.crc;
  const chunk = chunkAt(db, file.id, size);
  return size === chunk.start
    ? chunk.crc_before
    : crc32(unpack(chunk).subarray(0, size - chunk.start), chunk.crc_before);
}

export interface Piece<File> {
  file: File;
  start: number;
  bytes: Buffer;
  isLast: boolean;
}

/** The bytes of many files, in order, unpacked ahead on the thread pool. An empty file gives one empty piece. */
export async function* archivedPieces<File extends ArchivedFile>(
  db: Db,
  files: Iterable<File>,
): AsyncGenerator<Piece<File>> {
  const ahead: Promise<Piece<File>>[] = [];
  for (const file of files) {
    if (file.size === 0) ahead.push(Promise.resolve({ file, start: 0, bytes: Buffer.alloc(0), isLast: true }));
    for (let offset = 0; offset < file.size; ) {
      // A hook may have appended to the file, or upkeep repacked it, since `file` was read.
      const chunk = chunkAt(db, file.id, offset);
      const [start, end] = [offset, Math.min(file.size, chunk.start + chunk.length)];
      const piece = unpackOnThread(chunk).then((bytes) => {
        return {
          file,
          start,
          bytes: bytes.subarray(start - chunk.start, end - chunk.start),
          isLast: end === file.size,
        };
      });
      // A failure is thrown when its turn comes.
      piece.catch(() => {});
      ahead.push(piece);
      offset = end;
      if (ahead.length > READ_AHEAD_CHUNKS) yield* ahead.splice(0, 1);
    }
  }
  yield* ahead;
}

/** Files that hooks wrote in many small chunks, of sessions that have ended or been quiet for a day. */
export function fragmentedFiles(db: Db): (ArchivedFile & { chunks: number })[] {
  return db.all(
    `SELECT id, size, chunks FROM (SELECT file, count(*) AS chunks FROM chunks GROUP BY file HAVING chunks > ?) JOIN files ON id = file
     WHERE chunks > size / ? + ? AND (mtime < ? OR EXISTS (SELECT 1 FROM facts WHERE facts.session = files.session AND kind = 'end'))`,
    ...[SPARE_CHUNKS, BATCH_BYTES / 2, SPARE_CHUNKS, Date.now() - QUIET_MS],
  );
}

/** Merges a file's small chunks. Each merged chunk is unpacked and checked before it replaces its parts. */
export function repack(db: Db, file: ArchivedFile): void {
  type Extent = Omit<Chunk, "codec" | "data">;
  const runs: Extent[][] = [];
  for (const extent of db.all<Extent>(
    "SELECT start, length, crc_before, crc FROM chunks WHERE file = ? ORDER BY start",
    file.id,
  )) {
    const run = runs.at(-1);
    if (run?.[0] && extent.start + extent.length - run[0].start <= BATCH_BYTES) run.push(extent);
    else runs.push([extent]);
  }
  for (const run of runs) {
    const [first, last] = [run[0], run.at(-1)];
    if (!first || !last || first === last) continue;
    const end = last.start + last.length;
    const bytes = archivedSource(db, file).read(first.start, end);
    const merged = pack({ start: first.start, crc_before: first.crc_before, crc: last.crc }, bytes, "tight");
    unpack(merged);
    db.write(() => {
      const where = "FROM chunks WHERE file = ? AND start >= ? AND start < ?";
      // Another process may have repacked or forgotten these meanwhile.
      if (db.value(`SELECT sum(length) ${where}`, file.id, first.start, end) !== merged.length) return;
      db.run(`DELETE ${where}`, file.id, first.start, end);
      insertChunk(db, file.id, merged);
    });
  }
}
