// A killed session fires no hook. The catch-up finds what the hooks missed.

import path from "node:path";
import { harnessNamed } from "../harness/index.js";
import { mark, markedAt } from "../home/health.js";
import type { Owner } from "../model/file.js";
import { isWithin, realPath } from "../platform/files.js";
import { currentStamps, pathsOfOtherProjects, skippedFileAt, stampsOfProject } from "../store/files.js";
import { projectsAt } from "../store/projects.js";
import { groupBy } from "../util/lists.js";
import { type CaptureOptions, type CaptureReport, captureFiles, type Found } from "./capture.js";
import type { Coverage } from "./coverage.js";
import type { Policy } from "./policy.js";
import { type Changed, changedFiles, oldestFirst } from "./scan.js";
import type { Writer } from "./writer.js";

/** File times are coarser than the clock, by two seconds on FAT. */
const CLOCK_SLACK_MS = 2000;

export interface Backlog {
  files: Changed[];
  bytes: number;
  wants: NonNullable<CaptureOptions["wants"]>;
  foundAt: Date;
}

export interface Search {
  /** Files known to belong to another project are left for later. */
  project?: string;
  /** Also looks into the side folders of sessions that were over by the last catch-up. */
  isThorough?: boolean;
}

export function findBacklog(
  writer: Writer,
  policy: Policy,
  coverage: readonly Coverage[],
  { project, isThorough }: Search = {},
): Backlog {
  const foundAt = new Date();
  const stamps = writer.ifReadable((db) => (project ? stampsOfProject(db, project) : currentStamps(db)));
  const ignored = writer.ifReadable((db) => (project ? pathsOfOtherProjects(db, project) : undefined));
  const former = (project && writer.ifReadable((db) => projectsAt(db, project))?.flatMap((it) => it.former)) || [];
  const lastCatchUp = (markedAt("lastCatchUp")?.getTime() ?? 0) - CLOCK_SLACK_MS;
  const covering = new Map<string, Coverage[]>();
  const wants = (owner: Owner, found: Found): boolean => {
    const isAsked =
      !project || !owner.project || owner.project === project || former.some((it) => isWithin(it, owner.project ?? ""));
    return isAsked && (covering.get(found.path) ?? coverage).some((it) => !it.project || it.project === owner.project);
  };
  const roots = [...groupBy(coverage, (it) => `${it.harness} ${it.root}`).values()].map((terms) => {
    const [{ harness: name, root }] = terms as [Coverage];
    const harness = harnessNamed(name);
    return {
      harness,
      root,
      terms,
      prefix: root + path.sep,
      shares: realPath(path.join(root, harness.source.folders[0] ?? "")),
    };
  });
  /** Roots that share their transcripts through a symlink cover them together. */
  const termsFor = (file: Found): Coverage[] => {
    const own = roots.findLast(({ harness, prefix }) => harness === file.harness && file.path.startsWith(prefix));
    return roots.flatMap(({ shares, terms }) => (shares === own?.shares ? terms : []));
  };
  policy.learnFrom(writer);
  policy.rememberExcluded({ isThorough: true });
  const files = changedFiles(roots, { stamps, ignored, caughtUpAt: isThorough ? 0 : lastCatchUp }).filter((file) => {
    // Without the store's cursors, the fallback takes what has changed since the store last caught up.
    if (!stamps && file.ctime < lastCatchUp) return false;
    const isKnown = stamps?.has(file.path);
    const applicable = termsFor(file).filter((it) => isKnown || file.mtime >= it.since);
    covering.set(file.path, applicable);
    if (applicable.length === 0) return false;
    const owner = isKnown ? writer.cursor(file.path) : writer.ifReadable((db) => skippedFileAt(db, file.path));
    if (!owner) return true;
    // A file that named no folder may do so once it has changed.
    if (!owner.project && policy.hasExclusions && file.ctime < lastCatchUp) return false;
    return (!owner.project || wants(owner, file)) && !policy.whyRefused(owner);
  });
  return { files: oldestFirst(files), bytes: files.reduce((sum, file) => sum + file.bytes, 0), wants, foundAt };
}

export function captureBacklog(
  writer: Writer,
  policy: Policy,
  backlog: Backlog,
  options: CaptureOptions = {},
): Promise<CaptureReport> {
  return captureFiles(writer, policy, backlog.files, { ...options, wants: backlog.wants });
}

/** Notes that the store held everything as of the backlog's scan. */
export function markCaughtUp(writer: Writer, backlog: Backlog, report: CaptureReport): void {
  if (!writer.storeError && report.finished && report.problems.length === 0) mark("lastCatchUp", backlog.foundAt);
}
