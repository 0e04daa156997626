import fs from "node:fs";
import path from "node:path";
import { log } from "../home/health.js";
import { inHome } from "../home/places.js";
import type { TrackedFile } from "../model/file.js";
import { makePrivateFolder, unlessMissing } from "../platform/files.js";
import { unpackIfSound } from "../store/chunk.js";
import type { Db } from "../store/db.js";
import { clearFallbackCursors, type FallbackRecord, fallbackBatches, readFallbackBatch } from "../store/fallback.js";
import { syncToDisk } from "../store/maintenance.js";
import type { Observation } from "../store/observations.js";
import { merging, type Unpacked } from "./merge.js";
import type { Policy } from "./policy.js";

/** Reads the fallback's batches into a store. Returns them, each with whether all of it went in. */
export async function replayFallback(db: Db, policy: Policy): Promise<Map<string, boolean>> {
  const replayed = new Map<string, boolean>();
  const replay = async (batch: string): Promise<void> => {
    const records = await readFallbackBatch(batch).catch(() => undefined);
    const sound = records?.flatMap(ifSound) ?? [];
    const merged = merging(db, policy, {}, (merge) =>
      sound.filter((record) => {
        if (!("observation" in record)) return merge.addChunk(record.file, record);
        merge.addObservation(record.observation);
        return true;
      }),
    );
    replayed.set(batch, merged.length === records?.length);
  };
  for (const batch of fallbackBatches()) await replay(batch);
  // Names sort by the clock, which can step back: a batch may have come before the one that it continues.
  for (const [batch, isWhole] of [...replayed]) if (!isWhole) await replay(batch);
  return replayed;
}

function ifSound(record: FallbackRecord): ({ observation: Observation } | (Unpacked & { file: TrackedFile }))[] {
  if ("observation" in record) return [record];
  const bytes = unpackIfSound(record.chunk);
  return bytes ? [{ ...record, bytes }] : [];
}

/** Moves the fallback into SQLite. A batch is deleted only once the store is on disk, so a kill merely repeats it. */
export async function mergeFallback(db: Db, policy: Policy): Promise<void> {
  const replayed = await replayFallback(db, policy);
  syncToDisk(db);
  clearFallbackCursors();
  for (const [batch, isWhole] of replayed) {
    if (isWhole) fs.rmSync(batch, { force: true });
    else {
      makePrivateFolder(inHome("damaged"));
      unlessMissing(() => fs.renameSync(batch, path.join(inHome("damaged"), path.basename(batch))));
      log("note", `A fallback batch was damaged or incomplete, and is kept in ${inHome("damaged")}.`);
    }
  }
}
