// A chunk is a run of a file's bytes, compressed. Brotli has no checksum, so each carries the file's running CRC.

import { promisify } from "node:util";
import { type BrotliOptions, brotliCompressSync, brotliDecompress, brotliDecompressSync, constants } from "node:zlib";
import type { Batch } from "../derive/batch.js";
import { extendCrc } from "../derive/batch.js";
import { StoreError } from "./open.js";

const CODEC = "brotli";
/** Marks a chunk whose bytes were lost: see holes.ts. It never unpacks. */
export const HOLE_CODEC = "hole";
/** No CRC-32 is negative. */
export const UNKNOWN_CRC = -1;
/** Brotli qualities: for the store's own JSON, for new bytes while someone waits, and for upkeep. */
const QUALITY = { fast: 0, quick: 1, tight: 3 };
type Effort = keyof typeof QUALITY;

/** Below this, handing the work to another thread costs more than doing it. */
const THREAD_WORTHY_BYTES = 128 * 1024;

export interface Span {
  start: number;
  /** CRC-32 of the file up to the chunk's start, and up to its end. */
  crc_before: number;
  crc: number;
}

export interface Extent extends Span {
  length: number;
}

export interface Chunk extends Extent {
  codec: string;
  data: Uint8Array;
}

function packOptions(bytes: Buffer, effort: Effort): BrotliOptions {
  // Both sides allocate by the window, so it is no larger than the input.
  const window = Math.min(
    constants.BROTLI_DEFAULT_WINDOW,
    Math.max(constants.BROTLI_MIN_WINDOW_BITS, Math.ceil(Math.log2(bytes.length + 1))),
  );
  const params = { [constants.BROTLI_PARAM_QUALITY]: QUALITY[effort], [constants.BROTLI_PARAM_LGWIN]: window };
  return { params, chunkSize: (bytes.length >> 2) + 1024 };
}

export function pack(span: Span, bytes: Buffer, effort: Effort = "quick"): Chunk {
  return {
    ...span,
    length: bytes.length,
    codec: CODEC,
    data: brotliCompressSync(bytes, packOptions(bytes, effort)),
  };
}

export function chunkOf({ from, to, bytes }: Batch): Chunk {
  return pack({ start: from.size, crc_before: from.crc, crc: to.crc }, bytes);
}

/** What stands for an empty file, which has no chunks. */
export function emptyChunk(): Chunk {
  return pack({ start: 0, crc_before: 0, crc: 0 }, Buffer.alloc(0));
}

export function holeChunk(extent: Extent): Chunk {
  return { ...extent, codec: HOLE_CODEC, data: Buffer.alloc(0) };
}

export function isHole(chunk: Chunk): boolean {
  return chunk.codec === HOLE_CODEC;
}

function unpackOptions(chunk: Chunk): BrotliOptions {
  if (chunk.codec !== CODEC) throw new StoreError("damaged");
  return { chunkSize: chunk.length + 1024, maxOutputLength: chunk.length + 1 };
}

function verified(chunk: Chunk, bytes: Buffer | undefined): Buffer {
  if (bytes?.length !== chunk.length || extendCrc(chunk.crc_before, bytes) !== chunk.crc)
    throw new StoreError("damaged");
  return bytes;
}

export function unpackIfSound(chunk: Chunk | undefined): Buffer | undefined {
  try {
    return chunk && verified(chunk, brotliDecompressSync(chunk.data, unpackOptions(chunk)));
  } catch {
    return undefined;
  }
}

export function unpack(chunk: Chunk): Buffer {
  const bytes = unpackIfSound(chunk);
  if (!bytes) throw new StoreError("damaged");
  return bytes;
}

/** The output buffer has room for all of it, so it is one trip to the thread pool. */
export async function unpackOnThread(chunk: Chunk): Promise<Buffer> {
  if (chunk.length < THREAD_WORTHY_BYTES) return unpack(chunk);
  return verified(chunk, await promisify(brotliDecompress)(chunk.data, unpackOptions(chunk)).catch(() => undefined));
}

/** For the store's own JSON, most of which is text that the archive has too. */
export function packText(text: string): Uint8Array {
  const bytes = Buffer.from(text);
  return brotliCompressSync(bytes, packOptions(bytes, "fast"));
}

export function unpackText(data: Uint8Array): string {
  return brotliDecompressSync(data).toString();
}
