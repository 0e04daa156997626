// Reading turns and sessions.

import { commandAlias } from "../model/events.js";
import type { Scope } from "../model/scope.js";
import type { RawTurn, Status } from "../model/turn.js";
import type { Db, Value } from "./db.js";

export interface SessionRow {
  id: number;
  session_id: string;
  harness: string;
  project: string | null;
  started_at: string | null;
  ended_at: string | null;
  turns: number;
}

/** A condition on `turns`: the request only asks for a rescue. An index is made on these very words. */
export const IS_RESCUE = "(request = '/rescue' OR request GLOB '/rescue *')";

const TURN_COLUMNS = `fingerprint, harness, session_id, project, cwd, branch, model, started_at, ended_at, request, followups,
  response, summary, tools, files, files_read, commands, commits, pull_requests, status, usage, prompt_only`;
const JSON_COLUMNS = ["followups", "tools", "files", "files_read", "commands", "commits", "pull_requests", "usage"];

function turnsWhere(db: Db, clauses: string, ...values: Value[]): RawTurn[] {
  return db.all<Record<string, unknown>>(`SELECT ${TURN_COLUMNS} FROM turns ${clauses}`, ...values).map((row) => {
    for (const column of JSON_COLUMNS) row[column] = JSON.parse(row[column] as string);
    return { ...row, prompt_only: row.prompt_only === 1 } as RawTurn;
  });
}

type Condition = [sql: string, ...values: Value[]];

function conjunction(tests: [sql: string, value: Value | undefined][]): Condition {
  const used = tests.filter((test): test is [string, Value] => test[1] !== undefined);
  return [used.map(([sql]) => sql).join(" AND ") || "true", ...used.map(([, value]) => value)];
}

/** A scope as a condition on `turns`. */
export function turnsIn({ project, harness, since, until }: Scope): Condition {
  return conjunction([
    ["turns.project = ?", project],
    ["turns.harness = ?", harness],
    ["turns.started_at >= ?", since],
    ["turns.started_at < ?", until],
  ]);
}

/** Oldest first. */
export function latestTurns(db: Db, scope: Scope, limit: number): RawTurn[] {
  const [where, ...values] = turnsIn(scope);
  return turnsWhere(db, `WHERE ${where} ORDER BY started_at DESC, doc DESC LIMIT ?`, ...values, limit).reverse();
}

/** The turns that ran at some time in a scope's period, oldest first. */
export function turnsDuring(db: Db, scope: Scope): RawTurn[] {
  const [where, ...values] = turnsIn({ ...scope, since: undefined });
  const since = scope.since ?? "";
  const clauses = `WHERE session IN (SELECT id FROM sessions WHERE ended_at >= ?) AND ended_at >= ? AND ${where} ORDER BY started_at, doc`;
  return turnsWhere(db, clauses, since, since, ...values);
}

export function turnsOfSession(db: Db, session: number, offset = 0, limit = -1): RawTurn[] {
  return turnsWhere(db, "WHERE session = ? ORDER BY started_at, doc LIMIT ? OFFSET ?", session, limit, offset);
}

export function turnByFingerprint(db: Db, fingerprint: string): RawTurn | undefined {
  return turnsWhere(db, "WHERE fingerprint = ?", fingerprint)[0];
}

export function turnByDoc(db: Db, doc: number): RawTurn | undefined {
  return turnsWhere(db, "WHERE doc = ?", doc)[0];
}

export function fingerprintsOfSession(db: Db, session: number): string[] {
  return db.column("SELECT fingerprint FROM turns WHERE session = ? ORDER BY started_at, doc", session);
}

/** The folder of each of a session's turns, oldest first. */
export function foldersOfTurns(db: Db, session: number): (string | null)[] {
  return db.column("SELECT cwd FROM turns WHERE session = ? ORDER BY started_at, doc", session);
}

/** What was asked in a project's turns that began in a period and come from a transcript. */
export function requestsBetween(
  db: Db,
  project: string | null,
  since: string,
  until: string,
): Pick<RawTurn, "started_at" | "request" | "followups">[] {
  const sql =
    "SELECT started_at, request, followups FROM turns WHERE started_at BETWEEN ? AND ? AND project IS ? AND NOT prompt_only";
  return db
    .all<{ started_at: string; request: string; followups: string }>(sql, since, until, project)
    .map((row) => ({ ...row, followups: JSON.parse(row.followups) }));
}

export function whereTurnRan(db: Db, fingerprint: string): Pick<RawTurn, "project" | "cwd"> {
  return db.get("SELECT project, cwd FROM turns WHERE fingerprint = ?", fingerprint) ?? { project: null, cwd: null };
}

export type Counts = Record<"turns" | "projects" | "sessions", number>;

export function countTurns(db: Db, scope: Scope): Counts {
  const [where, ...values] = turnsIn(scope);
  const sql = `SELECT count(*) AS turns, count(DISTINCT project) AS projects, count(DISTINCT session) AS sessions
    FROM turns WHERE ${where}`;
  return db.get(sql, ...values) ?? { turns: 0, projects: 0, sessions: 0 };
}

/** Newest first, those without turns included. A session is in a period if it overlaps it. */
export function sessionsIn(db: Db, { project, harness, since, until }: Scope): SessionRow[] {
  const [where, ...values] = conjunction([
    ["harness = ?", harness],
    ["ended_at >= ?", since],
    ["started_at < ?", until],
  ]);
  // Two files of one name in different projects are one session, which is then in both.
  const inProject = "AND (project = ? OR id IN (SELECT session FROM turns WHERE project = ?))";
  const sql = `SELECT * FROM sessions WHERE ${where} ${project ? inProject : ""} ORDER BY ended_at DESC, id DESC`;
  return db.all(sql, ...values, ...(project ? [project, project] : []));
}

