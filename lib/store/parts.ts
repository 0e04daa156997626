// Parts and the links between them. Files are read in any order, so who belongs to whom is settled here.
import type { TurnParts } from "../derive/assemble.js";
import { chooseParts } from "../derive/copies.js";
import { hasWork, type Part } from "../derive/part.js";
import { isAgentKey, originalAlias } from "../harness/events.js";
import { fingerprint } from "../turn.js";
import { packText, unpackText } from "./chunk.js";
import type { Db } from "./db.js";
import { type FactOf, factsOf } from "./facts.js";

/** The `file` of a part that comes from the prompt history. */
export const NO_FILE = 0;
/** Subagents nest a few levels deep. The cap ends a cycle in damaged input. */
const MAX_LINK_STEPS = 32;

export interface StoredPart {
  session: number;
  file: number;
  key: string;
  /** The fingerprint of the turn that it belongs to. */
  turn: string | null;
  part: Part;
}

type PartRow = Omit<StoredPart, "part"> & { data: Uint8Array };

/** Parts that are at hand, by `partName`. */
export type ChangedParts = Map<string, Omit<StoredPart, "turn">>;

export function partName(file: number, key: string): string {
  return `${file} ${key}`;
}

export function loadPart(db: Db, file: number, key: string): Part | undefined {
  const data = db.value<Uint8Array>("SELECT data FROM parts WHERE file = ? AND key = ?", file, key);
  return data === undefined ? undefined : JSON.parse(unpackText(data));
}

/** Returns the turn that the part belongs to, where that is known. */
export function savePart(db: Db, session: number, file: number, key: string, part: Part): string | null {
  const isAgent = isAgentKey(key);
  // A run in which the model did nothing, or only housekeeping, is never placed by its time.
  const startedAt = isAgent && !hasWork(part) ? null : part.started_at;
  const turn = isAgent || part.request === undefined ? null : key;
  const saved = db.value<string | null>(
    `INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET turn = coalesce(excluded.turn, turn),
       (unlinked, started_at, end, has_plans, data) = (excluded.unlinked, excluded.started_at, excluded.end, excluded.has_plans, excluded.data)
     RETURNING turn`,
    ...[session, file, key, turn, Number(isAgent), startedAt, part.start, part.end],
    ...[Number(Boolean(part.todos ?? part.plan)), packText(JSON.stringify(part))],
  );
  return saved ?? null;
}

export function saveLink(db: Db, session: number, alias: string, target: string): void {
  db.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", session, alias, target);
}

/** The names that a session's links lead through from `alias`. Aliases have a colon, and fingerprints none. */
function linkChain(db: Db, session: number, alias: string): string[] {
  const chain: string[] = [];
  for (let name: string | undefined = alias; name && chain.push(name) < MAX_LINK_STEPS && name.includes(":"); ) {
    name = db.value<string>("SELECT target FROM links WHERE session = ? AND alias = ?", session, name);
  }
  return chain;
}

/** The fingerprint that a session's links lead to from `alias`. */
export function resolveLink(db: Db, session: number, alias: string): string | undefined {
  return linkChain(db, session, alias).find((name) => !name.includes(":"));
}

/** The session's turn that began last, at or before `time`. */
export function turnRunningAt(db: Db, session: number, time: string): string | undefined {
  return db.value(
    `SELECT key FROM parts WHERE session = ? AND unlinked = 0 AND started_at <= ? AND key = turn
     ORDER BY started_at DESC, id DESC LIMIT 1`,
    session,
    time,
  );
}

/**
 * Gives each subagent run that has no link yet to a turn: by its link if one has arrived, else for now to the turn
 * that was running when it began, else to a turn of its own. Returns the turns that gained or lost one.
 */
