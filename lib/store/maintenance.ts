// Whole-store operations: syncing, checking, copying and purging.

import { SAME_TEXT_MS } from "../derive/placement.js";
import { inHome } from "../home/places.js";
import { CONTINUES, COPIED_FROM } from "../model/events.js";
import { readText } from "../platform/files.js";
import { shiftedTime } from "../util/time.js";
import type { Db } from "./db.js";
import { deleteUnusedPaths } from "./file-operations.js";
import { deleteUnusedProjects } from "./projects.js";
import type { SessionRow } from "./queries.js";
import { unindexStrays } from "./search-index.js";
import { removeSalvagedStores } from "./set-aside.js";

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

/** Drops a session's drafts and links. Returns the turns that are then to be derived again. */
export function dropDrafts(db: Db, session: number): string[] {
  const sql =
    "SELECT turn FROM drafts WHERE session = ? AND turn NOT NULL UNION SELECT fingerprint FROM turns WHERE session = ?";
  const turns = db.column<string>(sql, session, session);
  for (const table of ["drafts", "links", "endings"]) db.run(`DELETE FROM ${table} WHERE session = ?`, session);
  db.run(
    "INSERT INTO endings SELECT session, key, NULL FROM observations WHERE session = ? AND kind = 'outcome'",
    session,
  );
  db.run("UPDATE files SET title = NULL WHERE session = ?", session);
  return turns;
}

/** Removes index entries that no turn stands behind. */
export function dropStrays(db: Db): void {
  unindexStrays(db);
  db.run("DELETE FROM commits WHERE doc NOT IN (SELECT doc FROM turns)");
  deleteUnusedPaths(db);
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
    `SELECT drafts.session FROM turns JOIN drafts ON drafts.turn = fingerprint WHERE turns.session = ?
     UNION SELECT session FROM links WHERE alias = ? || (SELECT session_id FROM sessions WHERE id = ?)`,
    ...[session, COPIED_FROM, session],
  );
}

/** Pairs of a session and the id of another, whose files it cannot be resumed without. */
export function sessionDependencies(db: Db): { session: number; needs: string }[] {
  return db.all("SELECT session, target AS needs FROM links WHERE alias GLOB ?", `${CONTINUES}*`);
}

/** Deletes a session's bytes and observations, and the history's copies of its prompts that name no session. */
export function deleteArchiveOf(db: Db, { id, started_at, ended_at }: SessionRow): void {
  db.run("DELETE FROM chunks WHERE file IN (SELECT id FROM files WHERE session = ?)", id);
  for (const table of ["files", "observations"]) db.run(`DELETE FROM ${table} WHERE session = ?`, id);
  if (!started_at || !ended_at) return;
  db.run(
    "DELETE FROM observations WHERE kind = 'prompt' AND at BETWEEN ? AND ? AND key NOT IN (SELECT fingerprint FROM turns)",
    ...[shiftedTime(started_at, -SAME_TEXT_MS), shiftedTime(ended_at, SAME_TEXT_MS)],
  );
}

/** For sessions that have no turns and no archive any more. */
export function deleteSessionRows(db: Db, sessions: readonly SessionRow[]): void {
  for (const { id } of sessions) db.run("DELETE FROM sessions WHERE id = ?", id);
  unindexStrays(db);
  deleteUnusedPaths(db);
  deleteUnusedProjects(db);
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
