// Sums over the store, for `stats` and `doctor`.

import type { Scope } from "../model/scope.js";
import type { Tally, Usage } from "../model/turn.js";
import { HOLE_CODEC } from "./chunk.js";
import type { Db } from "./db.js";
import { type SessionRow, turnsIn } from "./queries.js";

const TOKEN_FIELDS = ["input", "output", "cache_read", "cache_write"];
const sumsOf = (column: string): string =>
  TOKEN_FIELDS.map((field) => `sum(${column} ->> '${field}') AS ${field}`).join(", ");

export function usageByModel(db: Db, scope: Scope): (Usage & { model: string })[] {
  const [where, ...values] = turnsIn(scope);
  return db.all(
    `SELECT key AS model, ${sumsOf("value")} FROM turns, json_each(usage_by_model) WHERE ${where} GROUP BY key ORDER BY output DESC`,
    ...values,
  );
}

/** By local calendar day, oldest first. */
export function usageByDay(db: Db, scope: Scope): (Usage & { day: string; turns: number })[] {
  const [where, ...values] = turnsIn(scope);
  const sql = `SELECT date(started_at, 'localtime') AS day, count(*) AS turns, ${sumsOf("usage")} FROM turns
    WHERE started_at NOT NULL AND ${where} GROUP BY day ORDER BY day`;
  return db.all(sql, ...values);
}

export function mostFrequent(db: Db, list: "tools" | "files", scope: Scope, limit: number): Tally[] {
  const [where, ...values] = turnsIn(scope);
  const sql = `SELECT value AS name, count(*) AS count FROM turns, json_each(${list}) WHERE ${where} GROUP BY value ORDER BY count DESC, name LIMIT ?`;
  return db.all(sql, ...values, limit);
}

export function archivedBytes(db: Db, sessions: readonly number[]): number {
  return (
    db.value<number>(
      "SELECT total(size) FROM files WHERE session IN (SELECT value FROM json_each(?))",
      JSON.stringify(sessions),
    ) ?? 0
  );
}

/** The paths of each session's transcripts. */
export function transcriptPaths(db: Db): { session: number; path: string }[] {
  return db.all("SELECT session, path FROM files WHERE current AND role = 'main'");
}

/** Sessions that have a hole, or a turn that was kept when its bytes were lost. */
export function sessionsWithDamage(db: Db): SessionRow[] {
  return db.all(
    `SELECT * FROM sessions WHERE id IN (SELECT session FROM observations WHERE kind = 'turn')
       OR id IN (SELECT session FROM files WHERE id IN (SELECT file FROM chunks WHERE codec = ?)) ORDER BY id`,
    HOLE_CODEC,
  );
}
