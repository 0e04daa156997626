// Finds the files that have changed since they were recorded, without opening them.
import fs from "node:fs";
import type { Harness } from "../harness/harness.js";
import type { Stamps } from "../store/files.js";
import { filesUnder, TEMPORARY_SUFFIX } from "../system/files.js";
import type { Found } from "./capture.js";
import { changeTime } from "./disk.js";

export interface Changed extends Found {
  /** Roughly how much there is to read. */
  bytes: number;
  mtime: number;
  ctime: number;
}

export function ifChanged(harness: Harness, path: string, stamps: Stamps): Changed | undefined {
  const stats = statOf(path);
  return stats && compare(harness, path, stats, stamps);
}

function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function compare(harness: Harness, path: string, stats: fs.Stats, stamps: Stamps): Changed | undefined {
  const known = stamps.get(path);
  if ((known?.[1] === stats.size && known[2] === changeTime(stats)) || !stats.isFile()) return undefined;
  if (path.endsWith(TEMPORARY_SUFFIX)) return undefined;
  const growth = stats.size - (known?.[1] ?? 0);
  return { harness, path, bytes: growth > 0 ? growth : stats.size, mtime: stats.mtimeMs, ctime: stats.ctimeMs };
}

/**
 * The changed files below a harness's root. A session's folder of side files is entered only if its transcript is
 * missing, has changed, or was written after `quietSince`: subagents can go on writing for a while after it.
 */
export function changedFiles(
  harness: Harness,
  root: string,
  stamps: Stamps,
  quietSince: number,
  ignored?: Set<string>,
): Changed[] {
  const { files, folders } = harness.list(root);
  const changed: Changed[] = [];
  const quiet = new Set<string>();
  for (const path of files) {
    if (ignored?.has(path)) continue;
    const stats = statOf(path);
    const change = stats && compare(harness, path, stats, stamps);
    if (change) changed.push(change);
    else if (stats && stats.mtimeMs < quietSince) quiet.add(path);
  }
  for (const folder of folders) {
    if (quiet.has(folder.owner) || ignored?.has(folder.owner)) continue;
    for (const path of filesUnder(folder.path)) {
      const change = ifChanged(harness, path, stamps);
      if (change) changed.push(change);
    }
  }
  return changed;
}

/** The order to record in, because harnesses delete the oldest first. */
export function oldestFirst(files: Changed[]): Changed[] {
  return files.sort((a, b) => a.mtime - b.mtime || (a.path < b.path ? -1 : 1));
}
