// Whether a folder is excluded: by its path, or as a worktree of an excluded repository, also once it is removed.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Refusal } from "../home/never-record.js";
import { entriesOf, isVisible, isWithin, realPath, spelledAsOnDisk } from "../platform/files.js";
import { type FolderPattern, folderTest } from "../platform/folder-pattern.js";
import { markerOf } from "../platform/git.js";
import { mayHaveBeenWorktree } from "../platform/worktrees.js";
import { cachedPlace, type PlaceCache } from "./disk.js";

/** How far below an excluded folder its repositories are looked for. */
const SEARCH = { depth: 3, folders: 5000 };

/** `folder` is kept out because it is, or stands for, the `excluded` path. */
export type Match = Pick<Refusal, "folder" | "excluded">;

/** What was learnt of folders before they were removed or moved. */
export interface FolderHistory {
  /** Only those whose exclusion still stands. */
  refusals(): Iterable<Match>;
  recordedProject(folder: string): string | undefined;
  earlierPaths(folder: string, project: string): string[];
}

export class Exclusions {
  private readonly patterns: FolderPattern[];
  private readonly tests: ((folder: string) => boolean)[];
  private readonly history: FolderHistory;
  private readonly places: PlaceCache = new Map();
  private readonly matches = new Map<string, Match | undefined>();
  private inside: string[] | undefined;
  private worktreeTests: [repository: string, test: ReturnType<typeof mayHaveBeenWorktree>][] | undefined;
  /** A folder in which a hook is running, and which therefore needs no guessing. */
  inUse: string | undefined;

  constructor(patterns: FolderPattern[], history: FolderHistory) {
    this.patterns = patterns;
    this.tests = patterns.map(folderTest);
    this.history = history;
  }

  /** Whether the settings name this very path, or a folder above it. */
  names(folder: string): boolean {
    return this.tests.some((test) => test(folder));
  }

  /** Whether the settings name this path, a folder above it, or perhaps one below it. */
  touches(folder: string): boolean {
    const isBelow = ({ base, glob }: FolderPattern): boolean =>
      isWithin(folder, base) || (glob !== "" && isWithin(base, folder));
    return this.names(folder) || this.patterns.some(isBelow);
  }

  /** The repositories that hold an excluded folder. With `andBelow`, also those right inside one. */
  repositories(andBelow: boolean): string[] {
    return this.patterns.flatMap(({ base }) => {
      const folder = realPath(spelledAsOnDisk(base));
      const inside = andBelow && !markerOf(folder) ? subfolders(folder).filter((it) => this.names(it)) : [];
      return fs.existsSync(folder) ? [cachedPlace(this.places, folder).project, ...inside] : [];
    });
  }

  /** `branch` is the git branch that a session there was on. */
  match(folder: string, branch = ""): Match | undefined {
    const key = `${branch} ${folder}`;
    if (!this.matches.has(key)) this.matches.set(key, path.isAbsolute(folder) ? this.judge(folder, branch) : undefined);
    return this.matches.get(key);
  }

  private judge(folder: string, branch: string): Match | undefined {
    const real = realPath(folder);
    const { project, checkout } = cachedPlace(this.places, folder);
    if (this.names(project)) return { folder: checkout, excluded: project };
    const inMainCheckout = path.join(project, path.relative(checkout, real));
    const excluded = [folder, real, inMainCheckout].find((it) => this.names(it));
    if (excluded) return { folder: real, excluded };
    const earlier = this.history.earlierPaths(inMainCheckout, project).find((it) => this.names(it));
    if (earlier) return { folder: real, excluded: earlier };
    if (folder === this.inUse || fs.existsSync(folder)) return undefined;

    for (const refusal of this.history.refusals()) if (isWithin(refusal.folder, real)) return refusal;
    const recorded = this.history.recordedProject(folder);
    if (recorded) return this.names(recorded) ? { folder: real, excluded: recorded } : undefined;
    // A repository that is the whole home folder says nothing about whose a folder was.
    const isInRepository = checkout !== real && checkout !== realPath(os.homedir());
    this.worktreeTests ??= this.foldersInside()
      .filter((it) => fs.existsSync(path.join(it, ".git")))
      .map((repository) => [repository, mayHaveBeenWorktree(repository)]);
    const [repository] = this.worktreeTests.find(([, test]) => test(real, branch)) ?? [];
    return repository && !isInRepository ? { folder: real, excluded: repository } : undefined;
  }

  /** The excluded folders that exist, down to their repositories. */
  foldersInside(): string[] {
    this.inside ??= this.patterns.flatMap(({ base }) => {
      const found = [realPath(spelledAsOnDisk(base === path.parse(base).root ? os.homedir() : base))];
      for (let depth = 0, level = [...found]; depth < SEARCH.depth; depth++) {
        level = level
          .filter((folder) => !(this.names(folder) && fs.existsSync(path.join(folder, ".git"))))
          .flatMap(subfolders)
          .slice(0, SEARCH.folders - found.length);
        found.push(...level);
      }
      return found.filter((folder) => this.names(folder));
    });
    return this.inside;
  }
}

function subfolders(folder: string): string[] {
  return entriesOf(folder)
    .filter((entry) => entry.isDirectory() && isVisible(entry.name) && entry.name !== "node_modules")
    .map(({ name }) => path.join(folder, name));
}
