// The JSON fallback: each commit is one NDJSON file, renamed into place, and each transcript has a cursor file.

import fs from "node:fs";
import path from "node:path";
import { PARSER_VERSION } from "../derive/batch.js";
import { inHome } from "../home/places.js";
import type { TrackedFile } from "../model/file.js";
import { START } from "../model/file.js";
import { entriesOf, readText, TEMPORARY_SUFFIX, unlessMissing, writeAtomically } from "../platform/files.js";
import { sha256Hex } from "../util/hash.js";
import { parseObject } from "../util/json.js";
import type { Chunk } from "./chunk.js";
import type { Observation } from "./observations.js";

const BATCH_SUFFIX = ".ndjson";
/** A writer that has not renamed its file after this long was killed. */
const ABANDONED_MS = 60_000;

export type FallbackRecord = { file: TrackedFile; chunk: Chunk } | { observation: Observation };
/** An observation's key is `fact`, as in every batch that may still be waiting. */
type Line = { file: TrackedFile; chunk: Omit<Chunk, "data"> & { data: string } } | { fact: Observation };

let commitsSoFar = 0;

/** A cursor holds a parser's state, which another version of the parser cannot go on from. */
function cursorFile(transcript: string): string {
  return path.join(inHome("fallback"), `${sha256Hex(`${PARSER_VERSION} ${transcript}`).slice(0, 24)}.cursor`);
}

export function fallbackCursor(transcript: string): TrackedFile | undefined {
  return parseObject(readText(cursorFile(transcript)) ?? "") as TrackedFile | undefined;
}

/** The batch goes first. A kill before its cursors only makes the next batch overlap, which importing drops. */
export async function commitToFallback(
  batches: readonly { file: TrackedFile; chunk: Chunk }[],
  observations: readonly Observation[],
): Promise<void> {
  const { default: ndjson } = await import("ndjson");
  const stream = ndjson.stringify();
  for (const { file, chunk } of batches) {
    stream.write({
      file: { ...file, state: START.state, journalled: START.journalled },
      chunk: { ...chunk, data: Buffer.from(chunk.data).toString("base64") },
    });
  }
  for (const observation of observations) stream.write({ fact: observation });
  let text = "";
  for await (const line of stream.end()) text += line;
  const name = `${Date.now()}-${process.pid}-${String(commitsSoFar++).padStart(6, "0")}${BATCH_SUFFIX}`;
  writeAtomically(path.join(inHome("fallback"), name), text);
  for (const file of new Map(batches.map(({ file }) => [file.path, file])).values()) {
    writeAtomically(cursorFile(file.path), JSON.stringify(file));
  }
}

function fallbackFiles(): string[] {
  return entriesOf(inHome("fallback")).map((entry) => path.join(inHome("fallback"), entry.name));
}

/** Oldest first. */
export function fallbackBatches(): string[] {
  return fallbackFiles()
    .filter((file) => file.endsWith(BATCH_SUFFIX))
    .sort();
}

export function hasFallback(): boolean {
  return fallbackFiles().length > 0;
}

/** Throws on a damaged file. One that another process has just imported is empty. */
export async function readFallbackBatch(file: string): Promise<FallbackRecord[]> {
  const { default: ndjson } = await import("ndjson");
  const records: FallbackRecord[] = [];
  for await (const line of ndjson.parse().end(readText(file) ?? "") as AsyncIterable<Line>) {
    records.push(
      "fact" in line
        ? { observation: line.fact }
        : { file: line.file, chunk: { ...line.chunk, data: Buffer.from(line.chunk.data, "base64") } },
    );
  }
  return records;
}

/** Removes the cursors, which an import makes obsolete, and what killed writers left. */
export function clearFallbackCursors(abandonedMs: number = ABANDONED_MS): void {
  for (const file of fallbackFiles().filter((it) => !it.endsWith(BATCH_SUFFIX))) {
    const age = Date.now() - (unlessMissing(() => fs.statSync(file).mtimeMs) ?? 0);
    if (!file.endsWith(TEMPORARY_SUFFIX) || age >= abandonedMs) fs.rmSync(file, { force: true, recursive: true });
  }
}
