// A killed session fires no hook. The catch-up finds what the hooks missed, within what `install` covers.
import { harnessNamed } from "../harness/index.js";
import { mark, markedAt } from "../home/health.js";
import type { Install } from "../home/installs.js";
import { currentStamps, type Owner, outsiderAt, pathsOfOtherProjects, stampsOfProject } from "../store/files.js";
import { groupBy } from "../system/text.js";
import { type CaptureOptions, type CaptureReport, captureFiles, type Found } from "./capture.js";
import type { Policy } from "./policy.js";
import { type Changed, changedFiles, oldestFirst } from "./scan.js";
import type { Sink } from "./sink.js";

/** How long after its transcript's last line a session's subagents are assumed to go on writing. */
const SUBAGENT_AFTERLIFE_MS = 24 * 3_600_000;
/** File times are coarser than the clock, by two seconds on FAT. */
const CLOCK_SLACK_MS = 2000;

export type Coverage = Pick<Install, "harness" | "root" | "project" | "since">;

export interface Backlog {
  files: Changed[];
  bytes: number;
  wants: NonNullable<CaptureOptions["wants"]>;
  foundAt: Date;
}

/** With `project`, files known to belong to another are left for later. */
export function findBacklog(sink: Sink, policy: Policy, coverage: readonly Coverage[], project?: string): Backlog {
  const foundAt = new Date();
  const stamps = sink.consult((db) => (project ? stampsOfProject(db, project) : currentStamps(db)));
  const ignored = sink.consult((db) => (project ? pathsOfOtherProjects(db, project) : undefined));
  const lastCatchUp = (markedAt("lastCatchUp")?.getTime() ?? 0) - CLOCK_SLACK_MS;
  const covering = new Map<string, Coverage[]>();
  const wants = (owner: Owner, { path }: Found): boolean => {
    const isAsked = !project || !owner.project || owner.project === project;
    return isAsked && (covering.get(path) ?? coverage).some((it) => !it.project || it.project === owner.project);
  };
  const files = [...groupBy(coverage, (it) => `${it.harness} ${it.root}`).values()].flatMap((installs) => {
    const [{ harness, root }] = installs as [Coverage];
    return changedFiles(
      harnessNamed(harness),
      root,
      stamps ?? new Map(),
      lastCatchUp - SUBAGENT_AFTERLIFE_MS,
      ignored,
    ).filter((file) => {
      // Without the store's cursors, the fallback takes what has changed since the store last caught up.
      if (!stamps && file.ctime < lastCatchUp) return false;
      const isKnown = stamps?.has(file.path);
      const applicable = installs.filter((it) => isKnown || file.mtime >= it.since);
      covering.set(file.path, applicable);
      if (applicable.length === 0) return false;
      const owner = isKnown ? sink.cursor(file.path) : sink.consult((db) => outsiderAt(db, file.path));
      // A file that named no folder may do so by now.
      return !owner || (!policy.objection(owner) && (!owner.project || wants(owner, file)));
    });
  });
  return { files: oldestFirst(files), bytes: files.reduce((sum, file) => sum + file.bytes, 0), wants, foundAt };
}

export function captureBacklog(
  sink: Sink,
  policy: Policy,
  backlog: Backlog,
  options: CaptureOptions = {},
): Promise<CaptureReport> {
  return captureFiles(sink, policy, backlog.files, { ...options, wants: backlog.wants });
}

/** Notes that the store held everything as of the backlog's scan. */
export function markCaughtUp(sink: Sink, backlog: Backlog, report: CaptureReport): void {
  if (!sink.trouble && report.finished && report.problems.length === 0) mark("lastCatchUp", backlog.foundAt);
}
