// Derives turns, their index entries and their sessions again from the parts that changed.
import { crc32 } from "node:zlib";
import { assemble, isRedundant, searchableTexts, usageByModel } from "../derive/assemble.js";
import { indexText } from "../derive/index-text.js";
import { emptyPart } from "../derive/part.js";
import { promptAlias } from "../harness/events.js";
import type { Db } from "./db.js";
import { attachOutcome, deleteFact, type FactOf, factsOf } from "./facts.js";
import {
  type ChangedParts,
  NO_FILE,
  placeAgents,
  resolveLink,
  savePart,
  sourcesOf,
  type TurnSources,
  turnRunningAt,
} from "./parts.js";

/** A prompt's history entry and its transcript record are written within this of each other, unless it was queued. */
const SAME_MOMENT_MS = 2000;
const SAME_TEXT_MS = 10 * 60_000;
const END_OF_TIME = "9";

/** What a transaction has changed so far. */
export interface Touched {
  /** Not yet saved: a turn can span many batches, and is packed only once. */
  parts: ChangedParts;
  sessions: Set<number>;
  turns: Set<string>;
  /** Sessions whose prompt-only turns may have to come or go. */
  prompts: Set<number>;
  /** Indexes the turns even where their text is unchanged. */
  reindex?: boolean;
}

/** What is still to be indexed, by document. */
type Texts = Map<number, string>;

export function nothingTouched(): Touched {
  return { parts: new Map(), sessions: new Set(), turns: new Set(), prompts: new Set() };
}

export function settle(db: Db, touched: Touched): void {
  for (const { session, file, key, part } of touched.parts.values()) {
    const turn = savePart(db, session, file, key, part);
    if (turn) touched.turns.add(turn);
  }
  for (const session of touched.sessions) {
    for (const turn of [...placeAgents(db, session), ...placeOutcomes(db, session)]) touched.turns.add(turn);
  }
  const texts: Texts = new Map();
  for (const turn of touched.turns) writeTurn(db, turn, touched, texts);
  // After the real turns, which a recovered prompt must not double.
  for (const session of touched.prompts)
    for (const turn of recoverPrompts(db, session)) writeTurn(db, turn, touched, texts);
  for (const session of touched.sessions) writeSession(db, session);
  // Last and in order: FTS5 writes a segment whenever another statement comes between, or the rowid goes back.
  for (const [doc, text] of [...texts].sort(([a], [b]) => a - b))
    db.run("INSERT OR REPLACE INTO search (rowid, text) VALUES (?, ?)", doc, indexText(text));
}

/** Finds the turn of each outcome that has none yet: Stop can fire before even the request is in the transcript. */
function placeOutcomes(db: Db, session: number): string[] {
  return factsOf(db, session, "outcome").flatMap(({ key, turn: known, data: { promptId } }) => {
    if (known) return [];
    const turn = promptId ? resolveLink(db, session, promptAlias(promptId)) : turnRunningAt(db, session, END_OF_TIME);
    if (turn) attachOutcome(db, session, key, turn);
    return turn ?? [];
  });
}

/** Keeps a part for each of a session's history prompts while no transcript has it. Returns the turns affected. */
function recoverPrompts(db: Db, session: number): string[] {
  const prompts = factsOf(db, session, "prompt");
  if (prompts.length === 0) return [];
  const hasTranscript = db.get("SELECT 1 FROM parts WHERE session = ? AND file != ? AND key = turn", session, NO_FILE);
  return prompts.flatMap((prompt) => {
    const { key, at, data } = prompt;
    if (hasTranscript || isInATranscript(db, prompt)) {
      db.run("DELETE FROM parts WHERE file = ? AND key = ?", NO_FILE, key);
      deleteFact(db, session, prompt);
    } else if (db.get("SELECT 1 FROM parts WHERE file = ? AND key = ?", NO_FILE, key)) {
      return [];
    } else {
      savePart(db, session, NO_FILE, key, {
        ...emptyPart(0),
        request: data.text,
        cwd: data.cwd,
        started_at: at,
        ended_at: at,
      });
    }
    return key;
  });
}

