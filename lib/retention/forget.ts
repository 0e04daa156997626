// Removes whole sessions for good: from the store, from its free pages and WAL, and from every future capture.

import fs from "node:fs";
import path from "node:path";
import { HISTORY_LEAD_MS } from "../capture/backfill.js";
import { commit } from "../capture/commit.js";
import { harnessNamed } from "../harness/index.js";
import { knownRoots } from "../harness/roots.js";
import { addToNeverList, readNeverList } from "../home/never-record.js";
import { inHome } from "../home/places.js";
import type { Scope } from "../model/scope.js";
import { isInPeriod } from "../model/scope.js";
import { isWithin, realPath, spelledAsOnDisk, writeAtomically } from "../platform/files.js";
import { resolveId } from "../read/ids.js";
import { matchingSessions } from "../search/grep.js";
import { compilePattern } from "../search/pattern.js";
import type { Db } from "../store/db.js";
import { clearFallbackCursors } from "../store/fallback.js";
import { filesOfSession } from "../store/files.js";
import { missingTranscripts, rewriteInventory } from "../store/inventory.js";
import { deleteArchiveOf, deleteSessionRows, saveNeverList, scrub, sessionsCopying } from "../store/maintenance.js";
import { fingerprintsOfSession, foldersOfTurns, type SessionRow, sessionById, sessionsIn } from "../store/queries.js";
import { damagedFilesThatStay } from "../store/set-aside.js";
import { collect, distinct } from "../util/lists.js";
import { shiftedTime } from "../util/time.js";

export interface ForgetPlan {
  sessions: { row: SessionRow; forkOf: string | undefined }[];
  /** Sessions that began elsewhere and entered the folder later. They stay. */
  visitors: SessionRow[];
  /** Files outside the store that hold the text too, and stay. */
  copies: string[];
}

/**
 * Sorts out the sessions that began in or below `folder`, or in a worktree of a repository there, from the `visitors`,
 * which began elsewhere and have a turn there.
 */
function sessionsOfFolder(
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
    const { isOfFolder } = harnessNamed(row.harness).source;
    const isOwn =
      places.length > 0
        ? places.some(isInside)
        : files.some((file) => spellings.some((it) => isOfFolder?.(file, it) === "certainly"));
    if (isOwn) own.push(row);
    else if (turns.some(isInside)) visitors.push(row);
  }
  return { own, visitors };
}

/** Each narrows the others. */
export interface ForgetSelectors {
  ids: string[];
  /** A folder, and not the repository that holds it. */
  folder?: string;
  matching?: string;
  /** Its project counts only where nothing above is given: a leaked text does not keep to one. */
  scope: Scope;
}

async function select(
  db: Db,
  { ids, folder, matching, scope }: ForgetSelectors,
): Promise<{ own: SessionRow[]; visitors: SessionRow[] }> {
  const isEverywhere = folder !== undefined || ids.length > 0 || matching !== undefined;
  const named = new Set(ids.map((id) => resolveId(db, id).session.id));
  // Whole sessions go, so only those that lie wholly in the period.
  const liesInPeriod = ({ started_at, ended_at }: SessionRow): boolean =>
    (!scope.since && !scope.until) || [started_at, ended_at].every((at) => at && isInPeriod(at, scope));
  const rows = sessionsIn(db, { project: isEverywhere ? undefined : scope.project, harness: scope.harness }).filter(
    (row) => liesInPeriod(row) && (ids.length === 0 || named.has(row.id)),
  );
  const { own, visitors } = folder ? sessionsOfFolder(db, rows, folder) : { own: rows, visitors: [] };
  if (matching === undefined) return { own, visitors };
  const found = await collect(matchingSessions(db, own, compilePattern(matching, { fixed: true })));
  return { own: found.map(([row]) => row), visitors };
}

export async function planForget(db: Db, selectors: ForgetSelectors): Promise<ForgetPlan> {
  const { own: chosen, visitors } = await select(db, selectors);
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
      (rows.some((row) => row.harness === harness.name) && harness.source.history?.file(root)) || [],
  );
  const copies = distinct([...transcripts, ...logs, ...damagedFilesThatStay()]).filter((file) => fs.existsSync(file));
  return { sessions: [...sessions.values()], visitors, copies };
}

/** The list is written before anything is deleted. After a kill, the next command finishes the job. */
export function forget(db: Db, { sessions }: ForgetPlan): boolean {
  const never = readNeverList();
  const rows = sessions.map(({ row }) => row);
  const spans = rows.flatMap(({ started_at, ended_at }) =>
    started_at ? [`${shiftedTime(started_at, -HISTORY_LEAD_MS)}/${ended_at}`] : [],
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
  const rows = sessionsIn(db, {}).filter((row) => forgotten.has(row.session_id));
  db.write(() => {
    commit(db, (open) => {
      for (const row of rows) deleteArchiveOf(db, row);
      for (const row of rows) open.dropDerived(row.id);
    });
    deleteSessionRows(db, rows);
    saveNeverList(db);
  });
  rewriteInventory(db, missingTranscripts(db));
  clearFallbackCursors(0);
  if (!scrub(db)) return false;
  fs.rmSync(inHome("forgetting"), { force: true });
  return true;
}
