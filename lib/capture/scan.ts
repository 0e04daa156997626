// Finds the sessions' files that have changed since they were recorded, mostly without opening them.
import fs from "node:fs";
import path from "node:path";
import type { Harness } from "../harness/harness.js";
import type { Root } from "../harness/roots.js";
import { filesUnder, isVisible, realPath, TEMPORARY_SUFFIX } from "../platform/files.js";
import type { Stamps } from "../store/files.js";
import { distinct, groupBy } from "../util/lists.js";
import type { Found } from "./capture.js";
import { changeTime, headReader } from "./disk.js";

/** How long after its transcript's last line a session's subagents are assumed to go on writing. */
const SUBAGENT_AFTERLIFE_MS = 24 * 3_600_000;

export interface Changed extends Found {
  /** Roughly how much there is to read. */
  bytes: number;
  mtime: number;
  ctime: number;
}

export interface Scan {
  /** What is recorded already. Without it, every file counts as changed. */
  stamps?: Stamps;
  /** Recorded files that are of no interest now. */
  ignored?: Set<string>;
  /** When the store last held everything. With it, the side folders of sessions that were over by then are skipped. */
  caughtUpAt?: number;
}

export function ifChanged(harness: Harness, file: string, stamps: Stamps): Changed | undefined {
  const stats = statOf(file);
  return stats && compare(harness, file, stats, stamps);
}

function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function compare(harness: Harness, file: string, stats: fs.Stats, stamps: Stamps): Changed | undefined {
  const known = stamps.get(file);
  if ((known?.size === stats.size && known.ctime === changeTime(stats)) || !stats.isFile()) return undefined;
  if (file.endsWith(TEMPORARY_SUFFIX)) return undefined;
  const growth = stats.size - (known?.size ?? 0);
  return { harness, path: file, bytes: growth > 0 ? growth : stats.size, mtime: stats.mtimeMs, ctime: stats.ctimeMs };
}

/** The changed files that are recognisably sessions'. One that symlinks give several paths is named once. */
export function changedFiles(
  roots: readonly Root[],
  { stamps = new Map(), ignored, caughtUpAt = 0 }: Scan = {},
): Changed[] {
  const listings = roots.map(({ harness, root }) => ({ harness, ...harness.source.list(root) }));
  const isRecorded = (file: string): boolean => stamps.has(file) || ignored?.has(file) === true;
  const aliases = aliasesAmong(listings.flatMap(({ files, folders }) => [...files, ...folders.map((it) => it.path)]));
  /** Of a file's paths, the one that it is recorded under counts, or else the first. */
  const usualPath = (file: string, listed = file): string => {
    const folder = aliases.size > 0 ? path.dirname(listed) : "";
    const paths = aliases.get(folder)?.map((alias) => alias + file.slice(folder.length));
    return paths?.find(isRecorded) ?? paths?.[0] ?? file;
  };
  const changed: Changed[] = [];
  const quiet = new Set<string>();
  for (const { harness, files } of listings) {
    for (const file of files) {
      if (ignored?.has(file) || usualPath(file) !== file) continue;
      const stats = statOf(file);
      const change = stats && compare(harness, file, stats, stamps);
      if (change) changed.push(change);
      // A copy can keep a file's old mtime, but never its ctime.
      else if (stats && stats.mtimeMs < caughtUpAt - SUBAGENT_AFTERLIFE_MS && stats.ctimeMs < caughtUpAt)
        quiet.add(file);
    }
  }
  for (const { harness, folders } of listings) {
    for (const folder of folders) {
      const owner = usualPath(folder.owner);
      if (ignored?.has(owner) || (quiet.has(owner) && (statOf(folder.path)?.ctimeMs ?? 0) < caughtUpAt)) continue;
      for (const file of filesUnder(folder.path, isVisible)) {
        const change = usualPath(file, folder.path) === file && ifChanged(harness, file, stamps);
        if (change) changed.push(change);
      }
    }
  }
  return changed.filter((file) => stamps.has(file.path) || isRecognised(file));
}

/** For each folder of these entries that has several paths, all of them. */
function aliasesAmong(entries: string[]): Map<string, string[]> {
  const folders = distinct(entries.map((entry) => entry.slice(0, entry.lastIndexOf(path.sep))));
  const shared = [...groupBy(folders, realPath).values()].filter((paths) => paths.length > 1);
  return new Map(shared.flatMap((paths) => paths.map((folder) => [folder, paths])));
}

function isRecognised({ harness, path: file }: Found): boolean {
  try {
    return harness.source.owns(file, headReader(harness));
  } catch {
    // The capture reports why it cannot be read.
    return true;
  }
}

/** The order to record in, because harnesses delete the oldest first. */
export function oldestFirst(files: Changed[]): Changed[] {
  return files.sort((a, b) => a.mtime - b.mtime || (a.path < b.path ? -1 : 1));
}
