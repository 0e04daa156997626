// Reads a damaged store row by row, stepping over whatever SQLite cannot read.
import type { Chunk } from "./chunk.js";
import { Db } from "./db.js";
import type { Fact } from "./facts.js";
import type { StoredFile } from "./files.js";
import { connect } from "./open.js";

/** Row ids are dense, so this many failures in a row mean that the rest of the table is gone. */
const MAX_FAILURES = 100_000;

export class Wreck {
  private readonly db: Db;

  /** `file` is a scratch copy: opening a database replays its WAL into it. */
  constructor(file: string) {
    // Without the defensive mode, SQLite opens a file that is shorter than its header says.
    this.db = new Db(connect(file).unsafeMode(true));
    this.attempt(() => this.db.exec("PRAGMA writable_schema = ON"));
  }

  private attempt<T>(read: () => T): T | null {
    try {
      return read();
    } catch {
      return null;
    }
  }

  private rows<Row>(table: string, columns: string): (Row & { rowid: number })[] {
    const rows: (Row & { rowid: number })[] = [];
    const sql = `SELECT rowid AS rowid, ${columns} FROM ${table} WHERE rowid >= ? ORDER BY rowid LIMIT 1`;
    if (this.attempt(() => this.db.get(`EXPLAIN ${sql}`, 0)) === null) return rows;
    for (let next = 1, failures = 0; failures < MAX_FAILURES; ) {
      const row = this.attempt(() => this.db.get<Row & { rowid: number }>(sql, next));
      if (row === undefined) break;
      if (row) rows.push(row);
      failures = row ? 0 : failures + 1;
      next = Math.max(next, row?.rowid ?? 0) + 1;
    }
    return rows;
  }

  files(): StoredFile[] {
    return this.rows<StoredFile>("files", "*");
  }

  /** Where each chunk is, without its bytes. */
  chunkIndex(): { rowid: number; file: number; start: number }[] {
    return this.rows("chunks", "file, start");
  }

  chunk(rowid: number): Chunk | undefined {
    return this.attempt(() => this.db.get<Chunk>("SELECT * FROM chunks WHERE rowid = ?", rowid)) ?? undefined;
  }

  facts(): Fact[] {
    const sessions = new Map(this.rows<object>("sessions", "harness, session_id").map((row) => [row.rowid, row]));
    return this.rows<{ session: number; data: string }>("facts", "*").flatMap((row) => {
      const session = sessions.get(row.session);
      return (
        (session && this.attempt(() => ({ ...row, ...session, data: JSON.parse(row.data) }) as unknown as Fact)) ?? []
      );
    });
  }

  close(): void {
    this.attempt(() => this.db.close());
  }
}
