// The index of which turns read or changed which files, by project and relative path.
import { BACKUP } from "../model/events.js";
import { relativeTo } from "../model/project.js";
import type { Scope } from "../model/scope.js";
import type { RawTurn } from "../model/turn.js";
import type { Db } from "./db.js";
import { turnsIn } from "./queries.js";

const NO_PROJECT = 0;

/** Where a turn ran. */
export interface TurnPlace {
  project_id: number | null;
  project: string | null;
  checkout: string | null;
}

/** A file that some turn read or changed. `path` is relative to `project`, or absolute where that is null. */
export interface IndexedPath {
  id: number;
  project: string | null;
  path: string;
}

function nameOf(file: string): string {
  return file.slice(Math.max(file.lastIndexOf("/"), file.lastIndexOf("\\")) + 1).toLowerCase();
}

function pathId(db: Db, file: string, { project_id, checkout }: TurnPlace): number {
  const relative = project_id && checkout ? relativeTo(checkout, file) : undefined;
  const key = relative ? [project_id, relative] : [NO_PROJECT, file];
  const known = db.value<number>("SELECT id FROM paths WHERE project_id = ? AND path = ?", ...key);
  return known ?? db.insert("INSERT INTO paths VALUES (NULL, ?, ?, ?)", ...key, nameOf(file));
}

export function indexFiles(db: Db, doc: number, turn: Pick<RawTurn, "files" | "files_read"> & TurnPlace): void {
  unindexFiles(db, doc);
  const changed = new Set(turn.files);
  for (const file of new Set([...changed, ...turn.files_read]))
    db.run(
      "INSERT OR IGNORE INTO file_operations VALUES (?, ?, ?)",
      pathId(db, file, turn),
      doc,
      Number(changed.has(file)),
    );
}

export function unindexFiles(db: Db, doc: number): void {
  db.run("DELETE FROM file_operations WHERE doc = ?", doc);
}

export function deleteUnusedPaths(db: Db): void {
  db.run("DELETE FROM file_operations WHERE doc NOT IN (SELECT doc FROM turns)");
  db.run("DELETE FROM paths WHERE id NOT IN (SELECT path FROM file_operations)");
}

const SELECT_PATHS =
  "SELECT paths.id, folder AS project, path FROM paths LEFT JOIN projects ON projects.id = project_id";

/** The paths, in any project, that end in the same name as `file`, in any letter case. */
export function pathsNamedLike(db: Db, file: string): IndexedPath[] {
  return db.all(`${SELECT_PATHS} WHERE name = ?`, nameOf(file));
}

export function allPaths(db: Db): IndexedPath[] {
  return db.all(SELECT_PATHS);
}

export interface PathUse extends Pick<RawTurn, "fingerprint" | "project" | "cwd" | "started_at" | "ended_at"> {
  path: number;
  doc: number;
  session: number;
  /** 0 where the turn only read the file. */
  changes: number;
  /** The root that the turn's own spelling of a relative path starts with. */
  checkout: string | null;
}

/** Each turn that changed one of `paths`, or with `withReads` only read it. Newest first. */
export function usesOfPaths(db: Db, paths: readonly number[], scope: Scope, withReads: boolean): PathUse[] {
  const [where, ...values] = turnsIn(scope);
  const sql = `SELECT path, doc, changes, checkout, session, fingerprint, project, cwd, started_at, ended_at
    FROM file_operations JOIN turns USING (doc)
    WHERE path IN (SELECT value FROM json_each(?)) AND (changes OR ?) AND ${where} ORDER BY started_at DESC, doc DESC`;
  return db.all(sql, JSON.stringify(paths), Number(withReads), ...values);
}

/** What `backupAlias` links in a session. */
export function backupsOfSession(db: Db, session: number): { at: string; path: string; name: string }[] {
  const sql = "SELECT alias, target FROM links WHERE session = ? AND alias >= ? AND alias < ?";
  return db.all<{ alias: string; target: string }>(sql, session, BACKUP, `${BACKUP}~`).map(({ alias, target }) => {
    const space = alias.indexOf(" ");
    return { at: alias.slice(BACKUP.length, space), path: alias.slice(space + 1), name: target };
  });
}

/** The turns that began in a period, in order: all of one session's, and the first `limit` of its project's. */
export function turnsAfter(db: Db, session: number, scope: Scope, limit: number): number[] {
  const [[where, ...values], [inPeriod, ...period]] = [turnsIn(scope), turnsIn({ ...scope, project: undefined })];
  const sql = `SELECT * FROM (SELECT doc, started_at FROM turns WHERE ${where} ORDER BY started_at LIMIT ?)
    UNION SELECT doc, started_at FROM turns WHERE session = ? AND ${inPeriod} ORDER BY started_at`;
  return db.column(sql, ...values, limit, session, ...period);
}

export type TurnCommands = Pick<RawTurn, "fingerprint" | "started_at" | "cwd" | "commands"> &
  Pick<TurnPlace, "checkout">;

/** The shell commands of a turn, without the long texts in its row. */
export function commandsOfTurn(db: Db, doc: number): TurnCommands {
  const sql = "SELECT fingerprint, started_at, cwd, checkout, commands FROM turns WHERE doc = ?";
  const row = db.get<Omit<TurnCommands, "commands"> & { commands: string }>(sql, doc);
  if (!row) throw new Error("A session has just been forgotten. Try again.");
  return { ...row, commands: JSON.parse(row.commands) };
}

export function firstTurnTime(db: Db): string {
  return db.value<string | null>("SELECT min(started_at) FROM turns") ?? new Date().toISOString();
}
