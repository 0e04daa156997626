// Tells which table or index a cell belongs to by the kinds of its values, since a damaged store may have no schema.
import type { Cell } from "./cells.js";
import type { Db } from "./db.js";

/** Under today's names. Each column, with the kinds that it may hold as `Cell.kinds` spells them. A row's own id is stored as null. */
const FORMAT_1_TABLES = {
  sessions: "id:n session_id:t harness:t project:tn started_at:tn ended_at:tn turns:i",
  files: `id:n session:i current:i harness:t session_id:t path:t name:t role:t format:t cwd:tn project:tn checkout:tn
    born:ir mtime:ir ctime:ir inode:ir size:i crc:i tail_crc:i parsed:i skipped:i unknown:t last_at:tn title:tn state:t`,
  chunks: "file:i start:i length:i crc_before:i crc:i codec:t data:b",
  observations: "session:i kind:t key:t at:t turn:tn data:t",
  drafts: "id:n session:i file:i key:t turn:tn unlinked:i started_at:tn start:i end:i has_plans:i data:b",
  turns: `fingerprint:t harness:t session_id:t project:tn cwd:tn branch:tn model:tn started_at:tn ended_at:tn status:t
    prompt_only:i summary:t request:t followups:t response:t tools:t files:t files_read:t commands:t usage:t
    usage_by_model:t session:i doc:i text_length:i text_crc:i`,
};

/** Indexes that repeat enough of a row to tell what a lost one was. A table without row ids is stored as an index. */
const INDEXES = {
  files_on_disk: "path:t size:i ctime:ir project:tn id:i",
  observations_by_key: "session:i kind:t key:t id:i",
  meta: "key:t value:t",
};

const KINDS_BY_TYPE: Record<string, string> = { INTEGER: "i", REAL: "ir", TEXT: "t", BLOB: "b" };

export type LayoutName = keyof typeof FORMAT_1_TABLES | "projects" | keyof typeof INDEXES;

export interface Layout {
  name: LayoutName;
  columns: string[];
}

/**
 * Knows format 1, and the format of `current`, a sound store. So when a migration reorders a table's columns, only the
 * format that it leaves behind must be listed above. Columns that are added at a table's end need nothing.
 */
export function layoutFinder(current: Db): (cell: Cell) => Layout | undefined {
  const today = [...Object.keys(FORMAT_1_TABLES), "projects"].map((table): [string, string] => [
    table,
    columnsOf(current, table),
  ]);
  const tables = [...today, ...Object.entries(FORMAT_1_TABLES)].flatMap((it) => (it[1] ? parsed(it, "") : []));
  // One table's columns can begin like another's.
  tables.sort((a, b) => b.columns.length - a.columns.length);
  const indexes = Object.entries(INDEXES).map((it) => parsed(it, "$"));
  return ({ rowid, kinds }) => (rowid === undefined ? indexes : tables).find(({ shape }) => shape.test(kinds));
}

function parsed([name, text]: [string, string], ending: string): Layout & { shape: RegExp } {
  const columns = text.split(/\s+/).map((column) => column.split(":"));
  return {
    name: name as LayoutName,
    columns: columns.map(([column = ""]) => column),
    shape: new RegExp(`^${columns.map(([, kinds]) => `[${kinds}]`).join("")}${ending}`),
  };
}

function columnsOf(db: Db, table: string): string {
  type Column = { name: string; type: string; notnull: number };
  return db
    .all<Column>("SELECT * FROM pragma_table_info(?)", table)
    .map(({ name, type, notnull }) => `${name}:${KINDS_BY_TYPE[type] ?? "irtb"}${notnull ? "" : "n"}`)
    .join(" ");
}
