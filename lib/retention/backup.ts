// Copies of the store, and merging one back in.
import fs from "node:fs";
import path from "node:path";
import { absorbChunk, absorbFact, unpacked } from "../capture/absorb.js";
import type { Policy } from "../capture/policy.js";
import { homeFolder, inHome } from "../home/places.js";
import { chunkAt } from "../store/archive.js";
import { emptyChunk } from "../store/chunk.js";
import { writeAndSettle } from "../store/commit.js";
import type { Db } from "../store/db.js";
import { allFacts } from "../store/facts.js";
import { allFiles } from "../store/files.js";
import { copyInto } from "../store/maintenance.js";
import { schemaVersion } from "../store/migrations.js";
import { ageOf, asStoreError, openReadOnly } from "../store/open.js";
import { isWithin, PRIVATE_FILE, realPath, temporaryName } from "../system/files.js";

/** A consistent, unmasked copy. It never replaces a file. */
export function backup(db: Db, file: string): void {
  if (isWithin(realPath(homeFolder()), realPath(file)))
    throw new Error(`${file} is inside the store's own folder. Choose a place outside it.`);
  if (!fs.existsSync(path.dirname(file))) throw new Error(`The folder ${path.dirname(file)} does not exist.`);
  if (fs.statSync(file, { throwIfNoEntry: false })?.size)
    throw new Error(`${file} exists already. Choose another name, or delete it first.`);
  const temporary = temporaryName(file);
  try {
    fs.writeFileSync(temporary, "", { mode: PRIVATE_FILE });
    copyInto(db, temporary);
    fs.appendFileSync(temporary, "", { flush: true });
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Merges another store's archive and facts into this one, which derives the turns itself. Safe to repeat. */
export function importBackup(db: Db, policy: Policy, file: string, onProgress: (fraction: number) => void): void {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new Error(`${file} does not exist, or is not a file.`);
  if (realPath(file) === realPath(inHome("store"))) throw new Error(`${file} is the store itself.`);
  const other = openReadOnly(file);
  const fromOther = <T>(read: () => T): T => {
    try {
      return read();
    } catch (error) {
      throw asStoreError(error) ? new Error(`${file} is damaged, or is not a session-recorder backup.`) : error;
    }
  };
  try {
    if (fromOther(() => schemaVersion(other) > 0 && ageOf(other) === "newer"))
      throw new Error(`${file} was written by a newer version. Upgrade to import it.`);
    const files = fromOther(() => allFiles(other));
    const total = files.reduce((sum, it) => sum + it.size, 1);
    for (const stored of files) {
      let offset = 0;
      do {
        const { chunk, bytes } = fromOther(() =>
          unpacked(stored.size > 0 ? chunkAt(other, stored.id, offset) : emptyChunk()),
        );
        writeAndSettle(db, (touched) => absorbChunk(db, policy, stored, { chunk, bytes }, touched));
        onProgress(chunk.length / total);
        offset = chunk.start + chunk.length;
      } while (offset < stored.size);
    }
    const facts = fromOther(() => allFacts(other));
    writeAndSettle(db, (touched) => {
      for (const fact of facts) absorbFact(db, policy, fact, touched);
    });
  } finally {
    other.close();
  }
}
