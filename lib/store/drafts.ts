// Drafts, and the links between them.

import type { TurnDrafts } from "../derive/assemble.js";
import { chooseDrafts } from "../derive/copies.js";
import { hasWork, type TurnDraft, typedIn } from "../derive/draft.js";
import type { KnownSession } from "../derive/placement.js";
import { isAgentKey } from "../model/events.js";
import type { SessionName } from "../model/turn.js";
import { packText, unpackText } from "./chunk.js";
import type { Db } from "./db.js";
import { endingsOfTurn } from "./observations.js";

/** The `file` of a draft that stands in for a missing record. */
export const NO_FILE = 0;

export interface StoredDraft {
  session: number;
  file: number;
  key: string;
  /** The fingerprint of the turn that it belongs to. */
  turn: string | null;
  draft: TurnDraft;
}

type DraftRow = Omit<StoredDraft, "draft"> & { data: Uint8Array };

/** Drafts that are at hand, by `draftName`. */
export type ChangedDrafts = Map<string, Omit<StoredDraft, "turn">>;

export function draftName(file: number, key: string): string {
  return `${file} ${key}`;
}

export function loadDraft(db: Db, file: number, key: string): TurnDraft | undefined {
  const data = db.value<Uint8Array>("SELECT data FROM drafts WHERE file = ? AND key = ?", file, key);
  return data === undefined ? undefined : JSON.parse(unpackText(data));
}

/** Returns the turn that the draft belongs to, where that is known. */
export function saveDraft(db: Db, session: number, file: number, key: string, draft: TurnDraft): string | null {
  const isAgent = isAgentKey(key);
  // A run in which the model did nothing, or only housekeeping, is never placed by its time.
  const startedAt = isAgent && !hasWork(draft) ? null : draft.started_at;
  const turn = isAgent || draft.request === undefined ? null : key;
  const saved = db.value<string | null>(
    `INSERT INTO drafts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET turn = coalesce(excluded.turn, turn),
       (unlinked, started_at, end, has_intent, data) = (excluded.unlinked, excluded.started_at, excluded.end, excluded.has_intent, excluded.data)
     RETURNING turn`,
    ...[session, file, key, turn, Number(isAgent), startedAt, draft.start, draft.end],
    ...[
      Number(Boolean(draft.todos ?? draft.plan ?? draft.recaps ?? draft.answers[0] ?? typedIn(draft, "followup")[0])),
      packText(JSON.stringify(draft)),
    ],
  );
  return saved ?? null;
}

export function saveLink(db: Db, session: number, alias: string, target: string): void {
  db.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", session, alias, target);
}

export function knownSession(db: Db, session: number): KnownSession {
  const name = db.get<SessionName>("SELECT harness, session_id FROM sessions WHERE id = ?", session) as SessionName;
  const running = `SELECT key FROM drafts WHERE session = ? AND unlinked = 0 AND started_at <= ? AND start < ? AND key = turn
    ORDER BY started_at DESC, id DESC LIMIT 1`;
  return {
    ...name,
    targetOf: (alias) => db.value("SELECT target FROM links WHERE session = ? AND alias = ?", session, alias),
    turnRunningAt: (time, byte = Number.MAX_SAFE_INTEGER) => db.value(running, session, time, byte),
  };
}

/** A subagent's run whose link to a turn has not arrived yet. */
export interface UnlinkedRun {
  id: number;
  key: string;
  turn: string | null;
  started_at: string | null;
}

export function unlinkedRuns(db: Db, session: number): UnlinkedRun[] {
  return db.all("SELECT id, key, turn, started_at FROM drafts WHERE session = ? AND unlinked = 1", session);
}

export function attachRun(db: Db, id: number, turn: string | null, isLinked: boolean): void {
  db.run("UPDATE drafts SET turn = ?, unlinked = ? WHERE id = ?", turn, Number(!isLinked), id);
}

