// Which sessions on disk are old enough to delete. Planning changes nothing.

import fs from "node:fs";
import path from "node:path";
import { headerOf, headReader, openOnDisk, type PlaceCache } from "../capture/disk.js";
import type { Policy } from "../capture/policy.js";
import { type Changed, changedFiles } from "../capture/scan.js";
import { readBatches } from "../derive/batch.js";
import { recordsBackwards } from "../derive/records.js";
import type { Root } from "../harness/roots.js";
import { CONTINUES } from "../model/events.js";
import { type FileHeader, START } from "../model/file.js";
import type { Scope } from "../model/scope.js";
import { isInPeriod } from "../model/scope.js";
import { isWithin, realPath } from "../platform/files.js";
import type { Recordings } from "../read/recordings.js";
import { openSessions, standingOf } from "../read/sessions.js";
import type { Db } from "../store/db.js";
import { fileAt } from "../store/files.js";
import { sessionDependencies } from "../store/maintenance.js";
import { sessionNamed } from "../store/queries.js";
import { groupBy } from "../util/lists.js";
import { DAY_MS } from "../util/time.js";

export interface Candidate {
  harness: string;
  session_id: string;
  project: string | null;
  /** The time of its last record. */
  last_at: string;
  age_days: number;
  turns: number;
  bytes: number;
  files: string[];
  /** Sessions whose files it cannot be resumed without. */
  needs: string[];
}

export interface CleanPlan {
  sessions: Candidate[];
  /** Old enough, but left alone. */
  spared: { session: Candidate; reason: string }[];
}

interface Examined extends Changed {
  header: FileHeader;
  lastAt: string | null;
  /** Turns and dependencies that the store does not know of yet. */
  newTurns: number;
  needs: string[];
  /** Where the records that the store lacks say the session was. */
  folders: Set<string>;
}

/** A file that the store does not have in full is parsed here, since only its records tell its age. */
function examine(db: Db, found: Changed, places: PlaceCache): Examined {
  const stored = fileAt(db, found.path);
  if (stored?.size === found.bytes && stored.ctime === Math.floor(found.ctime)) {
    return { ...found, header: stored, lastAt: stored.last_at, newTurns: 0, needs: [], folders: new Set() };
  }
  const examined: Examined = {
    ...found,
    header: headerOf(found.harness, found.path, places),
    lastAt: null,
    newTurns: 0,
    needs: [],
    folders: new Set(),
  };
  const disk = openOnDisk(found.path);
  if (!disk) return examined;
  try {
    for (const { to, events, links, folders } of readBatches(examined.header, disk, START)) {
      examined.lastAt = to.last_at;
      if (to.size > (stored?.size ?? 0)) for (const folder of folders) examined.folders.add(folder);
      examined.newTurns += events.filter(
        ({ event, start }) => event.kind === "request" && start >= (stored?.parsed ?? 0),
      ).length;
      for (const [alias, target] of links) if (alias.startsWith(CONTINUES)) examined.needs.push(target);
    }
  } finally {
    disk.close();
  }
  return examined;
}

/** Why someone keeps a transcript on purpose, if its harness knows. */
function whyKept({ harness, path: file }: Examined, roots: readonly Root[], ageDays: number): string | undefined {
  const root = roots.findLast((it) => it.harness === harness && isWithin(it.root, file))?.root;
  const disk = root && harness.source.whyKept && openOnDisk(file);
  if (!disk) return undefined;
  try {
    const fromStart = headReader(harness)(file);
    return harness.source.whyKept?.(root, { path: file, ageDays, fromStart, fromEnd: recordsBackwards(harness, disk) });
  } finally {
    disk.close();
  }
}

/** A harness's folder of transcripts may itself be a link. What a link in it leads out to is someone else's. */
function linkTest(roots: readonly Root[]): (file: string) => boolean {
  const own = roots.flatMap(({ harness, root }) =>
    harness.source.folders.map((name) => realPath(path.join(root, name))),
  );
  return (file) => {
    const real = realPath(path.dirname(file));
    const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink || !own.some((folder) => isWithin(folder, real));
  };
}

export function planClean(
  { db }: Recordings,
  policy: Policy,
  roots: readonly Root[],
  scope: Scope,
  days: number,
): CleanPlan {
  policy.requireSettings();
  policy.learnFrom({ ifReadable: (read) => read(db) });
  const places: PlaceCache = new Map();
  const files = changedFiles(roots).map((found) => examine(db, found, places));
  const isLinked = linkTest(roots);
  const dependencies = groupBy(sessionDependencies(db), (it) => it.session);
  const open = openSessions();
  const plan: CleanPlan = { sessions: [], spared: [] };
  const staying: Candidate[] = [];

  for (const group of groupBy(files, ({ header }) => `${header.harness} ${header.session_id}`).values()) {
    const { header } = group.find((file) => file.header.role === "main") ?? (group[0] as Examined);
    const row = sessionNamed(db, header.harness, header.session_id);
    // A file's time counts only where no record has one.
    const last_at =
      group
        .flatMap((file) => file.lastAt ?? [])
        .sort()
        .at(-1) ?? new Date(Math.max(...group.map((file) => file.mtime))).toISOString();
    const session: Candidate = {
      harness: header.harness,
      session_id: header.session_id,
      project: header.project,
      last_at,
      age_days: Math.floor((Date.now() - Date.parse(last_at)) / DAY_MS),
      turns: group.reduce((sum, file) => sum + file.newTurns, row?.turns ?? 0),
      bytes: group.reduce((sum, file) => sum + file.bytes, 0),
      files: group.map((file) => file.path),
      needs: [...group.flatMap((file) => file.needs), ...(dependencies.get(row?.id ?? 0)?.map((it) => it.needs) ?? [])],
    };
    const isAsked = (scope.project ?? header.project) === header.project && isInPeriod(last_at, scope);
    if (!isAsked || Date.now() - Date.parse(last_at) < days * DAY_MS) {
      staying.push(session);
      continue;
    }
    let reason: string | undefined;
    for (const file of group) if (file.header.role === "main") reason ??= whyKept(file, roots, session.age_days);
    if (session.files.some(isLinked)) reason = "behind a symlink";
    if (group.some((file) => policy.whyRefused(file.header) || [...file.folders].some((it) => policy.excludes(it))))
      reason = "excluded or forgotten";
    const { state, mayBeRunning } = standingOf(db, session.session_id, row, open);
    if (mayBeRunning) reason = state === "live" ? "live" : "perhaps running where it cannot be seen from here";
    if (reason) plan.spared.push({ session, reason });
    else plan.sessions.push(session);
  }
  spareNeeded(plan, [...staying, ...plan.spared.map(({ session }) => session)]);
  plan.sessions.sort((a, b) => (a.last_at < b.last_at ? -1 : 1));
  return plan;
}

/** Moves what a staying session needs, and what that needs in turn, from the plan to the spared. */
function spareNeeded(plan: CleanPlan, staying: Candidate[]): void {
  for (const { needs } of staying) {
    for (const session of plan.sessions.filter((it) => needs.includes(it.session_id))) {
      plan.sessions.splice(plan.sessions.indexOf(session), 1);
      plan.spared.push({ session, reason: "needed by a fork that stays" });
      staying.push(session);
    }
  }
}
