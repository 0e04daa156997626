// Derives sessions' turns again from the archive alone. Each session is replaced in one transaction, so hooks go on
// working meanwhile, and a kill leaves every session either as it was or rebuilt.
import { readBatches, START } from "../derive/batch.js";
import { archivedSource } from "../store/archive.js";
import { applyFindings, type Findings, writeAndSettle } from "../store/commit.js";
import type { Db } from "../store/db.js";
import { filesOfSession, type StoredFile, updateFile } from "../store/files.js";
import { dropDerived } from "../store/maintenance.js";
import type { SessionRow } from "../store/queries.js";
import { GROUP_BYTES } from "./capture.js";

type OnBytes = (count: number) => void;

interface Reparsed {
  /** With its new cursor. */
  file: StoredFile;
  findings: Findings[];
}

function reparse(db: Db, stored: StoredFile, onBytes?: OnBytes): Reparsed {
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
    for (const { row, files } of group) {
      dropDerived(db, row.id, touched);
      for (const stored of filesOfSession(db, row.harness, row.session_id)) {
        const early = files.get(stored.id);
        const isUnchanged = early?.file.size === stored.size && early.file.ctime === stored.ctime;
        const { file, findings } = isUnchanged ? early : reparse(db, stored);
        for (const found of findings) applyFindings(db, row.id, file.id, found, touched);
        updateFile(db, file.id, row.id, file);
      }
    }
  });
}
