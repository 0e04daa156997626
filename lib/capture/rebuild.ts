// Derives sessions' turns again from the archive alone. Each session is replaced in one transaction, so hooks go on
// working meanwhile, and a kill leaves every session either as it was or rebuilt.

import { readBatches } from "../derive/batch.js";
import { harnessNamed } from "../harness/index.js";
import type { ByteSource } from "../model/file.js";
import { START } from "../model/file.js";
import { placeOf } from "../platform/checkouts.js";
import { archivedSource } from "../store/archive.js";
import type { Db } from "../store/db.js";
import { filesOfSession, filesOfUnknownFolder, type StoredFile, updateFile } from "../store/files.js";
import { type SessionRow, sessionById } from "../store/queries.js";
import { distinct } from "../util/lists.js";
import { GROUP_BYTES } from "./capture.js";
import type { PackedBatch } from "./commit.js";
import { commit } from "./commit.js";
import { identifyAgain } from "./identify-again.js";

export interface RebuildOptions {
  onBytes?: (count: number) => void;
  /** Also indexes the turns whose text has not changed, in case the index is what is wrong. */
  reindex?: boolean;
}

/** A session with the batches of each of its files, by the file's id. */
type Reparsed = { row: SessionRow; batches: Map<number, PackedBatch[]> };

/** The batches of a session's files, by the file's id. */
function reparse(db: Db, files: StoredFile[], onBytes?: (count: number) => void): Map<number, PackedBatch[]> {
  // A subagent's file is identified by its transcript's first lines, which are unpacked once for all of them.
  const heads = new Map<number, ByteSource>();
  const headOf = (file: StoredFile): ByteSource =>
    heads.get(file.id) ?? (heads.set(file.id, archivedSource(db, file)).get(file.id) as ByteSource);
  const batchesOf = (archived: StoredFile): PackedBatch[] => {
    const source = archivedSource(db, archived);
    const file = identifyAgain(db, archived, (it) => (it.id === archived.id ? source : headOf(it)));
    return Array.from(readBatches(file, source, START), ({ to, bytes, events, links, title }) => {
      onBytes?.(bytes.length);
      return { file: { ...file, ...to }, events, links, title };
    });
  };
  return new Map(files.map((file) => [file.id, batchesOf(file)]));
}

export function rebuildSessions(db: Db, rows: readonly SessionRow[], { onBytes, reindex }: RebuildOptions = {}): void {
  let [group, groupBytes]: [Reparsed[], number] = [[], 0];
  for (const row of rows) {
    // Parsed before the lock is taken.
    const files = filesOfSession(db, row.harness, row.session_id);
    group.push({ row, batches: reparse(db, files, onBytes) });
    groupBytes += files.reduce((sum, file) => sum + file.size, 0);
    if (groupBytes < GROUP_BYTES && row !== rows.at(-1)) continue;
    replace(db, group, reindex);
    [group, groupBytes] = [[], 0];
  }
}

function replace(db: Db, group: Reparsed[], reindex: boolean | undefined): void {
  commit(db, (open) => {
    open.touched.reindex = reindex;
    // All at once, because a file may turn out to belong to another session of the group.
    const stored = group.map(({ row }) => filesOfSession(db, row.harness, row.session_id));
    for (const { row } of group) open.dropDerived(row.id);
    for (const [index, { batches }] of group.entries()) {
      for (const current of stored[index] ?? []) {
        const early = batches.get(current.id);
        const parsed = early?.at(-1)?.file;
        const isUnchanged = parsed?.size === current.size && parsed.ctime === current.ctime;
        for (const batch of (isUnchanged ? early : reparse(db, [current]).get(current.id)) ?? [])
          open.saveBatch(batch, current.id);
      }
    }
  });
}

/** Gives a folder that someone asks about the sessions that name it only by its hash. */
export function adoptSessionsOf(db: Db, folder: string): void {
  const files = filesOfUnknownFolder(db).filter(
    (file) => harnessNamed(file.harness).source.isOfFolder?.(file, folder) === "certainly",
  );
  if (files.length === 0) return;
  db.write(() => {
    for (const file of files) updateFile(db, file.id, file.session, { ...file, cwd: folder, ...placeOf(folder) });
    const rows = distinct(files.map((file) => file.session)).flatMap((id) => sessionById(db, id) ?? []);
    rebuildSessions(db, rows);
  });
}