export function sessionById(db: Db, id: number): SessionRow | undefined {
  return db.get("SELECT * FROM sessions WHERE id = ?", id);
}

export function sessionNamed(db: Db, harness: string, sessionId: string): SessionRow | undefined {
  return db.get("SELECT * FROM sessions WHERE session_id = ? AND harness = ?", sessionId, harness);
}

const PAST_EVERY_CHARACTER = "\u{10ffff}";

export function sessionsStartingWith(db: Db, prefix: string): SessionRow[] {
  const sql = `SELECT * FROM sessions WHERE session_id >= ? AND session_id < ?
    AND (turns > 0 OR EXISTS (SELECT 1 FROM files WHERE session = sessions.id))`;
  return db.all(sql, prefix, prefix + PAST_EVERY_CHARACTER);
}

export function fingerprintsStartingWith(db: Db, prefix: string): string[] {
  return db.column(
    "SELECT fingerprint FROM turns WHERE fingerprint >= ? AND fingerprint < ?",
    prefix,
    prefix + PAST_EVERY_CHARACTER,
  );
}

/** The session ids on either side of one, which decide how long its shortest unique prefix is. */
export function neighbouringSessionIds(db: Db, sessionId: string): string[] {
  const sql = `SELECT max(session_id) FROM sessions WHERE session_id < ? UNION ALL SELECT min(session_id) FROM sessions WHERE session_id > ?`;
  return db.column<string | null>(sql, sessionId, sessionId).flatMap((id) => id ?? []);
}

export interface SessionDetails {
  /** The name that the harness or the person gave it. */
  name: string | null;
  /** Its first request other than a rescue, else its first response. */
  opening: string | null;
  branch: string | null;
  /** Of its transcripts. */
  paths: string[];
}

export function detailsOfSession(db: Db, session: number): SessionDetails {
  const row = db.get<Omit<SessionDetails, "paths"> & { paths: string }>(
    `SELECT coalesce(
       (SELECT data ->> '$' FROM observations WHERE session = s AND kind = 'title'),
       (SELECT title FROM files WHERE session = s AND title NOT NULL ORDER BY id DESC)) AS name,
     coalesce(
       (SELECT request FROM turns WHERE session = s AND request != '' AND NOT ${IS_RESCUE} ORDER BY started_at, doc),
       (SELECT response FROM turns WHERE session = s AND response != '' ORDER BY started_at, doc)) AS opening,
     (SELECT branch FROM turns WHERE session = s ORDER BY started_at DESC, doc DESC) AS branch,
     (SELECT json_group_array(path) FROM files WHERE session = s AND current AND role = 'main') AS paths
     FROM (SELECT ? AS s)`,
    session,
  );
  return { name: null, opening: null, branch: null, ...row, paths: JSON.parse(row?.paths ?? "[]") };
}

/** The turn that a turn's request answers: the one before it in its session, or before those that it rewound. */
export function turnBefore(db: Db, fingerprint: string): RawTurn | undefined {
  const sql = `SELECT earlier.doc FROM turns AS own JOIN turns AS earlier ON earlier.session = own.session
    WHERE own.fingerprint = ? AND earlier.started_at < coalesce(
      (SELECT min(started_at) FROM turns WHERE session = own.session AND follows = own.follows), own.started_at)
    ORDER BY earlier.started_at DESC, earlier.doc DESC LIMIT 1`;
  return turnByDoc(db, db.value<number>(sql, fingerprint) ?? 0);
}

export function lastStatusOf(db: Db, session: number): Status | undefined {
  return db.value("SELECT status FROM turns WHERE session = ? ORDER BY started_at DESC, doc DESC", session);
}

/** What the person typed in a session that begins like `command`, and whether the model invoked it as a skill. */
export function commandTraces(db: Db, session: number, command: string): { typed: string[]; invoked: boolean } {
  const typed = db.column<string>(
    `SELECT substr(request, 1, ?) FROM turns WHERE session = ?
     UNION SELECT substr(value, 1, ?) FROM turns, json_each(followups) WHERE session = ?`,
    ...[command.length + 3, session, command.length + 3, session],
  );
  return {
    typed,
    invoked:
      db.get("SELECT 1 FROM links WHERE session = ? AND alias = ?", session, commandAlias(command)) !== undefined,
  };
}

/** Changes whenever this connection or another commits. */
export function storeVersion(db: Db): string {
  return `${db.value("PRAGMA data_version")} ${db.writes}`;
}

export function projectsRecorded(db: Db): string[] {
  return db.column("SELECT DISTINCT project FROM sessions WHERE project NOT NULL AND turns > 0");
}

/** The files that some turns changed, the latest first, each with where its turn ran. */
export function filesChangedBy(
  db: Db,
  fingerprints: readonly string[],
): (Pick<RawTurn, "project" | "cwd"> & { path: string })[] {
  return db.all(
    `SELECT file.value AS path, project, cwd FROM json_each(?) AS wanted JOIN turns ON fingerprint = wanted.value, json_each(turns.files) AS file
     GROUP BY file.value ORDER BY max(wanted.key * 1000000 + file.key) DESC`,
    JSON.stringify(fingerprints),
  );
}
