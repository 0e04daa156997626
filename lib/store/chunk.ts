// A chunk is a run of a file's bytes, compressed. Brotli has no checksum, so each carries the file's running CRC.
import zlib from "node:zlib";
import { extendCrc } from "../derive/batch.js";
import { StoreError } from "./open.js";

const CODEC = "brotli";
/** Brotli qualities. On real transcripts 0 keeps 19% of the bytes at 730 MB/s, and 3 keeps 15% at 330 MB/s. */
const QUALITY = { fast: 0, tight: 3 };
export type Effort = keyof typeof QUALITY;

/** Below this, handing the work to another thread costs more than doing it. */
const THREAD_WORTHY_BYTES = 128 * 1024;

export interface Span {
  start: number;
  /** CRC-32 of the file up to the chunk's start, and up to its end. */
  crc_before: number;
  crc: number;
}

export interface Chunk extends Span {
  length: number;
  codec: string;
  data: Uint8Array;
}

/** Runs a zlib job on the thread pool. The output buffer has room for all of it, so it is one trip. */
function onThread(job: typeof zlib.brotliCompress, input: Uint8Array, options: zlib.BrotliOptions): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    job(input, options, (error, output) => (error ? reject(error) : resolve(output))),
  );
}

function packOptions(bytes: Buffer, effort: Effort): zlib.BrotliOptions {
  const { BROTLI_PARAM_QUALITY, BROTLI_PARAM_SIZE_HINT } = zlib.constants;
  const params = { [BROTLI_PARAM_QUALITY]: QUALITY[effort], [BROTLI_PARAM_SIZE_HINT]: bytes.length };
  return { params, chunkSize: (bytes.length >> 1) + 1024 };
}

export function packNow(span: Span, bytes: Buffer, effort: Effort): Chunk {
  return {
    ...span,
    length: bytes.length,
    codec: CODEC,
    data: zlib.brotliCompressSync(bytes, packOptions(bytes, effort)),
  };
}

/** What stands for an empty file, which has no chunks. */
export function emptyChunk(): Chunk {
  return packNow({ start: 0, crc_before: 0, crc: 0 }, Buffer.alloc(0), "fast");
}

export async function pack(span: Span, bytes: Buffer, effort: Effort): Promise<Chunk> {
  if (bytes.length < THREAD_WORTHY_BYTES) return packNow(span, bytes, effort);
  const data = await onThread(zlib.brotliCompress, bytes, packOptions(bytes, effort));
  return { ...span, length: bytes.length, codec: CODEC, data };
}

function unpackOptions(chunk: Chunk): zlib.BrotliOptions {
  if (chunk.codec !== CODEC) throw new StoreError("damaged");
  return { chunkSize: chunk.length + 1024, maxOutputLength: chunk.length + 1 };
}

function verified(chunk: Chunk, bytes: Buffer | undefined): Buffer {
  if (bytes?.length !== chunk.length || extendCrc(chunk.crc_before, bytes) !== chunk.crc)
    throw new StoreError("damaged");
  return bytes;
}

export function unpack(chunk: Chunk): Buffer {
  try {
    return verified(chunk, zlib.brotliDecompressSync(chunk.data, unpackOptions(chunk)));
  } catch {
    throw new StoreError("damaged");
  }
}

export async function unpackOnThread(chunk: Chunk): Promise<Buffer> {
  if (chunk.length < THREAD_WORTHY_BYTES) return unpack(chunk);
  return verified(
    chunk,
    await onThread(zlib.brotliDecompress, chunk.data, unpackOptions(chunk)).catch(() => undefined),
  );
}
