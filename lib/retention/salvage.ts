// Replaces a damaged store. The old one is set aside, never deleted, and what can be read of it is merged back.
import fs from "node:fs";
import path from "node:path";
import { absorbChunk, absorbFact, type Unpacked, unpacked } from "../capture/absorb.js";
import type { Policy } from "../capture/policy.js";
import { extendCrc } from "../derive/batch.js";
import { inHome } from "../home/places.js";
import { type Chunk, emptyChunk, pack } from "../store/chunk.js";
import { writeAndSettle } from "../store/commit.js";
import type { Db } from "../store/db.js";
import type { StoredFile } from "../store/files.js";
import { Wreck } from "../store/wreck.js";
import { makePrivateFolder } from "../system/files.js";
import { groupBy } from "../system/text.js";

const STORE_FILES = ["-shm", "-wal", ""];

export interface Salvaged {
  whole: number;
  /** Files that came back with pieces missing. */
  partial: number;
}

/** Returns the damaged store's new path. */
export function setStoreAside(): string {
  const folder = path.join(inHome("damaged"), new Date().toISOString().replaceAll(":", "-"));
  const target = path.join(folder, path.basename(inHome("store")));
  makePrivateFolder(folder);
  for (const suffix of STORE_FILES)
    if (fs.existsSync(inHome("store") + suffix)) fs.renameSync(inHome("store") + suffix, target + suffix);
  return target;
}

export function salvage(db: Db, policy: Policy, damaged: string): Salvaged {
  const scratch = `${damaged}.salvaging`;
  for (const suffix of ["-wal", ""])
    if (fs.existsSync(damaged + suffix)) fs.copyFileSync(damaged + suffix, scratch + suffix);
  const wreck = new Wreck(scratch);
  try {
    const salvaged: Salvaged = { whole: 0, partial: 0 };
    const index = groupBy(wreck.chunkIndex(), (chunk) => chunk.file);
    for (const file of wreck.files()) {
      const rowids = (index.get(file.id) ?? []).sort((a, b) => a.start - b.start).map((chunk) => chunk.rowid);
      salvaged[
        salvageFile(
          db,
          policy,
          file,
          rowids.map((rowid) => () => wreck.chunk(rowid)),
        )
          ? "whole"
          : "partial"
      ]++;
    }
    writeAndSettle(db, (touched) => {
      for (const fact of wreck.facts()) absorbFact(db, policy, fact, touched);
    });
    return salvaged;
  } finally {
    wreck.close();
    for (const suffix of STORE_FILES) fs.rmSync(scratch + suffix, { force: true });
  }
}

function ifSound(chunk: Chunk | undefined): Unpacked | undefined {
  try {
    return chunk && unpacked(chunk);
  } catch {
    return undefined;
  }
}

/** The chunks after a lost one are joined to those before it, so their turns survive. Returns whether none was lost. */
function salvageFile(db: Db, policy: Policy, file: StoredFile, readers: (() => Chunk | undefined)[]): boolean {
  let [size, crc] = [0, 0];
  for (const read of file.size === 0 ? [emptyChunk] : readers) {
    const piece = ifSound(read());
    if (!piece) continue;
    const { bytes } = piece;
    const span = { start: size, crc_before: crc, crc: extendCrc(crc, bytes) };
    const chunk = piece.chunk.start === size ? piece.chunk : pack(span, bytes);
    writeAndSettle(db, (touched) => absorbChunk(db, policy, file, { chunk, bytes }, touched));
    [size, crc] = [size + bytes.length, span.crc];
  }
  return size === file.size && crc === file.crc;
}
