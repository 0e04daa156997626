// Removes whole sessions for good: from the store, from its free pages and WAL, and from every future capture.
import fs from "node:fs";
import path from "node:path";
import { HISTORY_LEAD_MS } from "../capture/backfill.js";
import { harnessNamed } from "../harness/index.js";
import { knownRoots } from "../harness/roots.js";
import { addToNeverList, readNeverList } from "../home/never.js";
import { inHome } from "../home/places.js";
import type { Db } from "../store/db.js";
import { clearFallbackCursors } from "../store/fallback.js";
import { filesOfSession } from "../store/files.js";
import { deleteSessions, scrub, sessionsCopying } from "../store/maintenance.js";
import { fingerprintsOfSession, foldersOfTurns, type SessionRow, sessionById, sessionsIn } from "../store/queries.js";
import { damagedFilesThatStay } from "../store/set-aside.js";
import { isWithin, realPath, spelledAsOnDisk, writeAtomically } from "../system/files.js";
import { distinct } from "../system/text.js";

export interface ForgetPlan {
  sessions: { row: SessionRow; forkOf: string | undefined }[];
  /** Files outside the store that hold the text too, and stay. */
  copies: string[];
}

/**
 * Sorts out the sessions that began in or below `folder`, or in a worktree of a repository there, from the `visitors`,
 * which began elsewhere and have a turn there.
 */
export function sessionsOfFolder(
  db: Db,
  rows: readonly SessionRow[],
  folder: string,
): { own: SessionRow[]; visitors: SessionRow[] } {
  const spellings = distinct([folder, realPath(spelledAsOnDisk(folder))]);
  const verdicts = new Map<string, boolean>();
  const isInside = (other: string | null | undefined): boolean => {
    if (!other || !path.isAbsolute(other)) return false;
    const verdict = verdicts.get(other) ?? spellings.some((it) => isWithin(it, other) || isWithin(it, realPath(other)));
    verdicts.set(other, verdict);
    return verdict;
  };
  const [own, visitors]: [SessionRow[], SessionRow[]] = [[], []];
  for (const row of rows) {
    const files = filesOfSession(db, row.harness, row.session_id);
    const transcripts = files.filter((file) => file.role === "main");
    const turns = foldersOfTurns(db, row.id);
    const starts = (transcripts.length > 0 ? transcripts : files).flatMap((file) => [file.cwd, file.project]);
    const places = [row.project, ...(files.length > 0 ? starts : turns.slice(0, 1))].filter(Boolean);
    const { isOfFolder } = harnessNamed(row.harness);
    const isOwn =
      places.length > 0 ? places.some(isInside) : files.some((file) => spellings.some((it) => isOfFolder?.(file, it)));
    if (isOwn) own.push(row);
    else if (turns.some(isInside)) visitors.push(row);
  }
  return { own, visitors };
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
  const copies = distinct([...transcripts, ...logs, ...damagedFilesThatStay()]).filter((file) => fs.existsSync(file));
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
  const now = new Date().toISOString();
  addToNeverList(
    never,
    "since",
    rows.map((row) => `${row.session_id} ${now}`),
  );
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
