// The little that the store needs from SQLite, so that the same SQL runs on the addon and, without it, on WebAssembly.

export type Value = string | number | null | Uint8Array;

interface Statement {
  run(...values: Value[]): { changes: number; lastInsertRowid: number | bigint };
  get(...values: Value[]): unknown;
  all(...values: Value[]): unknown[];
}

export interface Driver {
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  close(): unknown;
  readonly inTransaction: boolean;
}

export class Db {
  /** How many write transactions this connection has begun. */
  writes = 0;
  isOpen = true;
  /** Runs once, while the connection can still be used. */
  beforeClose: (() => void) | undefined;
  private readonly driver: Driver;
  private readonly statements = new Map<string, Statement>();

  constructor(driver: Driver) {
    this.driver = driver;
  }

  private prepared(sql: string): Statement {
    const statement = this.statements.get(sql) ?? this.driver.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.prepared(sql).run(...storable(values)).changes;
  }

  /** Returns the new row's id. */
  insert(sql: string, ...values: Value[]): number {
    return Number(this.prepared(sql).run(...storable(values)).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return (this.prepared(sql).get(...storable(values)) ?? undefined) as Row | undefined;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepared(sql).all(...storable(values)) as Row[];
  }

  /** The first column of each row. */
  column<Item>(sql: string, ...values: Value[]): Item[] {
    return this.all<Record<string, Item>>(sql, ...values).map((row) => Object.values(row)[0] as Item);
  }

  /** The first column of the first row. */
  value<Item>(sql: string, ...values: Value[]): Item | undefined {
    return Object.values(this.get<Record<string, Item>>(sql, ...values) ?? {})[0];
  }

  exec(sql: string): void {
    this.driver.exec(sql);
  }

  /** Takes the write lock at once: upgrading a read lock would fail without waiting. */
  write<T>(work: () => T): T {
    this.writes++;
    return this.transaction("BEGIN IMMEDIATE", work);
  }

  /** Runs several reads against one state of the store. */
  read<T>(work: () => T): T {
    return this.transaction("BEGIN", work);
  }

  private transaction<T>(begin: string, work: () => T): T {
    if (this.driver.inTransaction) return work();
    this.exec(begin);
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } finally {
      if (this.driver.inTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    if (this.isOpen) this.beforeClose?.();
    this.isOpen = false;
    this.driver.close();
  }
}

/** A lone surrogate has no UTF-8 form. The archive keeps the original. */
function storable(values: Value[]): Value[] {
  return values.map((value) => (typeof value === "string" ? value.toWellFormed() : value));
}
