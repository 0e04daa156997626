// The archive's table of contents: one row for each generation of each file.

import type { FileHeader, Owner, TrackedFile } from "../model/file.js";
import type { Project } from "../model/project.js";
import { folderLeft } from "../model/project.js";
import type { Db, Value } from "./db.js";
import type { TurnPlace } from "./file-operations.js";
import { projectFor } from "./projects.js";

export interface StoredFile extends TrackedFile {
  id: number;
  session: number;
  /** 1 for the generation that is, or last was, at `path`. */
  current: number;
  title: string | null;
  project_id: number | null;
}

const SELECT = "SELECT * FROM files";
const OF_SESSION = "session = (SELECT id FROM sessions WHERE session_id = ? AND harness = ?)";

export function fileAt(db: Db, path: string): StoredFile | undefined {
  return db.get(`${SELECT} WHERE path = ? AND current`, path);
}

export function fileById(db: Db, id: number): StoredFile | undefined {
  return db.get(`${SELECT} WHERE id = ?`, id);
}

/** Oldest generation first. */
export function filesOfSession(db: Db, harness: string, sessionId: string): StoredFile[] {
  return db.all(`${SELECT} WHERE ${OF_SESSION} ORDER BY id`, sessionId, harness);
}

/** Each session's folders, with the projects that they belonged to when they were recorded. */
export function recordedOwners(db: Db): { session_id: string; cwd: string; project: string }[] {
  return db.all("SELECT DISTINCT session_id, cwd, project FROM files WHERE cwd NOT NULL AND project NOT NULL");
}

/** The paths that a session's files were last seen at. */
export function pathsOfSession(db: Db, harness: string, sessionId: string): string[] {
  return db.column(`SELECT path FROM files WHERE current AND ${OF_SESSION} ORDER BY id`, sessionId, harness);
}

export function allFiles(db: Db): StoredFile[] {
  return db.all(`${SELECT} ORDER BY id`);
}

/** What tells whether a recorded file has changed, by its path. */
export type Stamps = Map<string, { size: number; ctime: number }>;

/** One JSON text crosses into JavaScript quicker than many rows. */
function stampsWhere(db: Db, condition: string, ...values: Value[]): Stamps {
  const sql = `SELECT json_group_array(json_array(path, size, ctime)) FROM files WHERE ${condition}`;
  const stamps: Stamps = new Map();
  for (const [path, size, ctime] of JSON.parse(db.value<string>(sql, ...values) ?? "[]"))
    stamps.set(path, { size, ctime });
  return stamps;
}

export function currentStamps(db: Db): Stamps {
  return stampsWhere(db, "current");
}

export function stampsOfProject(db: Db, project: string): Stamps {
  return stampsWhere(db, "current AND (project = ? OR project IS NULL)", project);
}

export function pathsOfOtherProjects(db: Db, project: string): Set<string> {
  return new Set(
    JSON.parse(
      db.value<string>("SELECT json_group_array(path) FROM files WHERE current AND project != ?", project) ?? "[]",
    ),
  );
}

export function stampsOfSession(db: Db, harness: string, sessionId: string): Stamps {
  return stampsWhere(db, `current AND ${OF_SESSION}`, sessionId, harness);
}

const COLUMNS =
  `harness session_id path name role format cwd project checkout born mtime ctime inode size crc tail_crc parsed
  skipped unknown last_at state journalled`.split(/\s+/) as (keyof TrackedFile)[];
const [NAMES, SLOTS] = [`session, project_id, ${COLUMNS}`, `?, ?, ${COLUMNS.map(() => "?")}`];

/** A file's row. A project that has moved since the session ran gives the file its new folder. */
function valuesOf(
  session: number,
  file: TrackedFile,
  project: Pick<Project, "id" | "folder" | "former"> | undefined,
): Value[] {
  const left = project && file.checkout ? folderLeft(project, file.checkout) : undefined;
  // Once a repository's folder is gone, the folder that a session started in passes for the root of its checkout.
  const checkout = left && file.checkout === file.project ? left : file.checkout;
  const row = { ...file, project: project?.folder ?? null, checkout };
  return [session, project?.id ?? null, ...COLUMNS.map((column) => row[column])];
}

/** Adds a generation. A current one takes over from whatever was at its path, which stays in the archive. */
export function insertFile(db: Db, session: number, file: TrackedFile, current: boolean, project?: Project): number {
  if (current) retireFile(db, file.path);
  const values = valuesOf(session, file, project ?? (file.project ? projectFor(db, file.project) : undefined));
  return db.insert(`INSERT INTO files (current, ${NAMES}) VALUES (?, ${SLOTS})`, Number(current), ...values);
}

/** The file stays in its project's row, unless it now names another folder. */
export function updateFile(db: Db, id: number, session: number, file: TrackedFile): void {
  const own = db.value<number>("SELECT project_id FROM files WHERE id = ? AND project = ?", id, file.project);
  const project = !file.project
    ? undefined
    : own
      ? { id: own, folder: file.project, former: [] }
      : projectFor(db, file.project);
  db.run(`UPDATE files SET (${NAMES}) = (${SLOTS}) WHERE id = ?`, ...valuesOf(session, file, project), id);
}

/** Where a file's session ran. */
export function placeOfFile(db: Db, id: number): TurnPlace | undefined {
  return db.get("SELECT project_id, project, checkout FROM files WHERE id = ?", id);
}

/** The snapshots of a transcript before its current one, newest first. */
export function earlierSnapshots(db: Db, { session, path }: StoredFile): StoredFile[] {
  return db.all(
    `${SELECT} WHERE session = ? AND path = ? AND format = 'snapshot' AND NOT current ORDER BY id DESC`,
    session,
    path,
  );
}

/** Archived files that name no folder, and so are in no project. */
export function filesOfUnknownFolder(db: Db): StoredFile[] {
  return db.all(`${SELECT} WHERE session IN (SELECT id FROM sessions WHERE project IS NULL) AND cwd IS NULL`);
}

export function setTitle(db: Db, id: number, title: string | null): void {
  db.run("UPDATE files SET title = ? WHERE id = ?", title, id);
}

/** Makes the next capture archive the file at `path` from its start. */
export function retireFile(db: Db, path: string): void {
  db.run("UPDATE files SET current = 0 WHERE path = ? AND current", path);
}

export function skippedFileAt(db: Db, path: string): Owner | undefined {
  return db.get("SELECT session_id, cwd, project FROM skipped_files WHERE path = ?", path);
}

export function addSkippedFile(db: Db, file: FileHeader): void {
  db.run(
    "INSERT OR REPLACE INTO skipped_files VALUES (?, ?, ?, ?)",
    file.path,
    file.session_id,
    file.cwd,
    file.project,
  );
}
