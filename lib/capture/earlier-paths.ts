// An exclusion names a path, and must hold when that folder has moved. This finds the paths that a folder has had.

import path from "node:path";
import type { NeverList } from "../home/never-record.js";
import { addToNeverList, movesIn, repositoriesIn } from "../home/never-record.js";
import type { Project } from "../model/project.js";
import { relocated } from "../model/project.js";
import { ignoringReadOnly, isWithin } from "../platform/files.js";
import { firstCommitOf, HOOK_GIT_MS, isSameCopy, markerOf } from "../platform/git.js";
import { distinct } from "../util/lists.js";

/** `folder` lies in the main checkout of `project`. `recorded` are the store's projects, if it can be read. */
export function earlierPaths(
  folder: string,
  project: string,
  never: NeverList,
  recorded: Project[],
  matters: (folder: string) => boolean,
): string[] {
  const marker = markerOf(project);
  const known = [
    ...repositoriesIn(never),
    ...recorded.flatMap((it) => [it.folder, ...it.former].map((at) => ({ ...it, folder: at }))),
  ].filter((it) => it.folder !== project && matters(it.folder));
  const gone = known.filter((it) => marker && it.first_commit && !markerOf(it.folder));
  const firstCommit =
    gone.length > 0 && (recorded.find((it) => it.marker === marker)?.first_commit || firstCommitOf(project));
  const paths = known
    .filter((it) => isSameCopy(it.marker, marker) || (gone.includes(it) && it.first_commit === firstCommit))
    .map((it) => path.join(it.folder, path.relative(project, folder)));
  // Latest first, so that a chain of moves is followed back to its start.
  for (const { from, to } of movesIn(never).reverse())
    paths.push(
      ...distinct([folder, ...paths])
        .filter((it) => isWithin(to, it))
        .map((it) => relocated(it, to, from)),
    );
  return paths;
}

/** Writes down what these repositories can be known by, unless it is known. */
export function rememberRepositories(never: NeverList, folders: string[]): void {
  const known = repositoriesIn(never);
  const lines = distinct(folders).flatMap((folder) => {
    const marker = markerOf(folder);
    if (!marker || known.some((it) => it.folder === folder && it.marker === marker)) return [];
    return JSON.stringify({ folder, marker, first_commit: firstCommitOf(folder, HOOK_GIT_MS) });
  });
  ignoringReadOnly(() => addToNeverList(never, "repository", lines));
}
