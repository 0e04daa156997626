// Which turns really changed a file: those with a successful edit of it, in any checkout of its repository.
import path from "node:path";
import type { Db } from "../store/db.js";
import { placesOfSession } from "../store/files.js";
import { type Change, changesOfName, type Scope, turnByDoc } from "../store/queries.js";
import { realPath } from "../system/files.js";
import { placeOf } from "../system/project.js";
import { groupBy } from "../system/text.js";
import type { Turn } from "../turn.js";
import { maskedTurn } from "./safe.js";

export interface Blame {
  turn: Turn;
  /** How this turn spelled the file's path. */
  paths: string[];
}

/** Newest first. `file` is absolute and need not exist. The file decides the project, so the scope's is ignored. */
export function* blame(db: Db, file: string, scope: Scope): Generator<Blame> {
  const wanted = positionOf(file) ?? file;
  const verdicts = new Map<string, boolean>();
  const isSameOnDisk = (changed: string): boolean => {
    const verdict = verdicts.get(changed) ?? (changed === file || positionOf(changed) === wanted);
    verdicts.set(changed, verdict);
    return verdict;
  };
  // A worktree that has been removed no longer says whose it was, but the archive remembers.
  const isSameInRemovedWorktree = (change: Change): boolean =>
    placesOfSession(db, change.session).some(
      ({ project, checkout }) =>
        wanted.startsWith(project) && position(project, path.relative(checkout, change.path)) === wanted,
    );
  const changes = changesOfName(db, path.basename(file), { ...scope, project: undefined });
  for (const [doc, ofTurn] of groupBy(changes, (change) => change.doc)) {
    const paths = ofTurn.filter((it) => isSameOnDisk(it.path) || isSameInRemovedWorktree(it)).map((it) => it.path);
    const turn = paths.length > 0 && turnByDoc(db, doc);
    if (turn) yield { turn: maskedTurn(turn), paths };
  }
}

/** Where a file would be in its project's main checkout. */
function positionOf(file: string): string | undefined {
  if (!path.isAbsolute(file)) return file;
  const { project, checkout } = placeOf(path.dirname(file));
  return position(project, path.relative(checkout, path.join(realPath(path.dirname(file)), path.basename(file))));
}

function position(project: string, relative: string): string | undefined {
  return relative.startsWith("..") ? undefined : path.join(project, relative);
}
