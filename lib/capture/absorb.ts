// Merges archived bytes from elsewhere (the fallback, a backup, a damaged store) into the store. What the store has
// already is dropped, and turns are derived again from the rest.
import path from "node:path";
import { crc32 } from "node:zlib";
import { type ByteSource, readBatches, START } from "../derive/batch.js";
import { archivedSource, crcOfPrefix, insertChunk } from "../store/archive.js";
import { type Chunk, pack, unpack } from "../store/chunk.js";
import { applyFindings, commitFact, sessionRow } from "../store/commit.js";
import type { Db } from "../store/db.js";
import type { Fact } from "../store/facts.js";
import {
  fileAt,
  filesOfSession,
  insertFile,
  retireFile,
  type StoredFile,
  type Tracked,
  updateFile,
} from "../store/files.js";
import type { Touched } from "../store/settle.js";
import { headerIn } from "./capture.js";
import type { Policy } from "./policy.js";

export interface Unpacked {
  chunk: Chunk;
  bytes: Buffer;
}

/** Throws on a damaged chunk. */
export function unpacked(chunk: Chunk): Unpacked {
  return { chunk, bytes: unpack(chunk) };
}

/** Returns false where the chunk continues bytes that the store does not have. */
export function absorbChunk(
  db: Db,
  policy: Policy,
  incoming: Tracked,
  { chunk, bytes }: Unpacked,
  touched: Touched,
): boolean {
  if (policy.objection(incoming)) return true;
  const end = chunk.start + chunk.length;
  // A file that was archived before its first line was whole may be under another session id.
  const unidentified = [fileAt(db, incoming.path)].flatMap((file) =>
    file?.parsed === 0 && file.session_id !== incoming.session_id ? file : [],
  );
  const sharingItsStart = [...unidentified, ...filesOfSession(db, incoming.harness, incoming.session_id)]
    .filter((file) => isSameFile(file, incoming) && file.size >= chunk.start)
    .filter((file) => crcOfPrefix(db, file, chunk.start) === chunk.crc_before)
    .reverse();
  const agreeing = sharingItsStart.filter((file) => {
    const overlap = Math.min(file.size, end);
    return (
      overlap === chunk.start ||
      crcOfPrefix(db, file, overlap) === crc32(bytes.subarray(0, overlap - chunk.start), chunk.crc_before)
    );
  });
  if (agreeing.some((file) => file.size >= end)) return true;
  const [target] = agreeing;
  const base = target ?? sharingItsStart[0];
  if (!base && chunk.start > 0) return false;

  const earlier = base && archivedSource(db, base);
  const source: ByteSource = {
    size: end,
    read(from, to) {
      const own = bytes.subarray(Math.max(0, from - chunk.start), Math.max(0, to - chunk.start));
      return earlier && from < chunk.start ? Buffer.concat([earlier.read(from, Math.min(to, chunk.start)), own]) : own;
    },
  };
  extend(db, policy, { incoming, chunk, source, target }, touched);
  return true;
}

/** A transcript keeps its name when it moves. A side file's name says little, so it must be in the same place. */
function isSameFile(file: StoredFile, incoming: Tracked): boolean {
  if (file.name === incoming.name) return true;
  return file.role !== "side" && file.size > 0 && path.posix.basename(file.name) === path.posix.basename(incoming.name);
}

interface Extension {
  incoming: Tracked;
  chunk: Chunk;
  source: ByteSource;
  /** The file to append to. Without one, a new generation begins. */
  target: StoredFile | undefined;
}

function extend(db: Db, policy: Policy, { incoming, chunk, source, target }: Extension, touched: Touched): void {
  const header = headerIn(incoming);
  const session = sessionRow(db, header.harness, header.session_id);
  const occupant = fileAt(db, header.path);
  let id = target?.id;
  for (const batch of readBatches(header, source, target ?? START)) {
    if (policy.bansAsFork(header.session_id, batch)) return;
    // No ctime matches 0, so the next capture compares the file on disk with these bytes.
    const file = {
      ...header,
      ...batch.to,
      born: target?.born ?? incoming.born,
      mtime: incoming.mtime,
      ctime: 0,
      inode: incoming.inode,
    };
    if (id === undefined) id = insertFile(db, session, file, (occupant?.mtime ?? 0) <= incoming.mtime);
    else {
      if (target?.current && occupant && occupant.id !== id) retireFile(db, header.path);
      updateFile(db, id, session, file);
    }
    const isWholeChunk = batch.from.size === chunk.start && batch.bytes.length === chunk.length;
    const span = { start: batch.from.size, crc_before: batch.from.crc, crc: batch.to.crc };
    insertChunk(db, id, isWholeChunk ? chunk : pack(span, batch.bytes));
    applyFindings(db, session, id, batch, touched);
  }
}

export function absorbFact(db: Db, policy: Policy, fact: Fact, touched: Touched): void {
  const place = fact.kind === "prompt" ? fact.data : { cwd: null, project: null };
  if (!policy.objection({ session_id: fact.session_id, cwd: place.cwd, project: place.project }))
    commitFact(db, fact, touched);
}
