// Stores in memory, which show the fallback's turns while the real one takes no writes.
import fs from "node:fs";
import type Sqlite from "better-sqlite3";
import { inHome } from "../home/places.js";
import { Db, type Driver } from "./db.js";
import { fallbackBatches } from "./fallback.js";
import { migrate } from "./migrations.js";
import { ageOf, asStoreError, connect, StoreError } from "./open.js";

/** Header bytes that say "WAL", which a database in memory cannot use. */
const JOURNAL_MODE_BYTES = [18, 20] as const;

/**
 * The store as far as it can be read, or undefined. It is copied into memory only where the fallback's turns have to be
 * added to it, or where SQLite cannot read it in place.
 */
export function copyOfStore(): Db | undefined {
  if (!fs.existsSync(inHome("store"))) return undefined;
  let store: Sqlite.Database | undefined;
  try {
    store = openInPlace() ?? inMemory(fs.readFileSync(inHome("store")));
    const db = new Db(store);
    if (ageOf(db) === "newer") throw new StoreError("newer");
    if (ageOf(db) !== "current" || db.value("PRAGMA quick_check(1)") !== "ok") return undefined;
    if (!store.memory && fallbackBatches().length > 0) return new Db(inMemory(store.serialize()));
    store = undefined;
    return db;
  } catch (error) {
    if (asStoreError(error)?.kind === "newer") throw error;
    return undefined;
  } finally {
    store?.close();
  }
}

/**
 * Undefined where the folder takes no writes and there is no WAL, which SQLite would have to create. No connection can
 * be open then, so only then is it safe to read the file directly: closing it drops all of this process's locks on it.
 */
function openInPlace(): Sqlite.Database | undefined {
  const store = connect(inHome("store"), { readonly: true, timeout: 0 });
  try {
    store.pragma("user_version");
    return store;
  } catch (error) {
    store.close();
    const hasLog = fs.statSync(`${inHome("store")}-wal`, { throwIfNoEntry: false })?.size;
    if (hasLog || !["readonly", "full"].includes(asStoreError(error)?.kind ?? "")) throw error;
    return undefined;
  }
}

function inMemory(image: Buffer): Sqlite.Database {
  return connect(image.fill(1, ...JOURNAL_MODE_BYTES));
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
