// Sessions as people see them: with a title, and a state that depends on what is running now.
import fs from "node:fs";
import { gistOf } from "../derive/summary.js";
import { knownRoots } from "../harness/roots.js";
import type { Db } from "../store/db.js";
import { type FactOf, factsOf } from "../store/facts.js";
import {
  commandTraces,
  detailsOfSessions,
  type Scope,
  type SessionDetails,
  type SessionRow,
  sessionsIn,
} from "../store/queries.js";
import { isRunning } from "../system/process.js";
import type { Session, SessionState } from "../turn.js";
import { maskText } from "./safe.js";

const TITLE_CHARACTERS = 100;
/** Where a session's process cannot be told, as for Codex on Windows, it counts as live this long after its last sign. */
const PRESUMED_LIVE_MS = 12 * 3_600_000;
/** Sessions are described a page at a time, since most callers stop early. */
const PAGE = 32;

export interface ListedSession {
  row: SessionRow;
  session: Session;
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

function stateOf(db: Db, row: SessionRow, details: SessionDetails): SessionState {
  if (!details.has_runs) return "unknown";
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
  return details.last_status === "open" && !isStillClosing ? "died" : "ended";
}

export function* describeSessions(db: Db, rows: readonly SessionRow[]): Generator<ListedSession> {
  const running = runningSessionIds();
  for (let start = 0; start < rows.length; start += PAGE) {
    const page = rows.slice(start, start + PAGE);
    for (const [index, details] of detailsOfSessions(
      db,
      page.map((row) => row.id),
    ).entries()) {
      const row = page[index] as SessionRow;
      const { session_id, harness, project, started_at, ended_at, turns } = row;
      const title = gistOf(maskText(details.title ?? ""), TITLE_CHARACTERS);
      const on_disk = (JSON.parse(details.paths) as string[]).some((path) => fs.existsSync(path));
      const state = running.has(session_id) ? "live" : stateOf(db, row, details);
      yield { row, session: { session_id, harness, project, title, started_at, ended_at, turns, on_disk, state } };
    }
  }
}

export function describeSession(db: Db, row: SessionRow): Session {
  const [listed] = describeSessions(db, [row]);
  return (listed as ListedSession).session;
}

/** Sessions that have turns, newest first. */
export function* listSessions(db: Db, scope: Scope, { state, without }: SessionFilter = {}): Generator<ListedSession> {
  for (const listed of describeSessions(
    db,
    sessionsIn(db, scope).filter((row) => row.turns > 0),
  )) {
    if ((!state || listed.session.state === state) && !(without && ranCommand(db, listed.row, without))) yield listed;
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
  { row, session }: ListedSession,
  endCommand: string | undefined,
): "died" | "no-end-command" | undefined {
  if (session.state === "live") return undefined;
  if (session.state === "died") return "died";
  return endCommand && !ranCommand(db, row, endCommand) ? "no-end-command" : undefined;
}
