// The turns that touched a file, in any checkout of its repository and wherever that has been.

import fs from "node:fs";
import path from "node:path";
import { folderLeft, pathBelow, relocated } from "../model/project.js";
import type { Scope } from "../model/scope.js";
import type { RawTurn } from "../model/turn.js";
import { placeOf } from "../platform/checkouts.js";
import { realPath } from "../platform/files.js";
import type { Db } from "../store/db.js";
import type { IndexedPath, PathUse } from "../store/file-operations.js";
import { pathsNamedLike, usesOfPaths } from "../store/file-operations.js";
import { movedProjects } from "../store/projects.js";
import { turnByDoc } from "../store/queries.js";
import { groupBy } from "../util/lists.js";

export interface FileVisit {
  /** Not masked. */
  turn: RawTurn;
  /** How this turn spelled the file's path. */
  paths: string[];
}

/** One turn's use of a file, under one spelling of its path. */
export type FileUse = PathUse & { spelling: string };

/** Newest first. `file` is absolute and need not exist. The file decides the project, so the scope's is ignored. */
export function* fileHistory(db: Db, file: string, scope: Scope, { withReads = false } = {}): Generator<FileVisit> {
  for (const [doc, own] of groupBy(fileUses(db, file, scope, withReads), (use) => use.doc)) {
    const turn = turnByDoc(db, doc);
    if (turn) yield { turn, paths: own.map((use) => use.spelling) };
  }
}

/** The same, as the index has it. */
export function fileUses(db: Db, file: string, scope: Scope, withReads: boolean): FileUse[] {
  const wanted = positionOf(file);
  const moved = movedProjects(db);
  const isSame = ({ project, path: name }: IndexedPath): boolean => {
    const recorded = project ? pathBelow(project, name) : name;
    if (recorded === file || recorded === wanted) return true;
    // A session can change a file of another project, which may have moved since.
    const [now = recorded] = moved.flatMap((it) => {
      const left = folderLeft(it, recorded);
      return left && !fs.existsSync(left) ? relocated(recorded, left, it.folder) : [];
    });
    return positionOf(now) === wanted;
  };
  const paths = new Map(
    pathsNamedLike(db, file)
      .filter(isSame)
      .map((it) => [it.id, it]),
  );
  const spelling = ({ path: id, checkout }: PathUse): string => {
    const { project, path: name } = paths.get(id) as IndexedPath;
    return project && checkout ? pathBelow(checkout, name) : name;
  };
  const uses = usesOfPaths(db, [...paths.keys()], { ...scope, project: undefined }, withReads);
  return uses.map((use) => ({ ...use, spelling: spelling(use) }));
}

/** Where a file would be in its project's main checkout. */
export function positionOf(file: string): string {
  if (!path.isAbsolute(file)) return file;
  const { project, checkout } = placeOf(path.dirname(file));
  return relocated(path.join(realPath(path.dirname(file)), path.basename(file)), checkout, project);
}
