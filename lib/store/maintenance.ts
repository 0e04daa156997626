// Whole-store operations: syncing, checking, copying and purging.
import { CONTINUES, COPIED_FROM } from "../harness/events.js";
import { inHome } from "../home/places.js";
import { readText } from "../system/files.js";
import type { Db } from "./db.js";
import { missingTranscripts, rewriteInventory } from "./inventory.js";
import { removeSalvagedStores } from "./set-aside.js";
import { nothingTouched, settle, type Touched } from "./settle.js";

/** Makes every commit so far survive a power cut: a commit under FULL flushes the whole WAL. */
export function syncToDisk(db: Db): void {
  db.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  try {
    db.run("INSERT INTO meta VALUES ('syncs', 1) ON CONFLICT DO UPDATE SET value = value + 1");
  } finally {
    db.exec("PRAGMA synchronous = NORMAL");
  }
}

/** Runs `work` with another wait for the write lock. */
export async function waitingForLock<T>(db: Db | undefined, waitMs: number, work: () => T | Promise<T>): Promise<T> {
  const usual = db?.value<number>("PRAGMA busy_timeout");
  db?.exec(`PRAGMA busy_timeout = ${waitMs}`);
  try {
    return await work();
  } finally {
    if (db?.isOpen) db.exec(`PRAGMA busy_timeout = ${usual}`);
  }
}

/** Returns free pages to the file system. */
export function shrink(db: Db): void {
  db.exec("PRAGMA incremental_vacuum");
}

/** Drops what was derived from a session's files, and marks its turns to be written and indexed again. */
export function dropDerived(db: Db, session: number, touched: Touched): void {
  const sql =
    "SELECT turn FROM parts WHERE session = ? AND turn NOT NULL UNION SELECT fingerprint FROM turns WHERE session = ?";
  for (const turn of db.column<string>(sql, session, session)) touched.turns.add(turn);
  for (const table of ["parts", "links"]) db.run(`DELETE FROM ${table} WHERE session = ?`, session);
  db.run("UPDATE files SET title = NULL WHERE session = ?", session);
  touched.sessions.add(session);
  touched.prompts.add(session);
  touched.reindex = true;
}

/** Removes index entries that no turn stands behind. */
export function dropStrays(db: Db): void {
  db.exec(
    "DELETE FROM search WHERE rowid NOT IN (SELECT doc FROM turns); DELETE FROM changes WHERE doc NOT IN (SELECT doc FROM turns)",
  );
}

export const NEVER_LIST_KEY = "never-record";

/** Copies the never-record list into a store, so that it travels with the file. Only an import reads this copy. */
export function saveNeverList(db: Db): void {
  db.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", NEVER_LIST_KEY, readText(inHome("never")) ?? "");
}

export function savedNeverList(db: Db): string | undefined {
  return db.value("SELECT value FROM meta WHERE key = ?", NEVER_LIST_KEY);
}

/** A consistent copy, taken while others write. The file must be empty or missing. */
export function copyInto(db: Db, file: string): void {
  db.run("VACUUM INTO ?", file);
}

/** The sessions that copied text from this one: they hold one of its turns, or say so. */
export function sessionsCopying(db: Db, session: number): number[] {
  return db.column(
    `SELECT parts.session FROM turns JOIN parts ON parts.turn = fingerprint WHERE turns.session = ?
     UNION SELECT session FROM links WHERE alias = ? || (SELECT session_id FROM sessions WHERE id = ?)`,
    ...[session, COPIED_FROM, session],
  );
}

/** Pairs of a session and the id of another, whose files it cannot be resumed without. */
export function sessionDependencies(db: Db): { session: number; needs: string }[] {
  return db.all("SELECT session, target AS needs FROM links WHERE alias GLOB ?", `${CONTINUES}*`);
}

export function deleteSessions(db: Db, sessions: readonly number[]): void {
  db.write(() => {
    const touched = nothingTouched();
    for (const session of sessions) {
      dropDerived(db, session, touched);
      db.run("DELETE FROM chunks WHERE file IN (SELECT id FROM files WHERE session = ?)", session);
      for (const table of ["files", "facts"]) db.run(`DELETE FROM ${table} WHERE session = ?`, session);
    }
    settle(db, touched);
    for (const session of sessions) db.run("DELETE FROM sessions WHERE id = ?", session);
    saveNeverList(db);
  });
  rewriteInventory(db, missingTranscripts(db));
}

/**
 * Removes every trace of deleted rows. FTS5 keeps their words until its segments merge, pages keep them until they
 * are rewritten, and the WAL until it is truncated. A store that was set aside keeps them too. Returns false while a
 * reader holds on to the WAL.
 */
export function scrub(db: Db): boolean {
  removeSalvagedStores();
  db.exec("INSERT INTO search (search) VALUES ('optimize'); VACUUM");
  return db.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy === 0;
}
