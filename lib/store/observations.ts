// Observations are the part of the archive that no transcript holds: what a hook saw, or a harness logged elsewhere.

import type { ObservedEnding } from "../derive/assemble.js";
import type { RawTurn } from "../model/turn.js";
import type { ProcessId } from "../platform/process.js";
import type { Db, Value } from "./db.js";
import { schemaVersion } from "./migrations.js";

interface ObservationData {
  /** A process started or resumed the session, or ended it. The key names the process. */
  run: ProcessId | null;
  end: null;
  outcome: ObservedEnding;
  /** A request from the harness's prompt history. The key is its fingerprint. */
  prompt: { text: string; cwd: string; project: string | null };
  /** A turn whose bytes were lost to damage, as it read before. The key is its fingerprint. */
  turn: RawTurn;
  /** The records after a hole that read as a turn, but are the end of one. The key is that fingerprint. */
  remnant: null;
  title: string;
  /** The person was told that this session did not end well. */
  noticed: null;
  /** The process of a run was seen to be gone. The key is the run's. A sandbox could not see that for itself. */
  gone: null;
  /** Its brief was given to the session that the key names, or printed for a person if the key is empty. */
  rescued: null;
}

export type ObservationKind = keyof ObservationData;

export interface ObservationOf<Kind extends ObservationKind> {
  kind: Kind;
  key: string;
  at: string;
  data: ObservationData[Kind];
}

export type Observation = { [Kind in ObservationKind]: ObservationOf<Kind> }[ObservationKind] & {
  harness: string;
  session_id: string;
  /** Leaves an existing observation of the same key as it is. Otherwise the later one holds. */
  onlyIfNew?: boolean;
};

/** Returns whether the store changed. */
export function saveObservation(db: Db, session: number, observation: Observation): boolean {
  const sql = `INSERT INTO observations VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET at = excluded.at, data = excluded.data WHERE excluded.at > at AND NOT ?`;
  const { kind, key, at, data, onlyIfNew = false } = observation;
  if (kind === "outcome") db.run("INSERT OR IGNORE INTO endings VALUES (?, ?, NULL)", session, key);
  return db.run(sql, session, kind, key, at, JSON.stringify(data), Number(onlyIfNew)) > 0;
}

/** A row with its data parsed. Undefined for a damaged one, which `doctor` reports. */
export function observationIn<Parsed = Observation>(
  row: { data: string } & Record<string, unknown>,
): Parsed | undefined {
  try {
    return { ...row, data: JSON.parse(row.data) } as Parsed;
  } catch {
    return undefined;
  }
}

/** Oldest first. */
export function observationsOf<Kind extends ObservationKind>(
  db: Db,
  session: number,
  kind: Kind,
): ObservationOf<Kind>[] {
  return db
    .all<{ data: string }>("SELECT * FROM observations WHERE session = ? AND kind = ? ORDER BY at", session, kind)
    .flatMap((row) => observationIn<ObservationOf<Kind>>(row) ?? []);
}

/** Also of a backup in format 1, which is never migrated. */
export function allObservations(db: Db): Observation[] {
  const table = schemaVersion(db) === 1 ? "facts" : "observations";
  const sql = `SELECT harness, session_id, kind, key, at, data FROM ${table} JOIN sessions ON sessions.id = session`;
  return db.all<{ data: string }>(sql).flatMap((row) => observationIn(row) ?? []);
}

export type Ending = ObservationOf<"outcome"> & { turn: string | null };

function endingsWhere(db: Db, condition: string, ...values: Value[]): Ending[] {
  const sql = `SELECT key, at, data, turn FROM endings CROSS JOIN observations USING (session, key)
    WHERE kind = 'outcome' AND ${condition} ORDER BY at`;
  return db.all<{ data: string }>(sql, ...values).flatMap((row) => observationIn<Ending>(row) ?? []);
}

export function endingsOfSession(db: Db, session: number): Ending[] {
  return endingsWhere(db, "session = ?", session);
}

export function unplacedEndings(db: Db, session: number): Ending[] {
  return endingsWhere(db, "session = ? AND turn IS NULL", session);
}

export function endingsOfTurn(db: Db, session: number, turn: string): ObservedEnding[] {
  return endingsWhere(db, "session = ? AND turn = ?", session, turn).map(({ data }) => data);
}

export function attachEnding(db: Db, session: number, key: string, turn: string): void {
  db.run("UPDATE endings SET turn = ? WHERE session = ? AND key = ?", turn, session, key);
}

/** For a session that has no holes any more: drops what stood in for its bytes. Returns whether there was any. */
export function releaseKeptTurns(db: Db, session: number): boolean {
  const sql = `DELETE FROM observations WHERE session = ? AND (kind = 'remnant'
    OR kind = 'turn' AND key IN (SELECT key FROM drafts WHERE session = ? AND file > 0))`;
  return db.run(sql, session, session) > 0;
}

/** Whether any hook has seen the session's process. */
export function hasRuns(db: Db, session: number): boolean {
  return db.get("SELECT 1 FROM observations WHERE session = ? AND kind IN ('run', 'end')", session) !== undefined;
}
