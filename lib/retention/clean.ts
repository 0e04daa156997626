// Deletes transcripts: archive, sync, rename aside, compare with what the store reads back, and only then delete.
import fs from "node:fs";
import path from "node:path";
import pMap from "p-map";
import { captureFiles } from "../capture/capture.js";
import type { Policy } from "../capture/policy.js";
import type { Writer } from "../capture/writer.js";
import { harnessNamed } from "../harness/index.js";
import { entriesOf } from "../platform/files.js";
import { standingOf } from "../read/sessions.js";
import type { Db } from "../store/db.js";
import { fileAt, retireFile, type StoredFile } from "../store/files.js";
import { syncToDisk } from "../store/maintenance.js";
import { sessionNamed } from "../store/queries.js";
import { errorMessage } from "../util/errors.js";
import type { Candidate } from "./clean-plan.js";
import { CONCURRENCY, compareWithArchive } from "./compare.js";
import { beginDeletes, endDeletes, pendingName, putBack } from "./pending-deletes.js";

export interface Cleaned {
  session: Candidate;
  /** Why it stays. Undefined where it was deleted. */
  problem: string | undefined;
}

export async function clean(
  writer: Writer,
  policy: Policy,
  sessions: readonly Candidate[],
  onBytes: (count: number) => void,
): Promise<Cleaned[]> {
  const found = sessions.flatMap(({ harness, files }) =>
    files.map((file) => ({ harness: harnessNamed(harness), path: file })),
  );
  await captureFiles(writer, policy, found);
  const { db, storeError } = writer;
  if (!db || storeError)
    throw new Error(`Nothing was deleted, because the JSON fallback is in use. ${storeError?.message ?? ""}`);
  // Read before the sync, so that only what is on disk can be compared.
  const archived = new Map(found.map(({ path: file }) => [file, fileAt(db, file)]));
  syncToDisk(db);

  const results: Cleaned[] = [];
  const cleanOne = async (session: Candidate): Promise<void> => {
    const isNeeded = results.some((done) => done.problem && done.session.needs.includes(session.session_id));
    const problem = isNeeded
      ? "a fork that stays needs it"
      : await deleteVerified(db, session, archived).catch(errorMessage);
    results.push({ session, problem });
    onBytes(session.bytes);
  };
  beginDeletes([...archived.keys()]);
  try {
    // Forks go before what they continue, which must stay if they do.
    for (let left = [...sessions]; left.length > 0; ) {
      const needed = new Set(left.flatMap((session) => session.needs));
      const free = left.filter((session) => !needed.has(session.session_id));
      await pMap(free.length > 0 ? free : left, cleanOne, { concurrency: CONCURRENCY });
      left = free.length > 0 ? left.filter((session) => needed.has(session.session_id)) : [];
    }
  } finally {
    endDeletes();
  }
  return results.sort((a, b) => (a.session.last_at < b.session.last_at ? -1 : 1));
}

/** All of a session's files go, or none. Returns why not. */
async function deleteVerified(
  db: Db,
  session: Candidate,
  archived: Map<string, StoredFile | undefined>,
): Promise<string | undefined> {
  // The person may have taken a while to confirm.
  const row = sessionNamed(db, session.harness, session.session_id);
  if (standingOf(db, session.session_id, row).mayBeRunning) return "it was resumed";
  if (session.files.some((file) => (archived.get(file)?.last_at ?? "") > session.last_at)) return "it has new records";
  try {
    for (const file of session.files) fs.renameSync(file, pendingName(file));
    for (const file of session.files) {
      const stored = archived.get(file);
      if (!stored) return `${file} is not in the archive`;
      const comparison = await compareWithArchive(db, stored, pendingName(file)).catch(() => "unreadable");
      if (comparison === "same") continue;
      retireFile(db, file);
      return `${file} differs from the archive's copy. The next capture archives it afresh`;
    }
    const hasChanged = (file: string): boolean =>
      fs.existsSync(file) || fs.statSync(pendingName(file)).size !== archived.get(file)?.size;
    if (session.files.some(hasChanged)) return "it was written to during the check";
    for (const file of session.files) fs.rmSync(pendingName(file));
  } finally {
    for (const file of session.files) putBack(file);
  }
  for (const file of session.files) removeEmptyFolders(path.dirname(file), session.session_id);
  return undefined;
}

/** Only the session's own folders. */
function removeEmptyFolders(deepest: string, sessionId: string): void {
  for (let folder = deepest; folder.split(path.sep).includes(sessionId); folder = path.dirname(folder)) {
    if (!fs.existsSync(folder)) continue;
    if (entriesOf(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}
