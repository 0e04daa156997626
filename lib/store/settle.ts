// Derives turns, their index entries and their sessions again from the parts that changed.
import { crc32 } from "node:zlib";
import { assemble, isRedundant, textToIndex, usageByModel } from "../derive/assemble.js";
import { indexText } from "../derive/index-text.js";
import { promptAlias } from "../harness/events.js";
import type { Db } from "./db.js";
import { attachOutcome, deleteFact, factsOf } from "./facts.js";
import {
  type ChangedParts,
  placeAgents,
  resolveLink,
  savePart,
  sourcesOf,
  type TurnSources,
  turnRunningAt,
} from "./parts.js";
import { recoverPrompts } from "./recovered.js";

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

function projectOf(db: Db, { homeFile, own }: TurnSources): string | null {
  return own.recovered?.project ?? db.value<string>("SELECT project FROM files WHERE id = ?", homeFile) ?? null;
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
  const text = textToIndex(sources, turn);
  const textCrc = crc32(text);
  const doc = before?.doc ?? db.value<number>("SELECT coalesce(max(doc), 0) + 1 FROM turns") ?? 1;
  const lists = [turn.tools, turn.files, turn.files_read, turn.commands, turn.usage, usageByModel(sources)];
  db.run(
    `INSERT OR REPLACE INTO turns
     SELECT ?, harness, session_id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, id, ?, ?, ? FROM sessions WHERE id = ?`,
    ...[fingerprint, projectOf(db, sources), turn.cwd, turn.branch, turn.model, turn.started_at, turn.ended_at],
    ...[
      turn.status,
      Number(sources.own.recovered?.isPromptOnly ?? false),
      turn.summary,
      turn.request,
      JSON.stringify(turn.followups),
    ],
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
