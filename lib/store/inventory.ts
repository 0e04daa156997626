// A list of the recorded transcripts, kept outside the store. Nothing else could tell that a store has been emptied,
// deleted or replaced by an older one. Each line is a session's id and a transcript's path, as JSON.
import fs from "node:fs";
import { log, markedAt, raiseAlarm, readAlarm } from "../home/health.js";
import { readNeverList } from "../home/never-record.js";
import { inHome } from "../home/places.js";
import { PRIVATE_FILE, readText, writeAtomically } from "../platform/files.js";
import { errorMessage } from "../util/errors.js";
import { groupBy } from "../util/lists.js";
import { counted } from "../util/text.js";
import type { Db } from "./db.js";

export interface Listed {
  session_id: string;
  path: string;
}

function transcriptsAfter(db: Db, file: number): Listed[] {
  return db.all("SELECT DISTINCT session_id, path FROM files WHERE id > ? AND role = 'main'", file);
}

function linesOf(transcripts: Listed[]): string {
  return transcripts.map(({ session_id, path }) => `${JSON.stringify([session_id, path])}\n`).join("");
}

/** Those that were not forgotten since. */
function readInventory(): Listed[] {
  const { forgotten } = readNeverList();
  return (readText(inHome("inventory")) ?? "").split("\n").flatMap((line) => {
    try {
      const [session_id, path] = JSON.parse(line);
      return forgotten.has(session_id) ? [] : { session_id, path };
    } catch {
      return [];
    }
  });
}

/** Has the transcripts that are recorded while `db` is open added to the list when it closes. */
export function keepInventory(db: Db): void {
  const isListed = fs.existsSync(inHome("inventory"));
  const lastListed = (isListed && db.value<number>("SELECT max(id) FROM files")) || 0;
  db.beforeClose = () => {
    try {
      const added = isListed && db.writes === 0 ? [] : transcriptsAfter(db, lastListed);
      if (added.length > 0 || !isListed) fs.appendFileSync(inHome("inventory"), linesOf(added), { mode: PRIVATE_FILE });
    } catch (error) {
      log("note", `The list of recorded transcripts could not be extended: ${errorMessage(error)}`);
    }
  };
}

/** The listed transcripts of sessions that the store no longer has. */
export function missingTranscripts(db: Db): Listed[] {
  // Read first, so that what a hook records meanwhile is never listed without being seen in the store.
  const listed = readInventory();
  const sql = "SELECT session_id FROM sessions WHERE turns > 0 OR id IN (SELECT session FROM files)";
  const present = new Set(db.column<string>(sql));
  // A file that was recorded before its first line was whole has since moved to its real session.
  const paths = new Set(db.column<string>("SELECT path FROM files"));
  return listed.filter(({ session_id, path }) => !present.has(session_id) && !paths.has(path));
}

/** Lists what the store holds now, and the `missing` transcripts that are still to be reported. */
export function rewriteInventory(db: Db, missing: Listed[]): void {
  writeAtomically(inHome("inventory"), linesOf([...missing, ...transcriptsAfter(db, 0)]));
}

/** For a store that is about to be created: says so if the one before it held the only copy of anything. */
export function noticeEmptiedStore(): void {
  // A salvage raises its own alarm before it replaces the store.
  if (readAlarm()) return;
  const sessions = [...groupBy(readInventory(), (it) => it.session_id).values()];
  const lost = sessions.filter((transcripts) => !transcripts.some(({ path }) => fs.existsSync(path))).length;
  // Version 0.1 kept no list, but this mark shows that it had a store.
  const isUnlisted = !fs.existsSync(inHome("inventory")) && markedAt("lastCatchUp") !== undefined;
  if (lost === 0 && !isUnlisted) return;
  const held = isUnlisted
    ? "may have held the only copy of some sessions"
    : `held the only copy of ${counted(lost, "session")}`;
  raiseAlarm(`${inHome("store")} was emptied or deleted, and it ${held}.`);
}
