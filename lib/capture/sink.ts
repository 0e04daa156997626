// Where batches go: SQLite, or the JSON fallback when SQLite takes no writes.

import type { FileHeader } from "../derive/batch.js";
import { commit, type Step } from "../store/commit.js";
import type { Db } from "../store/db.js";
import type { Fact } from "../store/facts.js";
import { commitToFallback, fallbackCursor } from "../store/fallback.js";
import { addOutsider, fileAt, type Tracked } from "../store/files.js";
import { asStoreError, type OpenOptions, openStore, type StoreError } from "../store/open.js";
import type { Policy } from "./policy.js";

export interface Delivery {
  steps: Step[];
  facts: Fact[];
  outsiders: FileHeader[];
}

export class Sink {
  /** The store, while it can be read. One that is only locked still lends its cursors to the fallback. */
  db: Db | undefined;
  /** Why the fallback has taken over. */
  trouble: StoreError | undefined;

  constructor(options: OpenOptions) {
    try {
      this.db = openStore(options);
    } catch (error) {
      this.fallBack(error);
    }
  }

  /** Rethrows an error that is not about the store. */
  fallBack(error: unknown): void {
    const trouble = asStoreError(error);
    if (!trouble) throw error;
    this.trouble = trouble;
    if (trouble.trouble !== "busy" && trouble.trouble !== "readonly") this.close();
  }

  /** Reads from the store if it can be read. */
  consult<T>(read: (db: Db) => T): T | undefined {
    try {
      return this.db && read(this.db);
    } catch (error) {
      this.fallBack(error);
      return undefined;
    }
  }

  cursor(path: string): Tracked | undefined {
    const stored = this.consult((db) => fileAt(db, path));
    return (this.trouble && fallbackCursor(path)) ?? stored;
  }

  /** Returns the paths to read again. */
  async deliver({ steps, facts, outsiders }: Delivery, policy: Policy): Promise<Set<string>> {
    const allowed = <Item>(items: Item[], idOf: (item: Item) => string): Item[] =>
      items.filter(
        (item) => !policy.objection({ session_id: idOf(item), cwd: null, project: null }, { isAlreadyRecorded: true }),
      );
    const permitted = (): [Step[], Fact[]] => {
      policy.refresh();
      return [allowed(steps, (step) => step.file.session_id), allowed(facts, (fact) => fact.session_id)];
    };
    const { db } = this;
    if (db && !this.trouble) {
      try {
        return db.write(() => {
          for (const file of outsiders) addOutsider(db, file);
          return commit(db, ...permitted());
        });
      } catch (error) {
        this.fallBack(error);
      }
      if (!this.db) {
        // These steps continue what a broken store holds, so the fallback needs their files from the start.
        if (facts.length > 0) await commitToFallback([], permitted()[1]);
        return new Set(steps.map((step) => step.file.path));
      }
    }
    if (steps.length + facts.length > 0) await commitToFallback(...permitted());
    return new Set();
  }

  close(): void {
    this.db?.close();
    this.db = undefined;
  }
}
