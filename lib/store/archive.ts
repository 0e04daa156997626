// The archived bytes of files.
import { crc32 } from "node:zlib";
import { BATCH_BYTES } from "../derive/batch.js";
import { NEWLINE } from "../derive/lines.js";
import type { ByteSource } from "../model/file.js";
import { type Chunk, type Extent, isHole, pack, unpack, unpackIfSound, unpackOnThread } from "./chunk.js";
import type { Db } from "./db.js";
import type { StoredFile } from "./files.js";
import { StoreError, unlessDamaged } from "./open.js";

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

/** Why bytes cannot be read: their chunk is damaged, is a hole, or was deleted by a `forget` while they were read. */
export type Loss = "damaged" | "hole" | "forgotten";

export function lossError(loss: Loss): Error {
  if (loss === "damaged") return new StoreError("damaged");
  return new Error(loss === "hole" ? "Part of the file was lost to damage." : "The session has just been forgotten.");
}

/** The chunk that holds the byte at `offset`. */
function chunkAt(db: Db, file: number, offset: number): Chunk | Exclude<Loss, "hole"> {
  const sql = "SELECT * FROM chunks WHERE file = ? AND start <= ? ORDER BY start DESC LIMIT 1";
  const chunk = db.get<Chunk>(sql, file, offset);
  if (chunk && offset < chunk.start + chunk.length) return chunk;
  return db.get("SELECT 1 FROM files WHERE id = ?", file) ? "damaged" : "forgotten";
}

/** Bytes `start` to `end` of a blank line that fills a hole. It joins no record before the hole to one after it. */
function blankLine(hole: Pick<Extent, "start" | "length">, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(end - start, " ");
  if (start === hole.start) bytes[0] = NEWLINE;
  if (end === hole.start + hole.length) bytes[bytes.length - 1] = NEWLINE;
  return bytes;
}

/**
 * Random access to an archived file, for parsing. A hole reads as a blank line, and so does a file that has just been
 * forgotten. It keeps the last two chunks, which covers a line that spans them.
 */
export function archivedSource(db: Db, file: ArchivedFile): ByteSource {
  let recent: { start: number; bytes: Buffer }[] = [];
  const unpackedAt = (offset: number, end: number): { start: number; bytes: Buffer } => {
    const known = recent.find(({ start, bytes }) => start <= offset && offset < start + bytes.length);
    if (known) return known;
    const chunk = chunkAt(db, file.id, offset);
    if (chunk === "damaged") throw lossError(chunk);
    if (chunk === "forgotten" || isHole(chunk)) {
      const hole = chunk === "forgotten" ? { start: offset, length: end - offset } : chunk;
      return { start: offset, bytes: blankLine(hole, offset, Math.min(end, hole.start + hole.length)) };
    }
    const fresh = { start: chunk.start, bytes: unpack(chunk) };
    recent = [fresh, ...recent.slice(0, 1)];
    return fresh;
  };
  return {
    size: file.size,
    read(start, end) {
      const pieces: Buffer[] = [];
      for (let offset = start; offset < end; ) {
        const chunk = unpackedAt(offset, end);
        pieces.push(chunk.bytes.subarray(offset - chunk.start, end - chunk.start));
        offset = chunk.start + chunk.bytes.length;
      }
      return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
    },
  };
}

/** The CRC-32 that an archived file's first `size` bytes had when they were recorded. Inside a hole it is not known. */
export function crcOfPrefix(db: Db, file: ArchivedFile, size: number): number | undefined {
  if (size === 0) return 0;
  const sql = "SELECT start + length AS end, crc FROM chunks WHERE file = ? AND start < ? ORDER BY start DESC LIMIT 1";
  const last = db.get<{ end: number; crc: number }>(sql, file.id, size);
  if (last?.end === size) return last.crc;
  const chunk = chunkAt(db, file.id, size);
  if (typeof chunk === "string") throw lossError(chunk);
  return isHole(chunk) ? undefined : crc32(unpack(chunk).subarray(0, size - chunk.start), chunk.crc_before);
}

