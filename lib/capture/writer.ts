// Where batches go: SQLite, or the JSON fallback when SQLite takes no writes.

import { banOn } from "../home/never-record.js";
import type { FileHeader, TrackedFile } from "../model/file.js";
import { pathOnDisk } from "../model/file.js";
import type { SessionName } from "../model/turn.js";
import type { Chunk } from "../store/chunk.js";
import type { Db } from "../store/db.js";
import { commitToFallback, fallbackCursor } from "../store/fallback.js";
import { addSkippedFile, fileAt } from "../store/files.js";
import type { Observation } from "../store/observations.js";
import { asStoreError, type OpenOptions, openStore, type StoreError } from "../store/open.js";
import type { PackedBatch } from "./commit.js";
import { type Commit, commit } from "./commit.js";
import type { Policy } from "./policy.js";

/** A batch from disk, with the cursor that its reader found. After a move that has another path. */
export interface NewBatch extends PackedBatch {
  chunk: Chunk;
  seen: Pick<TrackedFile, "path" | "size" | "crc"> | undefined;
}

export class Writer {
  /** The store, while it can be read. One that is only locked still lends its cursors to the fallback. */
  db: Db | undefined;
  /** Why the fallback has taken over. */
  storeError: StoreError | undefined;

  constructor(options: OpenOptions) {
    try {
      this.db = openStore(options);
    } catch (error) {
      this.fallBack(error);
    }
  }

  /** Rethrows an error that is not about the store. */
  fallBack(error: unknown): void {
    const storeError = asStoreError(error);
    if (!storeError) throw error;
    this.storeError = storeError;
    if (storeError.kind !== "busy" && storeError.kind !== "readonly") this.close();
  }

  /** Reads from the store if it can be read. */
  ifReadable<T>(read: (db: Db) => T): T | undefined {
    try {
      return this.db && read(this.db);
    } catch (error) {
      this.fallBack(error);
      return undefined;
    }
  }

  cursor(path: string): TrackedFile | undefined {
    const stored = this.ifReadable((db) => fileAt(db, path));
    return (this.storeError && fallbackCursor(path)) ?? stored;
  }

  /** `skipped` are files that are not to be recorded. Returns the paths to read again. */
  async write(
    batches: NewBatch[],
    observations: Observation[],
    skipped: FileHeader[],
    policy: Policy,
  ): Promise<Set<string>> {
    // A `forget` may have run while these waited for the lock.
    const permitted = (): [NewBatch[], Observation[]] => {
      policy.refresh();
      const isPermitted = ({ session_id }: SessionName): boolean => !banOn(policy.never, session_id);
      return [batches.filter(({ file }) => isPermitted(file)), observations.filter(isPermitted)];
    };
    const { db } = this;
    if (db && !this.storeError) {
      try {
        return commit(db, (open) => {
          for (const file of skipped) addSkippedFile(db, file);
          return saveUnlessOvertaken(db, open, ...permitted());
        });
      } catch (error) {
        this.fallBack(error);
      }
      if (!this.db) {
        // These batches continue what a broken store holds, so the fallback needs their files from the start.
        if (observations.length > 0) await commitToFallback([], permitted()[1]);
        return new Set(batches.map(({ file }) => pathOnDisk(file)));
      }
    }
    if (batches.length + observations.length > 0) await commitToFallback(...permitted());
    return new Set();
  }

  close(): void {
    this.db?.close();
    this.db = undefined;
  }
}

/** Returns the paths whose batches were dropped because another writer had moved their cursor. */
function saveUnlessOvertaken(db: Db, open: Commit, batches: NewBatch[], observations: Observation[]): Set<string> {
  const overtaken = new Set<string>();
  for (const batch of batches) {
    const { file, chunk, seen } = batch;
    const stored = fileAt(db, seen?.path ?? file.path);
    const isTaken = seen && seen.path !== file.path && fileAt(db, file.path);
    if (isTaken || stored?.size !== seen?.size || stored?.crc !== seen?.crc) overtaken.add(pathOnDisk(file));
    if (overtaken.has(pathOnDisk(file))) continue;
    if (stored) open.touched.sessions.add(stored.session);
    // A batch that does not start where the stored file ends begins a new generation.
    open.saveBatch(batch, stored?.size === chunk.start ? stored.id : { isCurrent: true });
  }
  for (const observation of observations) open.saveObservation(observation);
  return overtaken;
}