/** Older history entries name no session, and their pastes are placeholders, so time and place must tell. */
function isInATranscript(db: Db, { at, data }: FactOf<"prompt">): boolean {
  const shifted = (ms: number): string => new Date(Date.parse(at) + ms).toISOString();
  const match = db.get(
    `SELECT 1 FROM turns WHERE started_at BETWEEN ? AND ? AND project IS ? AND NOT prompt_only AND (
       started_at BETWEEN ? AND ? OR request = ? OR EXISTS (SELECT 1 FROM json_each(followups) WHERE value = ?))`,
    ...[shifted(-SAME_TEXT_MS), shifted(SAME_TEXT_MS), data.project],
    ...[shifted(-SAME_MOMENT_MS), shifted(SAME_MOMENT_MS), data.text, data.text],
  );
  return match !== undefined;
}

function projectOf(db: Db, fingerprint: string, { homeFile, session }: TurnSources): string | null {
  if (homeFile !== NO_FILE) return db.value<string>("SELECT project FROM files WHERE id = ?", homeFile) ?? null;
  const sql = "SELECT data ->> 'project' FROM facts WHERE session = ? AND kind = 'prompt' AND key = ?";
  return db.value<string>(sql, session, fingerprint) ?? null;
}

export function fileNameOf(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1).toLowerCase();
}

function writeTurn(db: Db, fingerprint: string, touched: Touched, texts: Texts): void {
  type Before = { doc: number; session: number; text_crc: number; files: string };
  const before = db.get<Before>("SELECT doc, session, text_crc, files FROM turns WHERE fingerprint = ?", fingerprint);
  const sources = sourcesOf(db, fingerprint, touched.parts);
  if (before) {
    touched.sessions.add(before.session);
    for (const path of JSON.parse(before.files))
      db.run("DELETE FROM changes WHERE name = ? AND doc = ?", fileNameOf(path), before.doc);
  }
  if (!sources) {
    if (before) {
      db.run("DELETE FROM search WHERE rowid = ?", before.doc);
      texts.delete(before.doc);
    }
    db.run("DELETE FROM turns WHERE fingerprint = ?", fingerprint);
    return;
  }
  touched.sessions.add(sources.session);
  for (const fact of sources.outcomeFacts)
    if (isRedundant(fact.data, sources.own)) deleteFact(db, sources.session, fact);

  const turn = assemble(sources);
  const text = searchableTexts(sources, turn).join("\n");
  const textCrc = crc32(text);
  const doc = before?.doc ?? db.value<number>("SELECT coalesce(max(doc), 0) + 1 FROM turns") ?? 1;
  const lists = [turn.tools, turn.files, turn.files_read, turn.commands, turn.usage, usageByModel(sources)];
  db.run(
    `INSERT OR REPLACE INTO turns
     SELECT ?, harness, session_id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, id, ?, ?, ? FROM sessions WHERE id = ?`,
    ...[
      fingerprint,
      projectOf(db, fingerprint, sources),
      turn.cwd,
      turn.branch,
      turn.model,
      turn.started_at,
      turn.ended_at,
    ],
    ...[turn.status, Number(sources.homeFile === NO_FILE), turn.summary, turn.request, JSON.stringify(turn.followups)],
    ...[turn.response, ...lists.map((list) => JSON.stringify(list)), doc, text.length, textCrc, sources.session],
  );
  for (const path of turn.files) db.run("INSERT OR IGNORE INTO changes VALUES (?, ?)", fileNameOf(path), doc);
  if (touched.reindex || before?.text_crc !== textCrc) texts.set(doc, text);
}

function writeSession(db: Db, session: number): void {
  db.run(
    `UPDATE sessions SET
       (turns, started_at, ended_at) = (SELECT count(*), min(started_at), max(ended_at) FROM turns WHERE session = sessions.id),
       project = coalesce(
         (SELECT project FROM turns WHERE session = sessions.id ORDER BY started_at, doc LIMIT 1),
         (SELECT project FROM files WHERE session = sessions.id AND project NOT NULL ORDER BY role != 'main' LIMIT 1))
     WHERE id = ?`,
    session,
  );
}