/** Takes from a turn all its subagents' runs, for good. */
export function detachRuns(db: Db, turn: string): void {
  db.run("UPDATE drafts SET turn = NULL, unlinked = 0 WHERE turn = ? AND key != turn", turn);
}

export function detachDraft(db: Db, file: number, key: string): void {
  db.run("UPDATE drafts SET turn = NULL WHERE file = ? AND key = ?", file, key);
}

export function deleteStandIns(db: Db, turn: string): void {
  db.run("DELETE FROM drafts WHERE turn = ? AND file = ?", turn, NO_FILE);
}

/** The files that have a turn's own draft. */
export function filesWithCopyOf(db: Db, turn: string): number[] {
  return db.column("SELECT file FROM drafts WHERE turn = ? AND key = turn", turn);
}

/** Whether any transcript of the session holds a turn. */
export function hasRecordedTurn(db: Db, session: number): boolean {
  return db.get("SELECT 1 FROM drafts WHERE session = ? AND file != ? AND key = turn", session, NO_FILE) !== undefined;
}

/** All that is stored about one turn, with the copies that forks and earlier generations hold sorted out. */
export interface TurnSources extends TurnDrafts {
  /** The session that had the turn first. */
  session: number;
  /** The turn's own draft first, then its subagents'. */
  stored: [StoredDraft, ...StoredDraft[]];
  /** The file that says which project the turn is in. */
  homeFile: number;
}

export function sourcesOf(db: Db, fingerprint: string, atHand?: ChangedDrafts): TurnSources | undefined {
  const parsed = ({ data, ...row }: DraftRow): StoredDraft => {
    return { ...row, draft: atHand?.get(draftName(row.file, row.key))?.draft ?? JSON.parse(unpackText(data)) };
  };
  const rows = db.all<DraftRow>(
    "SELECT session, file, key, turn, data FROM drafts WHERE turn = ? ORDER BY (SELECT born FROM files WHERE id = file), file",
    fingerprint,
  );
  const chosen = chooseDrafts(fingerprint, rows.map(parsed));
  if (!chosen) return undefined;
  const { original, home, own, agents } = chosen;
  return {
    session: original.session,
    stored: [own, ...agents],
    homeFile: home.file,
    own: own.draft,
    agents: agents.map((agent) => agent.draft),
    outcomes: endingsOfTurn(db, original.session, fingerprint),
  };
}

/** The fingerprints of every turn in a session's files, in order, a fork's copies included. */
export function turnsInSession(db: Db, session: number): string[] {
  return db.column(
    "SELECT turn FROM drafts WHERE session = ? AND turn NOT NULL GROUP BY turn ORDER BY min(started_at), min(id)",
    session,
  );
}

/** Where each draft of a file lies, to name the turn that holds a byte. */
export function extentsInFile(db: Db, file: number): { turn: string; start: number; end: number }[] {
  return db.all("SELECT turn, start, end FROM drafts WHERE file = ? AND turn NOT NULL ORDER BY start", file);
}

/** The turns of a session that hold to-dos, a plan, a recap, or what the person said meanwhile, in order. */
export function fingerprintsWithIntent(db: Db, session: number): string[] {
  return db.column(
    `SELECT key FROM drafts WHERE session = ? AND key = turn AND has_intent
     GROUP BY key ORDER BY min(started_at), min(id)`,
    session,
  );
}

export function turnsInFile(db: Db, file: number): string[] {
  return db.column("SELECT key FROM drafts WHERE file = ? AND key = turn", file);
}

/** Transcripts that gave neither a turn nor a subagent's run. */
export function filesWithoutTurns(db: Db): number[] {
  return db.column(
    `SELECT id FROM files WHERE role != 'side' AND format != 'snapshot' AND size > 0 AND NOT EXISTS (
       SELECT 1 FROM drafts WHERE file = files.id AND (turn NOT NULL OR key GLOB 'agent:*'))`,
  );
}
