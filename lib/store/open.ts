import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { PARSER_VERSION } from "../derive/batch.js";
import { homeFolder, inHome } from "../home/places.js";
import { ADDON_FILE, BUILD_FOLDER } from "../platform/build.js";
import { makePrivateFolder, PRIVATE_FILE, PRIVATE_FOLDER } from "../platform/files.js";
import { errorCode, errorMessage } from "../util/errors.js";
import { Db } from "./db.js";
import { keepInventory, noticeEmptiedStore } from "./inventory.js";
import { migrate, parserVersion, SCHEMA_VERSION, schemaVersion } from "./migrations.js";
import { PAGE_BYTES } from "./pages.js";

/** Most pages are archive chunks, which are read or written once. */
const CACHE_KIB = 4096;

/** Why SQLite cannot take a write. `outdated` needs a migration or a rebuild, which no hook does. */
export type StoreErrorKind = "forced" | "addon" | "busy" | "readonly" | "full" | "damaged" | "newer" | "outdated";

export class StoreError extends Error {
  readonly kind: StoreErrorKind;

  constructor(kind: StoreErrorKind) {
    super(explain(kind));
    this.kind = kind;
  }

  /** The others pass without anyone's help, and the fallback covers them meanwhile. */
  get needsCure(): boolean {
    return !["busy", "outdated", "forced"].includes(this.kind);
  }
}

function explain(kind: StoreErrorKind): string {
  const store = inHome("store");
  return {
    forced: "SESSION_RECORDER_STORE=json is set.",
    addon: `The SQLite addon does not load in Node ${process.version}. Run "npm rebuild better-sqlite3" where the package is installed, then "session-recorder install".`,
    busy: `${store} is locked by another program. Close it, or try again.`,
    readonly: `${store} cannot be written. Check its permissions and its disk.`,
    full: `${store} cannot be written: the disk is full or failing. Free some space.`,
    damaged: `${store} is damaged. Run "session-recorder doctor --fix".`,
    newer: `${store} was written by a newer version of session-recorder, and is left untouched. Upgrade to open it.`,
    outdated: `${store} awaits an upgrade. Any session-recorder command does it.`,
  }[kind];
}

/** Damage that SQLite reports as a plain error. */
const DAMAGE_MESSAGE = /^(?:no such table|vtable constructor|fts5: |invalid fts5 file format|unsupported file format)/;

/** The same error as a StoreError, if it is about the store. */
export function asStoreError(error: unknown): StoreError | undefined {
  if (error instanceof StoreError) return error;
  const code = errorCode(error);
  if (/^SQLITE_(?:BUSY|LOCKED|PROTOCOL)/.test(code)) return new StoreError("busy");
  if (/^SQLITE_(?:READONLY|CANTOPEN|PERM)/.test(code)) return new StoreError("readonly");
  if (/^SQLITE_(?:FULL|IOERR)/.test(code)) return new StoreError("full");
  const isDamage = /^SQLITE_(?:CORRUPT|NOTADB)/.test(code) || DAMAGE_MESSAGE.test(errorMessage(error));
  return isDamage ? new StoreError("damaged") : undefined;
}

/** Runs `read`, giving undefined where it meets damage. Other errors are thrown. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (asStoreError(error)?.kind === "damaged") return undefined;
    throw error;
  }
}

/** The runtime copy has the addon beside its bundles. A package or a checkout has it in node_modules. */
export function addonPath(): string | undefined {
  const folders = [BUILD_FOLDER];
  for (let folder = BUILD_FOLDER; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    folders.push(path.join(path.dirname(folder), "node_modules/better-sqlite3/build/Release"));
  }
  return folders.map((folder) => path.join(folder, ADDON_FILE)).find((file) => fs.existsSync(file));
}

let addon: object | undefined;

export function isAddonUsable(): boolean {
  if (addon) return true;
  try {
    // Node's own module search, and the `bindings` package's, would cost a hook 2 ms.
    const [file, loaded] = [addonPath(), { exports: {} }];
    if (!file) return false;
    process.dlopen(loaded, file);
    addon = loaded.exports;
    return true;
  } catch {
    return false;
  }
}

export function connect(source: string | Buffer, options: Sqlite.Options = {}): Sqlite.Database {
  if (!isAddonUsable()) throw new StoreError("addon");
  // The option also takes a loaded addon, which its published type leaves out.
  return new Sqlite(source, { ...options, nativeBinding: addon as unknown as string });
}

function isFallbackForced(): boolean {
  return process.env.SESSION_RECORDER_STORE?.toLowerCase() === "json";
}

export interface OpenOptions {
  /** How long to wait for another writer. */
  waitMs: number;
  /** Brings an older store up to date. Without it, as in a hook, such a store is refused. */
  upgrade?: (db: Db) => void;
}

/** Opens the store for writing, and creates it if there is none. Throws what `asStoreError` explains. */
export function openStore({ waitMs, upgrade }: OpenOptions): Db {
  if (isFallbackForced()) throw new StoreError("forced");
  const file = inHome("store");
  if (!fs.existsSync(file)) {
    makePrivateFolder(homeFolder());
    fs.chmodSync(homeFolder(), PRIVATE_FOLDER);
    // SQLite gives the WAL the mode of this file.
    fs.closeSync(fs.openSync(file, "a", PRIVATE_FILE));
  }
  const db = new Db(connect(file, { timeout: waitMs }));
  try {
    if (schemaVersion(db) === 0) {
      noticeEmptiedStore();
      create(db, waitMs);
    }
    // A commit survives a crash of any process. After a power cut, the transcript fills in the last few.
    db.exec(`PRAGMA synchronous = NORMAL; PRAGMA cache_size = -${CACHE_KIB}`);
    if (ageOf(db) === "newer") throw new StoreError("newer");
    if (ageOf(db) === "older") {
      if (!upgrade) throw new StoreError("outdated");
      upgrade(db);
    }
    keepInventory(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

export function ageOf(db: Db): "older" | "current" | "newer" {
  const difference = schemaVersion(db) - SCHEMA_VERSION || parserVersion(db) - PARSER_VERSION;
  return difference === 0 ? "current" : difference > 0 ? "newer" : "older";
}

/** A change of journal mode does not wait for a lock by itself, so two processes that start together retry. */
function create(db: Db, waitMs: number): void {
  for (const deadline = Date.now() + waitMs; ; ) {
    try {
      db.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`);
      break;
    } catch (error) {
      if (asStoreError(error)?.kind !== "busy" || Date.now() > deadline) throw error;
    }
  }
  migrate(db);
}

/** Opens a store without ever writing to it. */
export function openReadOnly(file: string): Db {
  return new Db(connect(file, { readonly: true, fileMustExist: true }));
}
