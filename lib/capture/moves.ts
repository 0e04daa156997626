// History follows its project: by itself for a repository, and for a plain folder when a person says where it went.

import fs from "node:fs";
import { readInstalls, writeInstalls } from "../home/installs.js";
import { addToNeverList } from "../home/never-record.js";
import type { Project } from "../model/project.js";
import { relativeTo, relocated } from "../model/project.js";
import { placeOf } from "../platform/checkouts.js";
import { realPath } from "../platform/files.js";
import { firstCommitOf, HOOK_GIT_MS, isSameCopy, markerOf } from "../platform/git.js";
import type { Db } from "../store/db.js";
import { allProjects, moveProject, projectFor, projectsAt, projectsLike, updateProject } from "../store/projects.js";
import { UsageError } from "../util/errors.js";
import { distinct } from "../util/lists.js";
import type { Policy } from "./policy.js";

interface Patience {
  gitMs?: number;
  /** Does not ask git again where it has failed before. */
  asksOnce?: boolean;
}

/** Notes which repository `folder` holds, and gives it the history that this repository has left elsewhere. */
export function recogniseProject(db: Db, folder: string, patience: Patience = {}): void {
  const own = identify(db, folder, patience);
  if (!own) return;
  for (const other of projectsLike(db, own).filter((it) => hasLeftFor(db, it, own))) {
    db.write(() => moveProject(db, other, folder));
    moveInstalls(other.folder, folder);
  }
}

/** Notes which repository each project is, while its folder is still there to ask. */
export function identifyProjects(db: Db): void {
  for (const folder of distinct(allProjects(db).map((project) => project.folder))) identify(db, folder, {});
}

/** Undefined where the folder is not a repository's root. */
function identify(db: Db, folder: string, { gitMs, asksOnce }: Patience): Project | undefined {
  const marker = markerOf(folder);
  if (!marker) return undefined;
  const known = projectsAt(db, folder).find((project) => project.marker === marker);
  if (known?.first_commit || (asksOnce && known?.first_commit === "")) return known;
  const first_commit = firstCommitOf(folder, gitMs);
  if (known?.first_commit === first_commit) return known;
  return db.write(() => updateProject(db, { ...projectFor(db, folder), first_commit }));
}

/** `other` is the same copy of a repository as `own`, or a clone of it. Two clones that both exist stay apart. */
function hasLeftFor(db: Db, other: Project, own: Project): boolean {
  const there = markerOf(other.folder);
  if (there === other.marker) return false;
  if (isSameCopy(other.marker, own.marker)) return true;
  if (!own.first_commit || other.first_commit !== own.first_commit) return false;
  if (!there) return true;
  const successor = identify(db, other.folder, { gitMs: HOOK_GIT_MS, asksOnce: true });
  return Boolean(successor?.first_commit) && successor?.first_commit !== own.first_commit;
}

/** Moves every project in or below `from`. Returns how many turns that is, or undefined if nothing is known there. */
export function moveByHand(db: Db, policy: Policy, from: string, to: string): number | undefined {
  if (!fs.statSync(to, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${to} is not a folder.`);
  const spellings = distinct([from, realPath(from)]);
  // A link that was left in the old place leads to the new one, and says nothing about what was recorded there.
  const [target, olds] = [realPath(to), spellings.filter((it) => it !== realPath(to))];
  if (olds.length === 0) throw new UsageError("The old folder and the new one are the same.");
  const moves = allProjects(db).flatMap((project) => {
    const old = olds.find((it) => relativeTo(it, project.folder) !== undefined);
    const isThereAlready =
      relativeTo(target, project.folder) !== undefined && old && relativeTo(old, target) !== undefined;
    return old && !isThereAlready ? [{ project, folder: placeOf(relocated(project.folder, old, target)).project }] : [];
  });
  const isExcluded = olds.some((old) => policy.excludesPartOf(old));
  if (moves.length === 0 && !isExcluded) return undefined;
  if (isExcluded)
    addToNeverList(
      policy.never,
      "moved",
      olds.map((old) => JSON.stringify({ from: old, to: target })),
    );
  for (const old of olds) moveInstalls(old, target);
  // What marks it as a repository goes, or a copy that stayed behind would take its history back.
  const turns = db.write(() =>
    moves.map(({ project, folder }) => moveProject(db, { ...project, marker: null, first_commit: null }, folder)),
  );
  identifyProjects(db);
  return turns.reduce((sum, count) => sum + count, 0);
}

/** Hooks that `install --scope local` put in a project's own settings have moved with it. */
function moveInstalls(from: string, to: string): void {
  const installs = readInstalls() ?? [];
  const moved = installs.map((install) => {
    const [settingsFile, { folder, project }] = [relocated(install.settingsFile, from, to), install];
    if (!folder || !project || fs.existsSync(install.settingsFile) || !fs.existsSync(settingsFile)) return install;
    return { ...install, settingsFile, folder: relocated(folder, from, to), project: relocated(project, from, to) };
  });
  if (moved.some((install, index) => install !== installs[index])) writeInstalls(moved);
}
