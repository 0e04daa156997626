// Reads from git. Nothing here writes to a repository or reaches a remote.
import fs from "node:fs";
import path from "node:path";

const TIMEOUT_MS = 10_000;
/** A very long history can take git longer than this. A command then asks again, and waits. */
export const HOOK_GIT_MS = 300;

/** What a git command prints in `folder`. Undefined if it fails, takes too long, or there is no git. */
export function git(folder: string, args: string[], timeoutMs: number = TIMEOUT_MS): string | undefined {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  // An agent that runs inside a git hook inherits variables that name another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG)/.test(name));
  const { status, stdout } = spawnSync("git", ["-C", folder, "-c", "core.fsmonitor=false", ...args], {
    env: { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1" },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: timeoutMs,
    maxBuffer: Number.POSITIVE_INFINITY,
    windowsHide: true,
  });
  return status === 0 ? stdout : undefined;
}

/** "" where git does not say, as in a repository without commits. */
export function firstCommitOf(repository: string, timeoutMs?: number): string {
  return git(repository, ["rev-list", "--max-parents=0", "--first-parent", "HEAD"], timeoutMs)?.trim() ?? "";
}

/** The inode and birth time of `.git`, which a rename keeps and a copy does not. Null outside a repository's root. */
export function markerOf(folder: string): string | null {
  const marker = path.join(folder, ".git");
  if (!path.isAbsolute(folder) || !fs.existsSync(marker)) return null;
  const { ino, birthtimeNs } = fs.statSync(marker, { bigint: true });
  return `${ino}:${birthtimeNs}`;
}

/** Inodes are reused, so on a disk without birth times two equal markers prove nothing. */
export function isSameCopy(marker: string | null, other: string | null): boolean {
  return marker !== null && marker === other && !marker.endsWith(":0");
}
