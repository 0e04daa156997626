// Finds the lines of archived files that may match a pattern, without decoding the others.

import { BATCH_BYTES } from "../derive/batch.js";
import { MAX_LINE_BYTES, NEWLINE } from "../derive/lines.js";
import { decompressed } from "../derive/zstd.js";
import { sourceOf } from "../model/file.js";
import { archivedPieces, type Loss, type Piece } from "../store/archive.js";
import type { Db } from "../store/db.js";
import type { StoredFile } from "../store/files.js";

/** Kept from a line that is past the limit, so that a match can span the cut. */
const OVERLAP_BYTES = 64 * 1024;

export interface Candidates {
  file: StoredFile;
  /** In order. In a compressed file, offsets count decompressed bytes. */
  lines: { offset: number; text: string }[];
  /** Why the bytes after these could not be searched, if some could not. */
  lost: Loss | undefined;
  isLast: boolean;
}

export function hasLines({ format }: StoredFile): boolean {
  return format === "lines" || format === "journal" || format === "compressed";
}

/** The lines that pass a quick test, a piece of a file at a time. */
export async function* candidateLines(db: Db, files: readonly StoredFile[], quick: RegExp): AsyncGenerator<Candidates> {
  let unfinished: Buffer[] = [];
  for await (const { file, start, bytes, lost, isLast } of textPieces(db, files)) {
    const carried = unfinished.reduce((sum, piece) => sum + piece.length, 0);
    const isOversized = carried > MAX_LINE_BYTES;
    const isCut = isLast || lost !== undefined;
    // Anything but JSON Lines is taken whole: a private key in a tool's output spans lines.
    const end = isCut || isOversized ? bytes.length : hasLines(file) ? bytes.lastIndexOf(NEWLINE) + 1 : 0;
    if (end > 0 || isCut) {
      const block = carried > 0 ? Buffer.concat([...unfinished, bytes.subarray(0, end)]) : bytes.subarray(0, end);
      unfinished = isOversized && !isCut ? [block.subarray(-OVERLAP_BYTES)] : [];
      yield { file, lines: linesIn(block, start - carried, hasLines(file), quick), lost, isLast };
    }
    if (end < bytes.length) unfinished.push(bytes.subarray(end));
  }
}

function linesIn(block: Buffer, start: number, isLines: boolean, quick: RegExp): Candidates["lines"] {
  const lines: Candidates["lines"] = [];
  const haystack = block.toString("latin1");
  quick.lastIndex = 0;
  for (let hit = quick.exec(haystack); hit && hit.index < block.length; hit = quick.exec(haystack)) {
    const from = isLines ? haystack.lastIndexOf("\n", hit.index - 1) + 1 : 0;
    const to = (isLines && haystack.indexOf("\n", hit.index) + 1) || block.length;
    lines.push({ offset: start + from, text: block.toString("utf8", from, to) });
    quick.lastIndex = to;
  }
  return lines;
}

/** The files' bytes in order, with those of a compressed file decompressed. */
async function* textPieces(db: Db, files: readonly StoredFile[]): AsyncGenerator<Piece<StoredFile>> {
  let [sound, lost]: [Buffer[], Loss | undefined] = [[], undefined];
  for await (const piece of archivedPieces(db, files, { goesPastLoss: true })) {
    if (piece.file.format !== "compressed") {
      yield piece;
      continue;
    }
    // Nothing after lost bytes can be decompressed.
    lost ??= piece.lost;
    if (!lost) sound.push(piece.bytes);
    if (!piece.isLast) continue;
    const packed = Buffer.concat(sound);
    const text = decompressed(sourceOf(packed));
    for (let start = 0; start < text.size; start += BATCH_BYTES)
      yield { file: piece.file, start, bytes: text.read(start, start + BATCH_BYTES), isLast: false };
    yield { file: piece.file, start: text.size, bytes: Buffer.alloc(0), isLast: true, lost };
    [sound, lost] = [[], undefined];
  }
}
