// Stores in memory, which show the fallback's turns while the real one takes no writes.
import fs from "node:fs";
import { inHome } from "../home/places.js";
import { Db, type Driver } from "./db.js";
import { migrate } from "./migrations.js";
import { ageOf, asStoreError, connect, StoreError } from "./open.js";

/** Header bytes that say "WAL", which a database in memory cannot use. */
const JOURNAL_MODE_BYTES = [18, 20] as const;

/** A private copy of the store, or undefined if it cannot be read. */
export function copyOfStore(): Db | undefined {
  if (!fs.existsSync(inHome("store"))) return undefined;
  try {
    const db = new Db(connect(storeImage().fill(1, ...JOURNAL_MODE_BYTES)));
    if (ageOf(db) === "newer") throw new StoreError("newer");
    return ageOf(db) === "current" && db.value("PRAGMA quick_check(1)") === "ok" ? db : undefined;
  } catch (error) {
    if (asStoreError(error)?.trouble === "newer") throw error;
    return undefined;
  }
}

function storeImage(): Buffer {
  const file = inHome("store");
  // With no WAL or an empty one, the file is the whole store, and reading it needs neither a lock nor a writable folder.
  if (!fs.statSync(`${file}-wal`, { throwIfNoEntry: false })?.size) return fs.readFileSync(file);
  const store = connect(file, { readonly: true, timeout: 0 });
  try {
    return store.serialize();
  } finally {
    store.close();
  }
}

/** An empty database in memory. Where the addon does not load, SQLite's WebAssembly build stands in. */
export async function scratchDb(): Promise<Db> {
  try {
    return new Db(connect(":memory:"));
  } catch {
    return new Db(await webAssemblyDriver());
  }
}

export async function emptyStore(): Promise<Db> {
  const db = await scratchDb();
  migrate(db);
  return db;
}

async function webAssemblyDriver(): Promise<Driver> {
  const { default: sqlite } = await import("node-sqlite3-wasm");
  const db = new sqlite.Database();
  return {
    prepare: (sql) => ({
      run: (...values) => db.run(sql, values),
      get: (...values) => db.get(sql, values),
      all: (...values) => db.all(sql, values),
    }),
    exec: (sql) => db.exec(sql),
    close: () => db.close(),
    get inTransaction() {
      return db.inTransaction;
    },
  };
}
