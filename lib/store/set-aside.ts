// Damaged stores that were moved to damaged/. Each has a folder, with a mark that says how far its salvage came.
import fs from "node:fs";
import path from "node:path";
import { raiseAlarm } from "../home/health.js";
import { inHome } from "../home/places.js";
import { entriesOf, filesUnder, writeAtomically } from "../platform/files.js";

const STORE_FILES = ["-shm", "-wal", ""];

/** After `salvaged-whole`, the new store has all that the old one had. */
type Mark = "salvage-unfinished" | "salvaged-whole";

function markBeside(store: string, mark: Mark): string {
  return path.join(path.dirname(store), mark);
}

function storeIn(folder: string): string {
  return path.join(inHome("damaged"), folder, path.basename(inHome("store")));
}

/** Oldest first. */
function storesMarked(mark: Mark): string[] {
  return entriesOf(inHome("damaged"))
    .map((entry) => storeIn(entry.name))
    .filter((store) => fs.existsSync(store) && fs.existsSync(markBeside(store, mark)))
    .sort();
}

/** Returns the damaged store's new path. */
export function setStoreAside(): string {
  const target = storeIn(new Date().toISOString().replaceAll(":", "-"));
  writeAtomically(markBeside(target, "salvage-unfinished"), "");
  raiseAlarm(`${inHome("store")} was damaged, and was set aside.`);
  for (const suffix of STORE_FILES)
    if (fs.existsSync(inHome("store") + suffix)) fs.renameSync(inHome("store") + suffix, target + suffix);
  return target;
}

/** Those that still await their salvage, as after a kill or on a full disk. */
export function unsalvagedStores(): string[] {
  return storesMarked("salvage-unfinished");
}

export function markSalvaged(store: string, { isWhole }: { isWhole: boolean }): void {
  if (isWhole) writeAtomically(markBeside(store, "salvaged-whole"), "");
  fs.rmSync(markBeside(store, "salvage-unfinished"));
}

/** Deletes those that hold nothing but a second copy of the store's text. */
export function removeSalvagedStores(): void {
  for (const store of storesMarked("salvaged-whole")) fs.rmSync(path.dirname(store), { recursive: true });
}

/** What `removeSalvagedStores` leaves in damaged/: it may be the last copy of something. */
export function damagedFilesThatStay(): string[] {
  const removed = storesMarked("salvaged-whole").map((store) => path.dirname(store));
  return filesUnder(inHome("damaged")).filter((file) => !removed.includes(path.dirname(file)));
}