export function placeAgents(db: Db, session: number): string[] {
  type Row = { id: number; key: string; turn: string | null; started_at: string | null };
  const rows = db.all<Row>("SELECT id, key, turn, started_at FROM parts WHERE session = ? AND unlinked = 1", session);
  return rows.flatMap(({ id, key, turn: before, started_at }) => {
    const linked = resolveLink(db, session, originalAlias(key)) ?? resolveLink(db, session, key);
    const turn = linked ?? (started_at && (turnRunningAt(db, session, started_at) ?? orphanTurn(db, session, key)));
    if (linked || turn !== before)
      db.run("UPDATE parts SET turn = ?, unlinked = ? WHERE id = ?", turn, Number(!linked), id);
    return turn === before ? [] : [before, turn].flatMap((it) => it ?? []);
  });
}

/** The turn of a run whose parent is missing. The runs that it launched share it. */
function orphanTurn(db: Db, session: number, key: string): string {
  const owner = db.get<{ harness: string; session_id: string }>(
    "SELECT harness, session_id FROM sessions WHERE id = ?",
    session,
  );
  return fingerprint(owner?.harness ?? "", `${owner?.session_id}\n${linkChain(db, session, key).findLast(isAgentKey)}`);
}

/** All that is stored about one turn, with the copies that forks and earlier generations hold sorted out. */
export interface TurnSources extends TurnParts {
  /** The session that had the turn first. */
  session: number;
  /** The turn's own part first, then its subagents'. */
  stored: [StoredPart, ...StoredPart[]];
  /** The file that says which project the turn is in. */
  homeFile: number;
  outcomeFacts: FactOf<"outcome">[];
}

export function sourcesOf(db: Db, fingerprint: string, atHand?: ChangedParts): TurnSources | undefined {
  const parsed = ({ data, ...row }: PartRow): StoredPart => {
    return { ...row, part: atHand?.get(partName(row.file, row.key))?.part ?? JSON.parse(unpackText(data)) };
  };
  const rows = db.all<PartRow>(
    "SELECT session, file, key, turn, data FROM parts WHERE turn = ? ORDER BY (SELECT born FROM files WHERE id = file), file",
    fingerprint,
  );
  const chosen = chooseParts(fingerprint, rows.map(parsed));
  if (!chosen) return undefined;
  const { original, own, agents } = chosen;
  const outcomeFacts = factsOf(db, original.session, "outcome").filter((fact) => fact.turn === fingerprint);
  return {
    session: original.session,
    stored: [own, ...agents],
    homeFile: original.file,
    outcomeFacts,
    own: own.part,
    agents: agents.map((agent) => agent.part),
    outcomes: outcomeFacts.map((fact) => fact.data),
  };
}

/** The fingerprints of every turn in a session's files, in order, a fork's copies included. */
export function turnsInSession(db: Db, session: number): string[] {
  return db.column(
    "SELECT turn FROM parts WHERE session = ? AND turn NOT NULL GROUP BY turn ORDER BY min(started_at), min(id)",
    session,
  );
}

/** Where each part of a file lies, to name the turn that holds a byte. */
export function extentsInFile(db: Db, file: number): { turn: string; start: number; end: number }[] {
  return db.all("SELECT turn, start, end FROM parts WHERE file = ? AND turn NOT NULL ORDER BY start", file);
}

/** The turns of a session that wrote to-dos or a plan, in order. */
export function fingerprintsWithPlans(db: Db, session: number): string[] {
  return db.column(
    `SELECT key FROM parts WHERE session = ? AND key = turn AND has_plans
     GROUP BY key ORDER BY min(started_at), min(id)`,
    session,
  );
}

export function turnsInFile(db: Db, file: number): string[] {
  return db.column("SELECT key FROM parts WHERE file = ? AND key = turn", file);
}

/** Transcripts that gave neither a turn nor a subagent's run. */
export function filesWithoutTurns(db: Db): number[] {
  return db.column(
    `SELECT id FROM files WHERE role != 'side' AND size > 0 AND NOT EXISTS (
       SELECT 1 FROM parts WHERE file = files.id AND (turn NOT NULL OR key GLOB 'agent:*'))`,
  );
}
