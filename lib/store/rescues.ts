// What the choice of a session to rescue reads.
import type { GitCommit, Status } from "../model/turn.js";
import type { Db } from "./db.js";
import type { SessionRow } from "./queries.js";
import { IS_RESCUE } from "./queries.js";

export interface LastTurn {
  status: Status;
  cwd: string | null;
  checkout: string | null;
}

export function lastTurnOf(db: Db, session: number): LastTurn | undefined {
  const sql = "SELECT status, cwd, checkout FROM turns WHERE session = ? ORDER BY started_at DESC, doc DESC";
  return db.get(sql, session);
}

/** Of these sessions, those that may have died or stopped on an error: all but the ones that are plainly in order. */
export function doubtfulSessions(db: Db, sessions: readonly SessionRow[]): Set<number> {
  const last = (kind: string): string =>
    `(SELECT max(at) FROM observations WHERE session = value AND kind = '${kind}')`;
  const sql = `SELECT value FROM json_each(?) WHERE ${last("run")} > coalesce(${last("end")}, '')
    OR (SELECT status FROM turns WHERE session = value ORDER BY started_at DESC, doc DESC) IN ('open', 'error')`;
  return new Set(db.column<number>(sql, JSON.stringify(sessions.map(({ id }) => id))));
}

export interface RescueRequest {
  session: number;
  session_id: string;
  request: string;
  started_at: string;
  checkout: string | null;
}

/** The turns in which a person typed /rescue, oldest first. */
export function rescueRequests(db: Db): RescueRequest[] {
  return db.all(`SELECT session, session_id, request, started_at, checkout FROM turns
    WHERE ${IS_RESCUE} AND started_at NOT NULL ORDER BY started_at`);
}

/** One line about each of some turns. `short_request` is whole where it is short, and otherwise empty. */
export interface TurnOutline {
  fingerprint: string;
  started_at: string | null;
  follows: string | null;
  short_request: string;
  commits: GitCommit[];
  pull_requests: string[];
}

export function outlinesOf(db: Db, fingerprints: readonly string[], shortCharacters: number): TurnOutline[] {
  const sql = `SELECT fingerprint, started_at, follows, iif(length(request) <= ?, request, '') AS short_request, commits, pull_requests
    FROM json_each(?) AS wanted CROSS JOIN turns ON fingerprint = wanted.value ORDER BY wanted.key`;
  return db
    .all<Omit<TurnOutline, "commits" | "pull_requests"> & Record<"commits" | "pull_requests", string>>(
      sql,
      shortCharacters,
      JSON.stringify(fingerprints),
    )
    .map((row) => ({ ...row, commits: JSON.parse(row.commits), pull_requests: JSON.parse(row.pull_requests) }));
}
