// Git keeps no record of a worktree that was removed, so only traces can tell whose a missing folder was.
import fs from "node:fs";
import path from "node:path";
import { entriesOf, filesUnder, isWithin, readText } from "./files.js";

/** Branches that unrelated repositories share. */
const COMMON_BRANCHES = ["main", "master", "trunk", "develop", "development", "dev", "staging", "test", "HEAD"];

/** Returns a test for whether a folder that is gone, where work was done on `branch`, bears this repository's marks. */
export function mayHaveBeenWorktree(repository: string): (folder: string, branch: string) => boolean {
  const git = path.join(repository, ".git");
  const name = path.basename(repository);
  const listed = entriesOf(path.join(git, "worktrees")).flatMap((entry) => {
    const own = path.join(git, "worktrees", entry.name);
    const marker = readText(path.join(own, "gitdir"))?.trim();
    return marker ? path.dirname(path.resolve(own, marker)) : [];
  });
  const branches = branchesOf(git);
  return (folder, branch) => {
    let removed = folder;
    while (removed !== path.dirname(removed) && !fs.existsSync(path.dirname(removed))) removed = path.dirname(removed);
    const segments = folder.split(path.sep);
    const pool = segments.findIndex((segment) => segment.endsWith("worktrees"));
    return (
      listed.some((worktree) => isWithin(worktree, folder)) ||
      branches.has(branch) ||
      // `git worktree add` names the new branch after the folder.
      branches.has(path.basename(removed)) ||
      (removed.startsWith(repository) && /^[-_.]/.test(removed.slice(repository.length))) ||
      (pool >= 0 && segments.includes(name, pool + 1))
    );
  };
}

/** The repository's own branches, with those that it merged before they were deleted. */
function branchesOf(git: string): Set<string> {
  const heads = path.join(git, "refs", "heads");
  const named = (file: string, pattern: RegExp): string[] =>
    [...(readText(path.join(git, file)) ?? "").matchAll(pattern)].map(([, branch = ""]) => branch);
  const all = [
    ...filesUnder(heads).map((file) => path.relative(heads, file).replaceAll(path.sep, "/")),
    ...named("packed-refs", / refs\/heads\/(\S+)/g),
    ...named("logs/HEAD", /\tmerge (\S+):/g),
  ];
  return new Set(all.filter((branch) => !COMMON_BRANCHES.includes(branch)));
}
