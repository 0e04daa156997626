// The turns that changed a file, or any file in a folder: those with a successful edit of it.

import fs from "node:fs";
import { relocated } from "../../model/project.js";
import type { Scope } from "../../model/scope.js";
import { placeOf } from "../../platform/checkouts.js";
import { realPath } from "../../platform/files.js";
import type { Recordings, ShownTurn } from "../../read/recordings.js";
import { changesBelow } from "../../store/changed-files.js";
import type { Db } from "../../store/db.js";
import { type FileVisit, fileHistory } from "../history.js";
import { visitsOf } from "./edits.js";
import { isFolder } from "./target.js";

export interface BlameOptions {
  diff?: boolean;
  /** How many turns to pass over. */
  offset?: number;
}

/** For a folder, `changed` lists the files in it that the turn changed. */
export type BlamedTurn = ShownTurn & { changed?: string[] };

/** Newest first. `target` need not exist any more. */
export async function* blame(
  recordings: Recordings,
  target: string,
  scope: Scope,
  { diff, offset = 0 }: BlameOptions,
): AsyncGenerator<BlamedTurn> {
  let index = 0;
  for (const { turn, paths, isBelow } of visitsTo(recordings.db, target, scope)) {
    if (index++ < offset) continue;
    const edits = diff && (await recordings.edits(turn.fingerprint, (path) => paths.includes(path)));
    const changed = isBelow && recordings.hide(paths.map(recordings.locator(turn)));
    yield { ...recordings.present(turn), ...(changed ? { changed } : {}), ...(edits ? { edits } : {}) };
  }
}

/** What is gone from the disk may have been either a file or a folder. */
function* visitsTo(db: Db, target: string, scope: Scope): Generator<FileVisit & { isBelow?: true }> {
  if (!isFolder(target)) {
    yield* fileHistory(db, target, scope);
    if (fs.existsSync(target)) return;
  }
  const { project, checkout } = placeOf(target);
  const changes = changesBelow(db, relocated(realPath(target), checkout, project), scope);
  for (const visit of visitsOf(db, changes)) yield { ...visit, isBelow: true };
}
