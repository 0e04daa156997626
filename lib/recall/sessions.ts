// Sessions as people see them: with a title, and a state that depends on what is running now.
import fs from "node:fs";
import { gistOf } from "../derive/summary.js";
import { knownRoots } from "../harness/roots.js";
import type { Db } from "../store/db.js";
import { type FactOf, factsOf, hasRuns } from "../store/facts.js";
import {
  commandTraces,
  detailsOfSession,
  lastStatusOf,
  type Scope,
  type SessionRow,
  sessionsIn,
} from "../store/queries.js";
import { isRunning } from "../system/process.js";
import type { Session, SessionState } from "../turn.js";
import { maskText } from "./safe.js";

const TITLE_CHARACTERS = 100;
/** Where a session's process cannot be told, as for Codex on Windows, it counts as live this long after its last sign. */
const PRESUMED_LIVE_MS = 12 * 3_600_000;

export interface ListedSession {
  row: SessionRow;
  state: SessionState;
}

export interface SessionFilter {
  state?: SessionState;
  /** Only sessions that never ran this command. */
  without?: string;
}

/** Ids of the sessions that their harness says are running, which hooks may never have seen start. */
export function runningSessionIds(): Set<string> {
  return new Set(knownRoots().flatMap(({ harness, root }) => harness.runningSessions?.(root) ?? []));
}

function stateOf(db: Db, row: SessionRow, running: Set<string>): SessionState {
  if (running.has(row.session_id)) return "live";
  if (!hasRuns(db, row.id)) return "unknown";
  const [runs, ends] = [factsOf(db, row.id, "run"), factsOf(db, row.id, "end")];
  const hasEnded = (run: FactOf<"run">): boolean =>
    ends.some((end) => end.at >= run.at && (end.key === run.key || !end.key || !run.key));
  const lastSign = Date.parse([runs.at(-1)?.at ?? "", row.ended_at ?? ""].sort()[1] ?? "");
  const isAlive = (run: FactOf<"run">): boolean =>
    run.data ? isRunning(run.data) : Date.now() - lastSign < PRESUMED_LIVE_MS;
  if (runs.some((run) => !hasEnded(run) && isAlive(run))) return "live";
  const latest = runs.at(-1);
  if (latest && !ends.some((end) => end.at >= latest.at)) return latest.data ? "died" : "unknown";
  const isStillClosing = latest?.data && !latest.data.inferred && isRunning(latest.data);
  return lastStatusOf(db, row.id) === "open" && !isStillClosing ? "died" : "ended";
}

export function describeSession(
  db: Db,
  row: SessionRow,
  state: SessionState = stateOf(db, row, runningSessionIds()),
): Session {
  const { session_id, harness, project, started_at, ended_at, turns } = row;
  const details = detailsOfSession(db, row.id);
  const title = gistOf(maskText(details.title), TITLE_CHARACTERS);
  const on_disk = details.paths.some((path) => fs.existsSync(path));
  return { session_id, harness, project, title, started_at, ended_at, turns, on_disk, state };
}

/** Sessions that have turns, newest first. Most callers stop early. */
export function* listSessions(db: Db, scope: Scope, filter: SessionFilter = {}): Generator<ListedSession> {
  const running = runningSessionIds();
  for (const row of sessionsIn(db, scope)) {
    if (row.turns === 0) continue;
    const state = stateOf(db, row, running);
    if ((filter.state ?? state) === state && !(filter.without && ranCommand(db, row, filter.without)))
      yield { row, state };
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

/** Why a session that is over never reached the team's memory, if it did not. */
export function mishapOf(
  db: Db,
  { row, state }: ListedSession,
  endCommand: string | undefined,
): "died" | "no-end-command" | undefined {
  if (state === "live") return undefined;
  if (state === "died") return "died";
  return endCommand && !ranCommand(db, row, endCommand) ? "no-end-command" : undefined;
}
