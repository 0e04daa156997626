// Sessions as people see them: with a title, and a state that depends on what is running now.

import fs from "node:fs";
import { HARNESSES } from "../harness/index.js";
import { knownRoots } from "../harness/roots.js";
import type { Scope } from "../model/scope.js";
import { gistOf } from "../model/summary.js";
import type { Session, SessionState } from "../model/turn.js";
import type { ProcessId } from "../platform/process.js";
import { type Liveness, livenessOf } from "../platform/process.js";
import type { Db } from "../store/db.js";
import { hasRuns, type ObservationOf, observationsOf } from "../store/observations.js";
import { commandTraces, detailsOfSession, lastStatusOf, type SessionRow, sessionsIn } from "../store/queries.js";
import { maskText } from "./mask.js";

const TITLE_CHARACTERS = 100;
/** Where a session's process cannot be told, as for Codex on Windows, it counts as live this long after its last sign. */
const PRESUMED_LIVE_MS = 12 * 3_600_000;

interface Standing {
  state: SessionState;
  /** It is live, or it never ended and its process cannot be seen from here. */
  mayBeRunning: boolean;
}

export interface ListedSession extends Standing {
  row: SessionRow;
}

export interface SessionFilter {
  state?: SessionState;
  /** Only sessions that never ran this command. */
  without?: string;
}

/** The sessions that their harness lists as open, which hooks may never have seen start. None is known to be gone. */
export function openSessions(): Map<string, Liveness> {
  const open = new Map<string, Liveness>();
  for (const { sessionId, host } of knownRoots().flatMap(
    ({ harness, root }) => harness.source.openSessions?.(root) ?? [],
  )) {
    const liveness = livenessOf(host);
    if (liveness !== "gone" && open.get(sessionId) !== "running") open.set(sessionId, liveness);
  }
  return open;
}

/** `row` is undefined for a session that is not recorded. */
export function standingOf(db: Db, sessionId: string, row: SessionRow | undefined, open = openSessions()): Standing {
  const isHeard = row !== undefined && hasRuns(db, row.id);
  const [runs, ends] = isHeard ? [observationsOf(db, row.id, "run"), observationsOf(db, row.id, "end")] : [[], []];
  const hasEnded = (run: ObservationOf<"run">): boolean =>
    ends.some((end) => end.at >= run.at && (end.key === run.key || !end.key || !run.key));
  const isRecent = [runs.at(-1)?.at, row?.ended_at].some(
    (at) => at && Math.abs(Date.now() - Date.parse(at)) < PRESUMED_LIVE_MS,
  );
  const gone = runs.length > 0 && row ? observationsOf(db, row.id, "gone") : [];
  const livenessOfRun = ({ key, at }: ObservationOf<"run">, process: ProcessId): Liveness =>
    gone.some((it) => it.key === key && it.at >= at) ? "gone" : livenessOf(process);
  const processes = [
    // A kill leaves the harness's own list as it was.
    gone.length > 0 && open.get(sessionId) === "unknown" ? undefined : open.get(sessionId),
    ...runs
      .filter((run) => !hasEnded(run))
      .map((run) => (run.data ? livenessOfRun(run, run.data) : isRecent ? "running" : undefined)),
  ];
  if (processes.includes("running")) return { state: "live", mayBeRunning: true };
  if (processes.includes("unknown")) {
    // A sandbox hides even the session that runs this command.
    const isCalling = callingSessions().includes(sessionId);
    return { state: isCalling ? "live" : "unknown", mayBeRunning: true };
  }
  return { state: isHeard ? howItEnded(db, row, runs.at(-1), ends, livenessOfRun) : "unknown", mayBeRunning: false };
}

function howItEnded(
  db: Db,
  row: SessionRow,
  latest: ObservationOf<"run"> | undefined,
  ends: ObservationOf<"end">[],
  livenessOfRun: (run: ObservationOf<"run">, process: ProcessId) => Liveness,
): SessionState {
  if (latest && !ends.some((end) => end.at >= latest.at)) return latest.data ? "died" : "unknown";
  if (lastStatusOf(db, row.id) !== "open") return "ended";
  // A process that is still closing may yet write the end of its turn.
  const closing = latest?.data && !latest.data.inferred ? livenessOfRun(latest, latest.data) : "gone";
  return ({ running: "ended", gone: "died", unknown: "unknown" } as const)[closing];
}

export function describeSession(
  db: Db,
  row: SessionRow,
  state: SessionState = standingOf(db, row.session_id, row).state,
): Session {
  const { session_id, harness, project, started_at, ended_at, turns } = row;
  const details = detailsOfSession(db, row.id);
  const title = gistOf(maskText(details.name ?? details.opening ?? ""), TITLE_CHARACTERS);
  const on_disk = details.paths.some((path) => fs.existsSync(path));
  return { session_id, harness, project, title, branch: details.branch, started_at, ended_at, turns, on_disk, state };
}

/** Sessions that have turns, newest first. Most callers stop early. */
export function* listSessions(db: Db, scope: Scope, filter: SessionFilter = {}): Generator<ListedSession> {
  const open = openSessions();
  for (const row of sessionsIn(db, scope)) {
    if (row.turns === 0) continue;
    const { state, mayBeRunning } = standingOf(db, row.session_id, row, open);
    if ((filter.state ?? state) === state && !(filter.without && ranCommand(db, row, filter.without)))
      yield { row, state, mayBeRunning };
  }
}

/** A command counts with or without its slash and arguments, and in any letter case. */
export function ranCommand(db: Db, row: SessionRow, command: string): boolean {
  const bare = (text: string): string => text.trim().replace(/^[/$]/, "").toLowerCase();
  const name = bare(command);
  const { typed, invoked } = commandTraces(db, row.id, name);
  const isTyped = (text: string): boolean => {
    // "/wrap" is the command. "wrap the lines" is not, unless the command was configured as plain words.
    const isCommand = /^[/$]/.test(text) || /\s/.test(name);
    return (
      bare(text) === name ||
      (isCommand && bare(text).startsWith(name) && /^[\s.,!]/.test(bare(text).slice(name.length)))
    );
  };
  return invoked || typed.some(isTyped);
}

/** The ids of the sessions that ran this command. One agent can run inside another. */
export function callingSessions(): string[] {
  return HARNESSES.flatMap((harness) => harness.setup.callingSession?.() || []);
}
