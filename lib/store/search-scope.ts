// The turns that a search ranks, and which of them it may return.
import type { Scope } from "../model/scope.js";
import type { Db } from "./db.js";
import { turnsIn } from "./queries.js";

/** Lists of equal length with an item for each document, oldest first. Objects would take longer to load. */
export interface DocLists {
  ids: number[];
  groups: number[];
  lengths: number[];
}

export function turnLists(db: Db): DocLists {
  const sql = `SELECT json_object(
      'ids', json_group_array(doc), 'groups', json_group_array(session), 'lengths', json_group_array(text_length))
    FROM (SELECT doc, session, text_length FROM turns ORDER BY started_at, doc)`;
  return JSON.parse(db.value<string>(sql) as string);
}

function docsFrom(db: Db, clauses: string, ...values: (string | number | null | Uint8Array)[]): number[] {
  return JSON.parse(db.value<string>(`SELECT json_group_array(doc) FROM ${clauses}`, ...values) as string);
}

export function docsIn(db: Db, scope: Scope): number[] {
  const [where, ...values] = turnsIn(scope);
  return docsFrom(db, `turns WHERE ${where}`, ...values);
}

export function docsOfSession(db: Db, session: number): number[] {
  return docsFrom(db, "turns WHERE session = ?", session);
}

export function docsOnBranch(db: Db, branch: string): number[] {
  return docsFrom(db, "turns WHERE branch = ?", branch);
}

/** The turns that read or changed one of `paths`, as the file index spells them, or a file below one. */
export function docsTouching(db: Db, paths: readonly string[]): number[] {
  const clauses = `file_operations WHERE path IN (SELECT paths.id FROM paths, json_each(?)
    WHERE value IN (paths.path, '') OR instr(paths.path, value || '/') = 1)`;
  return docsFrom(db, clauses, JSON.stringify(paths));
}

/** The turns that read or changed a file whose path ends in these folders and name. */
export function docsTouchingAnyNamed(db: Db, ending: string): number[] {
  const clauses = "file_operations WHERE path IN (SELECT id FROM paths WHERE substr('/' || path, -length(?)) = ?)";
  return docsFrom(db, clauses, `/${ending}`, `/${ending}`);
}

/** When each turn began, by its `doc`. */
export function startTimes(db: Db): Record<number, string | null> {
  return JSON.parse(db.value<string>("SELECT json_group_object(doc, started_at) FROM turns") as string);
}

export interface OpenTurn {
  doc: number;
  fingerprint: string;
  session: number;
}

/** The last turn of each session that has been active since a time, where no end of that turn is recorded. */
export function openLastTurns(db: Db, since: string): OpenTurn[] {
  return db.all(
    `SELECT doc, fingerprint, session FROM turns WHERE status = 'open' AND doc IN (
       SELECT (SELECT doc FROM turns WHERE session = sessions.id ORDER BY started_at DESC, doc DESC)
       FROM sessions WHERE ended_at >= ?)`,
    since,
  );
}
