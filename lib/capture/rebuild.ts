// Derives sessions' turns again from the archive alone. Each session is replaced in one transaction, so hooks go on
// working meanwhile, and a kill leaves every session either as it was or rebuilt.
import { readBatches, START } from "../derive/batch.js";
import { harnessNamed } from "../harness/index.js";
import { archivedSource } from "../store/archive.js";
import { applyFindings, type Findings, sessionRow, writeAndSettle } from "../store/commit.js";
import type { Db } from "../store/db.js";
import { filesOfSession, type StoredFile, updateFile } from "../store/files.js";
import { dropDerived } from "../store/maintenance.js";
import { type SessionRow, sessionById } from "../store/queries.js";
import { filesOfUnknownFolder } from "../store/unplaced.js";
import { placeOf } from "../system/project.js";
import { distinct } from "../system/text.js";
import { GROUP_BYTES } from "./capture.js";
import { identifyAgain } from "./identify-again.js";

type OnBytes = (count: number) => void;

interface Reparsed {
  /** With its new cursor. */
  file: StoredFile;
  findings: Findings[];
}

function reparse(db: Db, archived: StoredFile, onBytes?: OnBytes): Reparsed {
  const stored = identifyAgain(db, archived);
  const reparsed: Reparsed = { file: stored, findings: [] };
  for (const { to, bytes, entries, links, title } of readBatches(stored, archivedSource(db, stored), START)) {
    reparsed.findings.push({ entries, links, title });
    reparsed.file = { ...stored, ...to };
    onBytes?.(bytes.length);
  }
  return reparsed;
}

export function rebuildSessions(db: Db, rows: readonly SessionRow[], onBytes: OnBytes): void {
  let group: { row: SessionRow; files: Map<number, Reparsed> }[] = [];
  let groupBytes = 0;
  for (const row of rows) {
    // Parsed before the lock is taken.
    const files = filesOfSession(db, row.harness, row.session_id);
    group.push({ row, files: new Map(files.map((file) => [file.id, reparse(db, file, onBytes)])) });
    groupBytes += files.reduce((sum, file) => sum + file.size, 0);
    if (groupBytes < GROUP_BYTES && row !== rows.at(-1)) continue;
    replace(db, group);
    [group, groupBytes] = [[], 0];
  }
}

function replace(db: Db, group: { row: SessionRow; files: Map<number, Reparsed> }[]): void {
  writeAndSettle(db, (touched) => {
    // All at once, because a file may turn out to belong to another session of the group.
    const stored = group.map(({ row }) => filesOfSession(db, row.harness, row.session_id));
    for (const { row } of group) dropDerived(db, row.id, touched);
    for (const [index, { files }] of group.entries()) {
      for (const current of stored[index] ?? []) {
        const early = files.get(current.id);
        const isUnchanged = early?.file.size === current.size && early.file.ctime === current.ctime;
        const { file, findings } = isUnchanged ? early : reparse(db, current);
        const session = sessionRow(db, file.harness, file.session_id);
        for (const found of findings) applyFindings(db, session, file.id, found, touched);
        updateFile(db, file.id, session, file);
      }
    }
  });
}

/** Gives a folder that someone asks about the sessions that name it only by its hash. */
export function adoptSessionsOf(db: Db, folder: string): void {
  const files = filesOfUnknownFolder(db).filter((file) => harnessNamed(file.harness).isOfFolder?.(file, folder));
  if (files.length === 0) return;
  db.write(() => {
    for (const file of files) updateFile(db, file.id, file.session, { ...file, cwd: folder, ...placeOf(folder) });
    const rows = distinct(files.map((file) => file.session)).flatMap((id) => sessionById(db, id) ?? []);
    rebuildSessions(db, rows, () => {});
  });
}
