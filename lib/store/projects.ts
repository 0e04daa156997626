// The projects' rows.

import fs from "node:fs";
import { folderLeft, type Project } from "../model/project.js";
import { markerOf } from "../platform/git.js";
import { asList, asText, parseJson } from "../util/json.js";
import { distinct } from "../util/lists.js";
import type { Db, Value } from "./db.js";
import { refreshSession } from "./turns.js";

export type ProjectRow = Omit<Project, "former"> & { former: string };

/** A damaged list of former folders reads as empty. */
export function projectIn({ id, folder, former, marker, first_commit }: ProjectRow): Project {
  return { id, folder, former: asList(parseJson(former)).map(asText), marker, first_commit };
}

/** Oldest first. */
function projectsWhere(db: Db, condition: string, ...values: Value[]): Project[] {
  return db.all<ProjectRow>(`SELECT * FROM projects WHERE ${condition} ORDER BY id`, ...values).map(projectIn);
}

export function allProjects(db: Db): Project[] {
  return projectsWhere(db, "true");
}

export function projectsAt(db: Db, folder: string): Project[] {
  return projectsWhere(db, "folder = ?", folder);
}

export function movedProjects(db: Db): Project[] {
  return projectsWhere(db, "former != '[]'");
}

/** The projects in other folders that are the same copy of a repository, or a clone of it. */
export function projectsLike(db: Db, { folder, marker, first_commit }: Project): Project[] {
  return projectsWhere(db, "folder != ? AND (marker = ? OR first_commit = ?)", folder, marker, first_commit || null);
}

function projectsThatLeft(db: Db, folder: string): Project[] {
  return movedProjects(db).filter((project) => folderLeft(project, folder));
}

/** The first project that is or was in a folder. */
export function earliestProjectOf(db: Db, folder: string): Project | undefined {
  return [...projectsAt(db, folder), ...projectsThatLeft(db, folder)].sort((a, b) => a.id - b.id)[0];
}

/** The project that new work in `folder` belongs to. Another repository in the same folder is another project. */
export function projectFor(db: Db, folder: string): Project {
  const [marker, here] = [markerOf(folder), projectsAt(db, folder)];
  const fresh = { folder, former: [], marker, first_commit: null };
  if (!marker) {
    const known = here.at(-1) ?? (fs.existsSync(folder) ? undefined : projectsThatLeft(db, folder).at(-1));
    return known ?? insertProject(db, fresh);
  }
  const own = here.find((it) => it.marker === marker);
  const unmarked = here.findLast((it) => !it.marker);
  return own ?? (unmarked ? updateProject(db, { ...unmarked, marker }) : insertProject(db, fresh));
}

/** The row for another store's project, which is added unless it is known. */
export function importedProject(db: Db, other: Project): Project {
  if (!other.marker && other.former.length === 0) return projectFor(db, other.folder);
  const isSame = (own: Project): boolean =>
    other.marker
      ? own.marker === other.marker
      : [own.folder, ...own.former].includes(other.folder) && own.former.length > 0;
  const known = allProjects(db).find(isSame);
  if (!known) return insertProject(db, other);
  return known.first_commit || !other.first_commit
    ? known
    : updateProject(db, { ...known, first_commit: other.first_commit });
}

function insertProject(db: Db, project: Omit<Project, "id">): Project {
  const { folder, former, marker, first_commit } = project;
  const sql = "INSERT INTO projects VALUES (NULL, ?, ?, ?, ?)";
  return { ...project, id: db.insert(sql, folder, JSON.stringify(former), marker, first_commit) };
}

export function updateProject(db: Db, project: Project): Project {
  const { id, folder, former, marker, first_commit } = project;
  const sql = "UPDATE projects SET (folder, former, marker, first_commit) = (?, ?, ?, ?) WHERE id = ?";
  db.run(sql, folder, JSON.stringify(former), marker, first_commit, id);
  return project;
}

/** Gives a project a new folder, in its row and wherever that is repeated. Returns how many turns it has. */
export function moveProject(db: Db, project: Project, folder: string): number {
  const former = distinct([...project.former, project.folder]).filter((it) => it !== folder);
  updateProject(db, { ...project, folder, former });
  db.run("DELETE FROM skipped_files WHERE project = ?", project.folder);
  db.run("UPDATE files SET project = ? WHERE project_id = ?", folder, project.id);
  const turns = db.run("UPDATE turns SET project = ? WHERE project_id = ?", folder, project.id);
  for (const session of db.column<number>("SELECT id FROM sessions WHERE project = ?", project.folder))
    refreshSession(db, session);
  return turns;
}

export function deleteUnusedProjects(db: Db): void {
  db.run(`DELETE FROM projects WHERE id NOT IN (
    SELECT project_id FROM files WHERE project_id NOT NULL UNION SELECT project_id FROM turns WHERE project_id NOT NULL)`);
}
