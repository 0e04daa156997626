// Looks for damage. SQLite checks its own structure, but has no checksum for what a row holds.
import { archivedPieces } from "./archive.js";
import { unpackText } from "./chunk.js";
import type { Db } from "./db.js";
import { sourcesOf } from "./drafts.js";
import { allFiles, type StoredFile } from "./files.js";
import { asStoreError } from "./open.js";
import { JSON_COLUMNS } from "./turns.js";

/** A run of NULs this long in a turn's text is a zeroed sector, unless the transcript has it too. */
const ZEROED_BYTES = 500;
const DRAFTS_AT_ONCE = 256;

/** SQLite's first complaint about the file, if it has one. */
export function structuralFault(db: Db): string | undefined {
  try {
    const verdict = db.value<string>("PRAGMA integrity_check(1)");
    return verdict === "ok" ? undefined : verdict;
  } catch (error) {
    if (asStoreError(error)?.kind !== "damaged") throw error;
    return "its structure cannot be read";
  }
}

/** Damage inside an observation, a turn or a draft, if there is any. */
export function faultInRows(db: Db): string | undefined {
  if (db.get("SELECT 1 FROM observations WHERE NOT json_valid(data)")) return "an observation cannot be read";
  if (!areDraftsReadable(db)) return "a draft of a turn cannot be read";
  const zeroed = db.column<string>(
    "SELECT fingerprint FROM turns WHERE instr(CAST(request AS BLOB), zeroblob(?)) OR instr(CAST(response AS BLOB), zeroblob(?))",
    ...[ZEROED_BYTES, ZEROED_BYTES],
  );
  const isDamaged =
    db.get(`SELECT 1 FROM turns WHERE NOT (${JSON_COLUMNS.map((column) => `json_valid(${column})`).join(" AND ")})`) ||
    zeroed.some((turn) => !JSON.stringify(sourcesOf(db, turn) ?? "").includes("\\u0000".repeat(ZEROED_BYTES)));
  return isDamaged ? "a turn cannot be read" : undefined;
}

function areDraftsReadable(db: Db): boolean {
  for (let last = 0; ; ) {
    const sql = "SELECT id, data FROM drafts WHERE id > ? ORDER BY id LIMIT ?";
    const drafts = db.all<{ id: number; data: Uint8Array }>(sql, last, DRAFTS_AT_ONCE);
    if (drafts.length === 0) return true;
    for (const { id, data } of drafts) {
      last = id;
      try {
        JSON.parse(unpackText(data));
      } catch {
        return false;
      }
    }
  }
}

/** Reads every archived byte back. A hole that is on record is no new damage. */
export async function damagedFiles(db: Db): Promise<StoredFile[]> {
  const damaged = new Set<StoredFile>();
  for await (const { file, lost } of archivedPieces(db, allFiles(db), { goesPastLoss: true })) {
    if (lost === "damaged") damaged.add(file);
  }
  return [...damaged];
}

/** Whether a database is a store at all. */
export function hasArchive(db: Db): boolean {
  return db.value("SELECT count(*) FROM sqlite_schema WHERE name IN ('files', 'chunks', 'sessions')") === 3;
}