export interface Piece<File> {
  file: File;
  start: number;
  bytes: Buffer;
  isLast: boolean;
  /** Set on an empty piece that stands for bytes which cannot be read. */
  lost?: Loss;
}

/**
 * The bytes of many files, in order, unpacked ahead on the thread pool. An empty file gives one empty piece. Bytes that
 * cannot be read are an error, unless it `goesPastLoss`.
 */
export async function* archivedPieces<File extends ArchivedFile>(
  db: Db,
  files: Iterable<File>,
  { goesPastLoss = false } = {},
): AsyncGenerator<Piece<File>> {
  const ahead: Promise<Piece<File>>[] = [];
  const next = async (): Promise<Piece<File>> => {
    const piece = await (ahead.shift() as Promise<Piece<File>>);
    if (piece.lost && !goesPastLoss) throw lossError(piece.lost);
    return piece;
  };
  for (const file of files) {
    if (file.size === 0) ahead.push(Promise.resolve({ file, start: 0, bytes: Buffer.alloc(0), isLast: true }));
    for (let offset = 0; offset < file.size; ) {
      const [piece, end] = pieceAt(db, file, offset);
      ahead.push(piece);
      offset = end;
      if (ahead.length > READ_AHEAD_CHUNKS) yield next();
    }
  }
  while (ahead.length > 0) yield next();
}

/** The piece from `start` to the end of its chunk, and where that is. */
function pieceAt<File extends ArchivedFile>(db: Db, file: File, start: number): [Promise<Piece<File>>, number] {
  // A hook may have appended to the file, or upkeep repacked it, since `file` was read.
  const chunk = unlessDamaged(() => chunkAt(db, file.id, start)) ?? "damaged";
  const nextStart = (): number | undefined =>
    unlessDamaged(() => db.value<number>("SELECT min(start) FROM chunks WHERE file = ? AND start > ?", file.id, start));
  const end = Math.min(file.size, typeof chunk === "string" ? (nextStart() ?? file.size) : chunk.start + chunk.length);
  const piece = { file, start, bytes: Buffer.alloc(0), isLast: end === file.size };
  if (typeof chunk === "string" || isHole(chunk))
    return [Promise.resolve({ ...piece, lost: typeof chunk === "string" ? chunk : "hole" }), end];
  const unpacked = unpackOnThread(chunk).then(
    (bytes): Piece<File> => ({ ...piece, bytes: bytes.subarray(start - chunk.start, end - chunk.start) }),
    (): Piece<File> => ({ ...piece, lost: "damaged" }),
  );
  return [unpacked, end];
}

/** Files that hooks wrote in many small chunks, of sessions that have ended or been quiet for a day. */
export function fragmentedFiles(db: Db): (ArchivedFile & { chunks: number })[] {
  return db.all(
    `SELECT id, size, chunks FROM (SELECT file, count(*) AS chunks FROM chunks GROUP BY file HAVING chunks > ?) JOIN files ON id = file
     WHERE chunks > size / ? + ? AND (mtime < ? OR EXISTS (SELECT 1 FROM observations WHERE observations.session = files.session AND kind = 'end'))`,
    ...[SPARE_CHUNKS, BATCH_BYTES / 2, SPARE_CHUNKS, Date.now() - QUIET_MS],
  );
}

/** Merges a file's small chunks. Each merged chunk is unpacked and checked before it replaces its parts. */
export function repack(db: Db, file: ArchivedFile): void {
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
    const bytes = unlessDamaged(() => archivedSource(db, file).read(first.start, end));
    if (!bytes) continue;
    const merged = pack({ start: first.start, crc_before: first.crc_before, crc: last.crc }, bytes, "tight");
    // A run with a hole in it fails this check, and stays as it is.
    if (!unpackIfSound(merged)) continue;
    db.write(() => {
      const where = "FROM chunks WHERE file = ? AND start >= ? AND start < ?";
      // Another process may have repacked or forgotten these meanwhile.
      if (db.value(`SELECT sum(length) ${where}`, file.id, first.start, end) !== merged.length) return;
      db.run(`DELETE ${where}`, file.id, first.start, end);
      insertChunk(db, file.id, merged);
    });
  }
}
