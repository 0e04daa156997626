// Removes whole sessions for good: from the store, from its free pages and WAL, and from every future capture.
import fs from "node:fs";
import { knownRoots } from "../harness/roots.js";
import { addToNeverList, readNeverList } from "../home/never.js";
import { inHome } from "../home/places.js";
import type { Db } from "../store/db.js";
import { clearFallbackCursors } from "../store/fallback.js";
import { filesOfSession } from "../store/files.js";
import { deleteSessions, scrub, sessionsCopying } from "../store/maintenance.js";
import { fingerprintsOfSession, type SessionRow, sessionById, sessionsIn } from "../store/queries.js";
import { filesUnder, writeAtomically } from "../system/files.js";
import { distinct } from "../system/text.js";

/** A history entry is written a little before its turn's first record. */
const HISTORY_LEAD_MS = 5000;

export interface ForgetPlan {
  sessions: { row: SessionRow; forkOf: string | undefined }[];
  /** Files outside the store that hold the text too, and stay. */
  copies: string[];
}

export function planForget(db: Db, chosen: readonly SessionRow[]): ForgetPlan {
  const sessions = new Map<number, ForgetPlan["sessions"][number]>(
    chosen.map((row) => [row.id, { row, forkOf: undefined }]),
  );
  for (const { row } of sessions.values()) {
    for (const id of sessionsCopying(db, row.id)) {
      const fork = sessions.has(id) ? undefined : sessionById(db, id);
      if (fork) sessions.set(id, { row: fork, forkOf: row.session_id });
    }
  }
  const rows = [...sessions.values()].map(({ row }) => row);
  const transcripts = rows.flatMap((row) => filesOfSession(db, row.harness, row.session_id).map((file) => file.path));
  const logs = knownRoots().flatMap(
    ({ harness, root }) =>
      (rows.some((row) => row.harness === harness.name) && harness.recollections?.file(root)) || [],
  );
  const copies = distinct([...transcripts, ...logs, ...filesUnder(inHome("damaged"))]).filter((file) =>
    fs.existsSync(file),
  );
  return { sessions: [...sessions.values()], copies };
}

/** The list is written before anything is deleted. After a kill, the next command finishes the job. */
export function forget(db: Db, { sessions }: ForgetPlan): boolean {
  const never = readNeverList();
  const rows = sessions.map(({ row }) => row);
  const spans = rows.flatMap(({ started_at, ended_at }) =>
    started_at ? [`${new Date(Date.parse(started_at) - HISTORY_LEAD_MS).toISOString()}/${ended_at}`] : [],
  );
  writeAtomically(inHome("forgetting"), "");
  addToNeverList(never, "span", spans);
  addToNeverList(
    never,
    "forgotten",
    rows.flatMap((row) => [row.session_id, ...fingerprintsOfSession(db, row.id)]),
  );
  return finishForgetting(db);
}

/** Returns false while another program's open read keeps the old pages alive. */
export function finishForgetting(db: Db): boolean {
  const { forgotten } = readNeverList();
  deleteSessions(
    db,
    sessionsIn(db, {})
      .filter((row) => forgotten.has(row.session_id))
      .map((row) => row.id),
  );
  clearFallbackCursors(0);
  if (!scrub(db)) return false;
  fs.rmSync(inHome("forgetting"), { force: true });
  return true;
}
