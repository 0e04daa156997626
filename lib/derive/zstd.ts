// Zstandard, in which Codex keeps cold rollouts. The archive holds them as they are, and they are decoded when read.

import type { ByteSource } from "../model/file.js";
import { sourceOf } from "../model/file.js";

/** Small enough that a file's first lines cost little. */
const STEP_BYTES = 32 * 1024;
/** A file is decoded in memory. Whatever lies past this is archived, and counted as skipped. */
const MAX_DECODED_BYTES = 1024 * 1024 * 1024;

export interface Decompressed extends ByteSource {
  /** False where the file is cut short, damaged or past the limit. What came before that is there. */
  isWhole: boolean;
}

/** Decoding stops soon after `limit` bytes. */
export function decompressed(source: ByteSource, limit: number = MAX_DECODED_BYTES): Decompressed {
  const { Decompress }: typeof import("fzstd") = require("fzstd");
  const pieces: Uint8Array[] = [];
  let [size, offset] = [0, 0];
  const decoder = new Decompress((piece) => {
    size += piece.length;
    if (size - piece.length > limit) throw new RangeError("past the limit");
    pieces.push(piece);
  });
  while (offset < source.size) {
    const end = Math.min(source.size, offset + STEP_BYTES);
    const step = source.read(offset, end);
    try {
      decoder.push(step, end === source.size);
    } catch {
      break;
    }
    offset = end;
  }
  return { ...sourceOf(Buffer.concat(pieces)), isWhole: offset === source.size };
}
