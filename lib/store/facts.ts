// Facts are the part of the archive that no transcript holds.
import type { ObservedOutcome } from "../derive/assemble.js";
import type { ProcessId } from "../system/process.js";
import type { Turn } from "../turn.js";
import type { Db } from "./db.js";

interface FactData {
  /** A process started or resumed the session, or ended it. The key names the process. */
  run: ProcessId | null;
  end: null;
  outcome: ObservedOutcome;
  /** A request from the harness's prompt history. The key is its fingerprint. */
  prompt: { text: string; cwd: string; project: string | null };
  /** A turn whose bytes were lost to damage, as it read before. The key is its fingerprint. */
  turn: Turn;
  /** The records after a hole that read as a turn, but are the end of one. The key is that fingerprint. */
  remnant: null;
  title: string;
  /** The person was told that this session did not end well. */
  noticed: null;
}

export type FactKind = keyof FactData;

export interface FactOf<Kind extends FactKind> {
  kind: Kind;
  key: string;
  at: string;
  data: FactData[Kind];
  /** For an outcome, the fingerprint of its turn, once that is known. */
  turn?: string | null;
}

export type Fact = { [Kind in FactKind]: FactOf<Kind> }[FactKind] & {
  harness: string;
  session_id: string;
  /** Leaves an existing fact of the same key as it is. Otherwise the later one holds. */
  onlyIfNew?: boolean;
};

/** Returns whether the store changed. */
export function saveFact(db: Db, session: number, fact: Fact): boolean {
  const sql = `INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET at = excluded.at, data = excluded.data WHERE excluded.at > at AND NOT ?`;
  const { kind, key, at, turn = null, data, onlyIfNew = false } = fact;
  return db.run(sql, session, kind, key, at, turn, JSON.stringify(data), Number(onlyIfNew)) > 0;
}

/** A row with its data parsed. Undefined for a damaged one, which `doctor` reports. */
export function factIn<Parsed = Fact>(row: { data: string } & Record<string, unknown>): Parsed | undefined {
  try {
    return { ...row, data: JSON.parse(row.data) } as Parsed;
  } catch {
    return undefined;
  }
}

/** Oldest first. */
export function factsOf<Kind extends FactKind>(db: Db, session: number, kind: Kind): FactOf<Kind>[] {
  return db
    .all<{ data: string }>("SELECT * FROM facts WHERE session = ? AND kind = ? ORDER BY at", session, kind)
    .flatMap((row) => factIn<FactOf<Kind>>(row) ?? []);
}

export function allFacts(db: Db): Fact[] {
  const sql = "SELECT harness, session_id, kind, key, at, turn, data FROM facts JOIN sessions ON sessions.id = session";
  return db.all<{ data: string }>(sql).flatMap((row) => factIn(row) ?? []);
}

export function attachOutcome(db: Db, session: number, key: string, turn: string): void {
  db.run("UPDATE facts SET turn = ? WHERE session = ? AND kind = 'outcome' AND key = ?", turn, session, key);
}

export function deleteFact(db: Db, session: number, { kind, key }: FactOf<FactKind>): void {
  db.run("DELETE FROM facts WHERE session = ? AND kind = ? AND key = ?", session, kind, key);
}

/** Whether any hook has seen the session's process. */
export function hasRuns(db: Db, session: number): boolean {
  return db.get("SELECT 1 FROM facts WHERE session = ? AND kind IN ('run', 'end')", session) !== undefined;
}
