// Replaces a damaged store. The old one is set aside, and what can be read of it is merged into a new one.
import fs from "node:fs";
import path from "node:path";
import type { Policy } from "../capture/policy.js";
import { raiseAlarm } from "../home/health.js";
import { inHome } from "../home/places.js";
import { DamagedStore } from "../store/damaged-store.js";
import type { Db } from "../store/db.js";
import { syncToDisk } from "../store/maintenance.js";
import { entriesOf, makePrivateFolder, writeAtomically } from "../system/files.js";
import { mergeStore } from "./merge-store.js";

const STORE_FILES = ["-shm", "-wal", ""];
/** Lies beside a store that was set aside until all that is readable in it is safely in the new one. */
const UNFINISHED = "salvage-unfinished";

export type Salvaged = Pick<DamagedStore, "sessionsWithLostFacts" | "namelessFiles">;

function storeIn(folder: string): string {
  return path.join(folder, path.basename(inHome("store")));
}

/** Returns the damaged store's new path. */
export function setStoreAside(): string {
  const folder = path.join(inHome("damaged"), new Date().toISOString().replaceAll(":", "-"));
  makePrivateFolder(folder);
  writeAtomically(path.join(folder, UNFINISHED), "");
  raiseAlarm(`${inHome("store")} was damaged, and was set aside in ${folder}.`);
  for (const suffix of STORE_FILES)
    if (fs.existsSync(inHome("store") + suffix)) fs.renameSync(inHome("store") + suffix, storeIn(folder) + suffix);
  return storeIn(folder);
}

/** The stores that were set aside and still await `salvage`, as after a kill or on a full disk. Oldest first. */
export function unsalvagedStores(): string[] {
  return entriesOf(inHome("damaged"))
    .map((entry) => path.join(inHome("damaged"), entry.name))
    .filter((folder) => fs.existsSync(path.join(folder, UNFINISHED)) && fs.existsSync(storeIn(folder)))
    .map(storeIn)
    .sort();
}

export function salvage(db: Db, policy: Policy, file: string): Salvaged {
  const damaged = new DamagedStore(file, db);
  try {
    mergeStore(db, policy, damaged, { isAlreadyRecorded: true });
  } finally {
    damaged.close();
  }
  syncToDisk(db);
  fs.rmSync(path.join(path.dirname(file), UNFINISHED));
  return damaged;
}
