// Which turns really changed a file: those with a successful edit of it, in any checkout of its repository.
import path from "node:path";
import type { Db } from "../store/db.js";
import { filesOfSession } from "../store/files.js";
import { type Scope, turnsChangingName } from "../store/queries.js";
import { realPath } from "../system/files.js";
import { placeOf } from "../system/project.js";
import type { Turn } from "../turn.js";
import { maskedTurn } from "./safe.js";

export interface Blame {
  turn: Turn;
  /** How this turn spelled the file's path. */
  paths: string[];
}

/** Newest first. `file` is absolute and need not exist. The file decides the project, so the scope's is ignored. */
export function blame(db: Db, file: string, scope: Scope): Blame[] {
  const wanted = positionOf(file) ?? file;
  const verdicts = new Map<string, boolean>();
  const isSameOnDisk = (changed: string): boolean => {
    const verdict = verdicts.get(changed) ?? (changed === file || positionOf(changed) === wanted);
    verdicts.set(changed, verdict);
    return verdict;
  };
  // A worktree that has been removed no longer says whose it was, but the archive remembers.
  const isSameInRemovedWorktree = (changed: string, turn: Turn): boolean =>
    filesOfSession(db, turn.harness, turn.session_id).some(
      ({ project, checkout }) => project && checkout && position(project, path.relative(checkout, changed)) === wanted,
    );
  const name = path.basename(file);
  return turnsChangingName(db, file, { ...scope, project: undefined }).flatMap((turn) => {
    const paths = turn.files.filter(
      (it) => it.endsWith(name) && (isSameOnDisk(it) || isSameInRemovedWorktree(it, turn)),
    );
    return paths.length > 0 ? [{ turn: maskedTurn(turn), paths }] : [];
  });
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
