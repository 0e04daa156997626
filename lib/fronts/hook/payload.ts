import fs from "node:fs";
import { errorCode } from "../../util/errors.js";
import { type Json, parseObject } from "../../util/json.js";

const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;
const READ_BYTES = 64 * 1024;

/** Standard input, in pieces. Reading the descriptor is 2 ms quicker than starting its stream. */
async function* input(): AsyncGenerator<Buffer> {
  try {
    for (;;) {
      const piece = Buffer.allocUnsafe(READ_BYTES);
      const count = fs.readSync(0, piece);
      if (count === 0) return;
      yield piece.subarray(0, count);
    }
  } catch (error) {
    // A non-blocking pipe has nothing to read yet. Windows reports the end of a pipe as an error.
    if (errorCode(error) === "EAGAIN") yield* process.stdin;
    else if (errorCode(error) !== "EOF") throw error;
  }
}

/** The hook's payload, or why there is none. The reason quotes nothing of the input. */
export async function readPayload(): Promise<Json | string> {
  const pieces: Buffer[] = [];
  let size = 0;
  // What is past the limit is still read, so that the harness's write does not fail.
  for await (const piece of input()) {
    size += piece.length;
    if (size <= MAX_PAYLOAD_BYTES) pieces.push(piece);
  }
  if (size > MAX_PAYLOAD_BYTES) return "the payload is over 16 MiB, so the next catch-up records this turn";
  return parseObject(Buffer.concat(pieces).toString().trim()) ?? "the payload is not a JSON object";
}
