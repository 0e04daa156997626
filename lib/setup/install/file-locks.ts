// The lock that a harness takes before it rewrites one of its files: a folder named `FILE.lock`.
import fs from "node:fs";
import path from "node:path";
import { makePrivateFolder } from "../../platform/files.js";
import { errorCode } from "../../util/errors.js";

/** Longer than the 10 s after which a lock that nobody refreshes counts as left by a dead process. */
const LOCK_WAIT_MS = 15_000;
const RETRY_MS = 10;

type Release = () => Promise<void>;

async function takeLock(file: string): Promise<Release> {
  const { lock } = await import("proper-lockfile");
  const deadline = Date.now() + LOCK_WAIT_MS;
  makePrivateFolder(path.dirname(file));
  // The library's own retries would also wait out errors that never pass, such as a read-only folder.
  for (;;) {
    try {
      return await lock(file, { realpath: false });
    } catch (error) {
      if (errorCode(error) !== "ELOCKED") throw error;
      if (Date.now() > deadline)
        throw new Error(`Another program holds ${file}.lock, so ${file} was not changed. Close it and try again.`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Runs `work` while it holds the lock of each file. The fixed order keeps two callers from waiting for each other. */
export async function withLocks<Result>(files: Iterable<string>, work: () => Promise<Result>): Promise<Result> {
  const releases: Release[] = [];
  try {
    for (const file of [...files].sort()) {
      // A plain file of that name belongs to another way of locking, and is not ours to break.
      if (!fs.statSync(`${file}.lock`, { throwIfNoEntry: false })?.isFile()) releases.push(await takeLock(file));
    }
    return await work();
  } finally {
    for (const release of releases) await release();
  }
}
