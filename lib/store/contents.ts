// What another store holds, as a merge reads it: a backup, a live store, or a damaged one that was set aside.
import type { Project } from "../model/project.js";
import type { RawTurn, SessionName } from "../model/turn.js";
import type { Chunk, Extent } from "./chunk.js";
import type { Db } from "./db.js";
import { allFiles, type StoredFile } from "./files.js";
import { savedNeverList } from "./maintenance.js";
import { schemaVersion } from "./migrations.js";
import { allObservations, type Observation } from "./observations.js";
import { allProjects } from "./projects.js";

/** A chunk whose bytes are read only when they are needed. */
export interface ListedChunk extends Extent {
  load(): Chunk | undefined;
}

export interface StoreContents {
  files: StoredFile[];
  /** In the order of their bytes. Some may be missing or damaged. */
  chunksOf(file: StoredFile): ListedChunk[];
  observations(): Observation[];
  projects(): Project[];
  turnsOf(session: SessionName): RawTurn[];
  /** Sessions that may have lost a whole file or an observation, which no gap in a file shows. */
  incompleteSessions: SessionName[];
  /** The never-record list that was saved in it. */
  neverList(): string | undefined;
  close(): void;
}

/** The contents of a store whose structure is sound. They stay as they are now, even if hooks write to it. */
export function contentsOf(db: Db): StoreContents {
  db.exec("BEGIN");
  const chunkSql = "SELECT rowid, start, length, crc_before, crc FROM chunks WHERE file = ? ORDER BY start";
  const turnSql = "SELECT * FROM turns WHERE session = (SELECT id FROM sessions WHERE session_id = ? AND harness = ?)";
  return {
    files: allFiles(db),
    chunksOf: (file) =>
      db.all<Extent & { rowid: number }>(chunkSql, file.id).map(({ rowid, ...extent }) => ({
        ...extent,
        load: () => db.get("SELECT * FROM chunks WHERE rowid = ?", rowid),
      })),
    observations: () => allObservations(db),
    projects: () => (schemaVersion(db) > 1 ? allProjects(db) : []),
    turnsOf: ({ harness, session_id }) =>
      db.all<object>(turnSql, session_id, harness).flatMap((row) => turnIn(row) ?? []),
    incompleteSessions: [],
    neverList: () => savedNeverList(db),
    close: () => db.close(),
  };
}

const PLAIN_FIELDS =
  `fingerprint harness session_id project cwd branch model started_at ended_at request response summary
  status`.split(/\s+/);
const JSON_FIELDS = ["followups", "tools", "files", "files_read", "commands", "usage"];

/** A row of `turns`, of any format, in its `--json` shape. Undefined for a damaged one. */
export function turnIn(row: object): RawTurn | undefined {
  const columns = row as Record<string, unknown>;
  try {
    return Object.fromEntries([
      ...PLAIN_FIELDS.map((field) => [field, columns[field]]),
      ...JSON_FIELDS.map((field) => [field, JSON.parse(columns[field] as string)]),
      // Format 1 lacks these.
      ...["commits", "pull_requests"].map((field) => [field, JSON.parse((columns[field] as string) ?? "[]")]),
      ["prompt_only", columns.prompt_only === 1],
    ]);
  } catch {
    return undefined;
  }
}
