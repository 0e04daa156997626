// Copies of the store, and merging one back in.

import fs from "node:fs";
import path from "node:path";
import type { Policy } from "../capture/policy.js";
import { clearAlarm, mark } from "../home/health.js";
import { readNeverList } from "../home/never-record.js";
import { homeFolder, inHome } from "../home/places.js";
import { type SessionName, sessionKey } from "../model/turn.js";
import { isWithin, PRIVATE_FILE, readText, realPath, temporaryName, writeAtomically } from "../platform/files.js";
import type { Recordings } from "../read/recordings.js";
import { contentsOf, type StoreContents } from "../store/contents.js";
import { DamagedStore } from "../store/damaged-store.js";
import { Db } from "../store/db.js";
import type { StoredFile } from "../store/files.js";
import { missingTranscripts } from "../store/inventory.js";
import { copyInto, saveNeverList } from "../store/maintenance.js";
import { schemaVersion } from "../store/migrations.js";
import { ageOf, asStoreError, connect, openReadOnly, StoreError, unlessDamaged } from "../store/open.js";
import { type SessionRow, sessionsIn } from "../store/queries.js";
import { damagedFiles, faultInRows, hasArchive, structuralFault } from "../store/verify.js";
import { distinct } from "../util/lists.js";
import { finishForgetting } from "./forget.js";
import { type Loss, lossesIn } from "./losses.js";
import { mergeStore } from "./merge-store.js";

/**
 * Writes a consistent, unmasked copy, and reads it back. It never replaces a file. Returns the files that are damaged in
 * it. Such a copy is kept all the same, since the disk may be failing and the rest of it is sound.
 */
export async function backup({ db }: Recordings, file: string): Promise<{ damaged: SessionName[]; losses: Loss[] }> {
  if (isWithin(realPath(homeFolder()), realPath(file)))
    throw new Error(`${file} is inside the store's own folder. Choose a place outside it.`);
  if (!fs.existsSync(path.dirname(file))) throw new Error(`The folder ${path.dirname(file)} does not exist.`);
  if (fs.statSync(file, { throwIfNoEntry: false })?.size)
    throw new Error(`${file} exists already. Choose another name, or delete it first.`);
  const temporary = temporaryName(file);
  try {
    fs.writeFileSync(temporary, "", { mode: PRIVATE_FILE });
    copyInto(db, temporary);
    const damaged = await completeAndVerify(temporary);
    fs.appendFileSync(temporary, "", { flush: true });
    fs.renameSync(temporary, file);
    if (damaged.length === 0) noteBackup();
    return { damaged, losses: lossesIn(db) };
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

async function completeAndVerify(file: string): Promise<StoredFile[]> {
  const copy = new Db(connect(file));
  try {
    saveNeverList(copy);
    if (structuralFault(copy) ?? faultInRows(copy)) throw new StoreError("damaged");
    return await damagedFiles(copy);
  } finally {
    copy.close();
  }
}

function noteBackup(): void {
  try {
    mark("lastBackup");
  } catch {
    // A store on a read-only or full disk needs its backup most of all.
  }
}

export interface Imported {
  /** SQLite could not read the file, so it was read page by page. */
  wasUnreadable: boolean;
  /** Sessions with damaged bytes in the file. */
  damaged: SessionName[];
  /** What the file's sessions lack, now that this store's own copies have filled in. */
  losses: Loss[];
  /** Sessions of this store that the file's owner had forgotten. They are now forgotten here too. */
  forgotten: SessionRow[];
}

/** Merges another store's archive and observations into this one, which derives the turns itself. Safe to repeat. */
export function importBackup(db: Db, policy: Policy, file: string, onProgress: (fraction: number) => void): Imported {
  const source = openSource(db, file);
  try {
    // A live store's own list is beside it, and is newer than the copy inside.
    const isLive = path.basename(file) === path.basename(inHome("store"));
    const beside = isLive ? readText(path.join(path.dirname(file), path.basename(inHome("never")))) : undefined;
    const forgotten = adoptNeverList(db, beside ?? source.neverList() ?? "");
    const wasMissing = missingTranscripts(db).length > 0;
    const damaged = mergeStore(db, policy, source, { onProgress });
    if (wasMissing && missingTranscripts(db).length === 0) clearAlarm();
    const sessions = new Set([...source.files, ...source.incompleteSessions].map(sessionKey));
    const losses = lossesIn(db).filter((loss) => sessions.has(sessionKey(loss)));
    return { wasUnreadable: source instanceof DamagedStore, damaged, losses, forgotten };
  } finally {
    source.close();
  }
}

function openSource(db: Db, file: string): StoreContents {
  const stats = fs.statSync(file, { throwIfNoEntry: false, bigint: true });
  if (!stats?.isFile()) throw new Error(`${file} does not exist, or is not a file.`);
  const own = fs.statSync(inHome("store"), { bigint: true });
  if (stats.ino === own.ino && stats.dev === own.dev) throw new Error(`${file} is the store itself.`);
  const sound = openIfSound(file);
  if (sound) return sound;
  const damaged = new DamagedStore(file, db);
  if (damaged.isStore) return damaged;
  damaged.close();
  throw new Error(`${file} is not a session-recorder backup, or nothing in it can be read.`);
}

function openIfSound(file: string): StoreContents | undefined {
  let other: Db | undefined;
  let contents: StoreContents | undefined;
  try {
    const opened = openReadOnly(file);
    other = opened;
    contents = unlessDamaged(() => {
      if (schemaVersion(opened) > 0 && ageOf(opened) === "newer")
        throw new Error(`${file} was written by a newer version. Upgrade to import it.`);
      return !hasArchive(opened) || structuralFault(opened) ? undefined : contentsOf(opened);
    });
    return contents;
  } catch (error) {
    const kind = asStoreError(error)?.kind;
    if (kind === "busy") throw new Error(`${file} is locked by another program. Close it, or try again.`);
    // SQLite cannot open a live store's file in a folder that takes no writes, nor read past a bad sector.
    if (kind === "readonly" || kind === "full") return undefined;
    throw error;
  } finally {
    if (!contents) other?.close();
  }
}

/** Adds another store's never-record list to ours, line for line. Returns our sessions that this forgets. */
function adoptNeverList(db: Db, list: string): SessionRow[] {
  const linesOf = (text: string): string[] => text.split("\n").map((line) => line.trim());
  const own = new Set(linesOf(readText(inHome("never")) ?? ""));
  const added = distinct(linesOf(list)).filter((line) => line && !own.has(line));
  if (added.length === 0) return [];
  fs.appendFileSync(inHome("never"), `\n${added.join("\n")}\n`, { mode: PRIVATE_FILE, flush: true });
  const { forgotten } = readNeverList();
  const doomed = sessionsIn(db, {}).filter((row) => forgotten.has(row.session_id));
  if (doomed.length === 0) return [];
  writeAtomically(inHome("forgetting"), "");
  finishForgetting(db);
  return doomed;
}
