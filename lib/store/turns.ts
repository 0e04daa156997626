// Writes the derived rows of turns and sessions.

import { crc32 } from "node:zlib";
import type { TurnContent } from "../derive/assemble.js";
import { lengthOf, type TextParts } from "../derive/searchable.js";
import type { Usage } from "../model/turn.js";
import { indexCommits } from "./commits.js";
import type { Db, Value } from "./db.js";
import { indexFiles, type TurnPlace, unindexFiles } from "./file-operations.js";
import { unindexText } from "./search-index.js";

export interface DerivedTurn extends TurnContent, TurnPlace {
  fingerprint: string;
  session: number;
  prompt_only: boolean;
  follows: string | null;
  usage_by_model: Record<string, Usage>;
  /** What the search index is to hold. */
  text: TextParts;
}

/** `doc` numbers a turn in the indexes, and stays the same while the turn grows. */
export interface SavedTurn {
  doc: number;
  session: number;
  text_crc: number;
}

const PLAIN =
  "fingerprint project cwd branch model started_at ended_at status summary request response session project_id checkout follows".split(
    " ",
  ) as (keyof DerivedTurn)[];
/** The columns of `turns` that hold JSON text. */
export const JSON_COLUMNS = [
  "followups",
  "tools",
  "files",
  "files_read",
  "commands",
  "commits",
  "pull_requests",
  "usage",
  "usage_by_model",
] as const;
const COLUMNS = [...PLAIN, ...JSON_COLUMNS, "prompt_only", "doc", "text_length", "text_crc"];
const SAVE = `INSERT OR REPLACE INTO turns (harness, session_id, ${COLUMNS})
  SELECT harness, session_id, ${COLUMNS.map(() => "?")} FROM sessions WHERE id = ?`;

export function savedTurn(db: Db, fingerprint: string): SavedTurn | undefined {
  return db.get("SELECT doc, session, text_crc FROM turns WHERE fingerprint = ?", fingerprint);
}

/** Its text is the caller's to index. */
export function saveTurn(db: Db, turn: DerivedTurn, before: SavedTurn | undefined): SavedTurn {
  const doc = before?.doc ?? db.value<number>("SELECT coalesce(max(doc), 0) + 1 FROM turns") ?? 1;
  const text_crc = crc32(Object.values(turn.text).join("\0"));
  db.run(
    SAVE,
    ...PLAIN.map((column) => turn[column] as Value),
    ...JSON_COLUMNS.map((column) => JSON.stringify(turn[column])),
    ...[Number(turn.prompt_only), doc, lengthOf(turn.text), text_crc, turn.session],
  );
  indexFiles(db, doc, turn);
  indexCommits(db, doc, turn.commits);
  return { doc, session: turn.session, text_crc };
}

export function deleteTurn(db: Db, { doc }: SavedTurn): void {
  unindexFiles(db, doc);
  indexCommits(db, doc, []);
  unindexText(db, doc);
  db.run("DELETE FROM turns WHERE doc = ?", doc);
}

/** The id of a session's row, which is added if there is none. */
export function sessionRow(db: Db, harness: string, sessionId: string): number {
  const known = db.value<number>("SELECT id FROM sessions WHERE session_id = ? AND harness = ?", sessionId, harness);
  return known ?? db.insert("INSERT INTO sessions (session_id, harness) VALUES (?, ?)", sessionId, harness);
}

/** Sums a session's row up again from its turns. */
export function refreshSession(db: Db, session: number): void {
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
