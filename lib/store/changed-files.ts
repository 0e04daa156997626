// Which files were changed in a folder, or by the turns before some time.
import type { Scope } from "../model/scope.js";
import type { RawTurn } from "../model/turn.js";
import type { Db } from "./db.js";
import { turnsIn } from "./queries.js";

/** A file that a turn changed. `path` is relative to the turn's `checkout`, or absolute where that is null. */
export interface Change {
  doc: number;
  checkout: string | null;
  path: string;
}

const CHANGE = "doc, iif(paths.project_id, checkout, NULL) AS checkout, paths.path";
const CHANGES = "paths JOIN file_operations ON file_operations.path = paths.id AND changes JOIN turns USING (doc)";

/** The changes to files below a folder, which is given as it would be in the main checkout. Newest first. */
export function changesBelow(db: Db, folder: string, scope: Scope): Change[] {
  const [where, ...values] = turnsIn({ ...scope, project: undefined });
  const prefix = folder.replaceAll("\\", "/").replace(/\/?$/, "/");
  const below = `SELECT paths.id FROM paths LEFT JOIN projects ON projects.id = project_id
    WHERE instr(replace(coalesce(folder || '/', '') || path, '\\', '/'), ?) = 1`;
  const sql = `SELECT ${CHANGE} FROM ${CHANGES} WHERE paths.id IN (${below}) AND ${where} ORDER BY started_at DESC, doc DESC`;
  return db.all(sql, prefix, ...values);
}

/** The changes of the last `limit` turns in a scope. Newest first. */
export function latestChanges(db: Db, scope: Scope, limit: number): Change[] {
  const [where, ...values] = turnsIn(scope);
  const latest = `SELECT doc FROM turns WHERE ${where} ORDER BY started_at DESC LIMIT ?`;
  const sql = `SELECT ${CHANGE} FROM ${CHANGES} WHERE doc IN (${latest}) ORDER BY started_at DESC, doc DESC`;
  return db.all(sql, ...values, limit);
}

/** Of the last `limit` turns in a scope, those with a shell command that mentions a name. Newest first. */
export function latestTurnsRunning(db: Db, name: string, scope: Scope, limit: number): number[] {
  const [where, ...values] = turnsIn(scope);
  const latest = `SELECT doc FROM turns WHERE ${where} ORDER BY started_at DESC LIMIT ?`;
  const sql = `SELECT doc FROM turns WHERE doc IN (${latest}) AND instr(commands, ?) ORDER BY started_at DESC, doc DESC`;
  return db.column(sql, ...values, limit, JSON.stringify(name).slice(1, -1));
}

/** The last turn that began in a scope. */
export function lastTurnIn(
  db: Db,
  scope: Scope,
): Pick<RawTurn, "fingerprint" | "ended_at" | "prompt_only"> | undefined {
  const [where, ...values] = turnsIn(scope);
  const sql = `SELECT fingerprint, coalesce(ended_at, started_at) AS ended_at, prompt_only FROM turns WHERE ${where}
    ORDER BY started_at DESC LIMIT 1`;
  const row = db.get<{ fingerprint: string; ended_at: string | null; prompt_only: number }>(sql, ...values);
  return row && { ...row, prompt_only: row.prompt_only === 1 };
}
