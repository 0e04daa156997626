// The archive's table of contents: one row for each generation of each file.
import type { Cursor, FileHeader } from "../derive/batch.js";
import type { Place } from "../system/project.js";
import type { Db, Value } from "./db.js";

/** What `stat` said when the file was last read. The same size and ctime mean that nothing changed. */
export interface Stamp {
  /** When it was made, as far as the file system tells. */
  born: number;
  mtime: number;
  ctime: number;
  inode: number;
}

/** A file as far as it is recorded. */
export type Tracked = FileHeader & Cursor & Stamp;

export interface StoredFile extends Tracked {
  id: number;
  session: number;
  /** 1 for the generation that is, or last was, at `path`. */
  current: number;
  title: string | null;
}

/** Who a file belongs to: enough to decide whether it may be recorded. */
export type Owner = Pick<FileHeader, "session_id" | "cwd" | "project">;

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

/** The checkouts that a session worked in, each with its project. */
export function placesOfSession(db: Db, session: number): Place[] {
  return db.all(
    "SELECT DISTINCT project, checkout FROM files WHERE session = ? AND project NOT NULL AND checkout NOT NULL",
    session,
  );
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

export type Stamps = Map<string, [path: string, size: number, ctime: number]>;

/** Current files' sizes and ctimes, by path. One JSON text crosses into JavaScript quicker than many rows. */
function stampsWhere(db: Db, condition: string, ...values: Value[]): Stamps {
  const json = db.value<string>(
    `SELECT json_group_array(json_array(path, size, ctime)) FROM files WHERE ${condition}`,
    ...values,
  );
  const stamps: Stamps = new Map();
  for (const stamp of JSON.parse(json ?? "[]")) stamps.set(stamp[0], stamp);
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

function valuesOf(session: number, file: Tracked): Value[] {
  const place = [
    session,
    file.harness,
    file.session_id,
    file.path,
    file.name,
    file.role,
    file.format,
    file.cwd,
    file.project,
    file.checkout,
  ];
  const cursor = [file.size, file.crc, file.seal, file.parsed, file.skipped, file.unknown, file.last_at, file.state];
  return [...place, file.born, file.mtime, file.ctime, file.inode, ...cursor];
}

const COLUMNS = `session, harness, session_id, path, name, role, format, cwd, project, checkout, born, mtime, ctime, inode,
  size, crc, seal, parsed, skipped, unknown, last_at, state`;
const SLOTS = COLUMNS.replace(/\w+/g, "?");

/** Adds a generation. A current one takes over from whatever was at its path, which stays in the archive. */
export function insertFile(db: Db, session: number, file: Tracked, current: boolean): number {
  if (current) retireFile(db, file.path);
  return db.insert(
    `INSERT INTO files (current, ${COLUMNS}) VALUES (?, ${SLOTS})`,
    Number(current),
    ...valuesOf(session, file),
  );
}

export function updateFile(db: Db, id: number, session: number, file: Tracked): void {
  db.run(`UPDATE files SET (${COLUMNS}) = (${SLOTS}) WHERE id = ?`, ...valuesOf(session, file), id);
}

export function setTitle(db: Db, id: number, title: string | null): void {
  db.run("UPDATE files SET title = ? WHERE id = ?", title, id);
}

/** Makes the next capture archive the file at `path` from its start. */
export function retireFile(db: Db, path: string): void {
  db.run("UPDATE files SET current = 0 WHERE path = ? AND current", path);
}

export function outsiderAt(db: Db, path: string): Owner | undefined {
  return db.get("SELECT session_id, cwd, project FROM outsiders WHERE path = ?", path);
}

export function addOutsider(db: Db, file: FileHeader): void {
  db.run("INSERT OR REPLACE INTO outsiders VALUES (?, ?, ?, ?)", file.path, file.session_id, file.cwd, file.project);
}
