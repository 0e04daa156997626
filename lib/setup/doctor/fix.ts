// Mends what the checks found, as far as a program can.

import fs from "node:fs";
import { filesNamed } from "../../capture/backfill.js";
import { captureFiles, type Found } from "../../capture/capture.js";
import { Policy } from "../../capture/policy.js";
import { harnessNamed } from "../../harness/index.js";
import { clearAlarm, mark } from "../../home/health.js";
import { readInstalls } from "../../home/installs.js";
import { homeFolder } from "../../home/places.js";
import { PRIVATE_FOLDER } from "../../platform/files.js";
import { explainError, Recorder } from "../../recorder.js";
import { lossesIn, namedSessions } from "../../retention/losses.js";
import { mendHoles } from "../../retention/mend.js";
import { mergeStore } from "../../retention/merge-store.js";
import { DamagedStore } from "../../store/damaged-store.js";
import type { Db } from "../../store/db.js";
import { filesWithHoles } from "../../store/holes.js";
import { missingTranscripts, rewriteInventory } from "../../store/inventory.js";
import { syncToDisk } from "../../store/maintenance.js";
import { migrate } from "../../store/migrations.js";
import { openStore } from "../../store/open.js";
import { countTurns } from "../../store/queries.js";
import { markSalvaged, setStoreAside, unsalvagedStores } from "../../store/set-aside.js";
import { distinct } from "../../util/lists.js";
import { counted } from "../../util/text.js";
import { register } from "../install/install.js";
import type { Finding } from "./finding.js";

const LOCK_WAIT_MS = 10_000;

export interface Fixed {
  /** What it did and what it found lost, a sentence each. */
  done: string[];
  /** The ids of the sessions that are gone, or lack bytes, after a salvage or an emptied store. */
  lost: string[];
  /** How many files were lost together with all that said whose they were. */
  namelessFiles: number;
  wasStoreReplaced: boolean;
}

export async function fix(findings: readonly Finding[]): Promise<Fixed> {
  const remedies = new Set(findings.map((finding) => finding.remedy));
  const fixed: Fixed = { done: [], lost: [], namelessFiles: 0, wasStoreReplaced: false };
  const { done } = fixed;
  if (remedies.has("permissions")) {
    fs.chmodSync(homeFolder(), PRIVATE_FOLDER);
    done.push("Made the store's folder private.");
  }
  for (const install of remedies.has("reinstall") ? (readInstalls() ?? []) : []) {
    if (install.folder && !fs.existsSync(install.folder)) continue;
    const { harness, problem } = await register(install, false);
    done.push(problem ?? `Installed the hooks for ${harness.label} again.`);
  }
  try {
    if (remedies.has("replace-store") || remedies.has("catch-up"))
      await mendStore(fixed, remedies.has("replace-store"));
  } catch (error) {
    done.push(explainError(error));
  }
  return fixed;
}

async function mendStore(fixed: Fixed, isDamaged: boolean): Promise<void> {
  const policy = new Policy();
  if (isDamaged) fixed.done.push(`Set the damaged store aside as ${setStoreAside()}.`);
  const salvaged = unsalvagedStores().map((file) => ({ file, isAllRead: salvage(file, policy, fixed) }));
  if (!(await catchUp(fixed))) return;
  for (const { file, isAllRead } of salvaged) markSalvaged(file, { isWhole: isAllRead && fixed.lost.length === 0 });
}

/** Merges a store that was set aside into the new one. Returns whether every file and fact in it had an owner. */
function salvage(file: string, policy: Policy, fixed: Fixed): boolean {
  const db = openStore({ waitMs: LOCK_WAIT_MS, upgrade: migrate });
  let damaged: DamagedStore | undefined;
  try {
    damaged = new DamagedStore(file, db);
    mergeStore(db, policy, damaged, { isAlreadyRecorded: true });
    const { sessionsWithLostObservations: unsure, namelessFiles } = damaged;
    const { turns, sessions } = countTurns(db, {});
    fixed.wasStoreReplaced = true;
    fixed.namelessFiles += namelessFiles;
    fixed.done.push(`Salvaged ${counted(turns, "turn")} in ${counted(sessions, "session")}.`);
    if (unsure.length > 0)
      fixed.done.push(`Lost what hooks had noted about ${namedSessions(unsure)}, such as a title or how it ended.`);
    if (namelessFiles > 0)
      fixed.done.push(`Lost ${counted(namelessFiles, "file")} whose name and session can no longer be read.`);
    return damaged.isStore && unsure.length + namelessFiles === 0;
  } finally {
    damaged?.close();
    db.close();
  }
}

/** Returns whether the store took the writes, and has them on disk. */
async function catchUp(fixed: Fixed): Promise<boolean> {
  const problems: string[] = [];
  const recorder = await Recorder.open({
    warn: (message) => problems.push(message),
    progress: async (_label, _total, work) => work(() => {}),
  });
  try {
    const isCaughtUp = await recorder.catchUp();
    const { writer, policy } = recorder;
    if (writer.db && !writer.storeError) await captureFiles(writer, policy, lostFilesOnDisk(writer.db));
    fixed.done.push(...problems);
    if (!writer.db || writer.storeError) return false;
    settleLosses(writer.db, fixed);
    syncToDisk(writer.db);
    if (isCaughtUp) mark("lastSuccess");
    if (isCaughtUp && fixed.lost.length === 0) fixed.done.push("Recorded everything that was waiting.");
    return true;
  } finally {
    recorder.close();
  }
}

/** They were recorded once, so they are recorded again even where no install covers them. */
function lostFilesOnDisk(db: Db): Found[] {
  const missing = distinct(missingTranscripts(db).map(({ path }) => path)).flatMap((path) => {
    try {
      return filesNamed([path]);
    } catch {
      return [];
    }
  });
  return [...missing, ...filesWithHoles(db).map(({ harness, path }) => ({ harness: harnessNamed(harness), path }))];
}

/** Names what is lost for good. From then on it is no longer a problem to be mended. */
function settleLosses(db: Db, fixed: Fixed): void {
  const mended = mendHoles(db);
  if (mended.length > 0) fixed.done.push(`Archived ${namedSessions(mended)} afresh from disk.`);
  const gone = distinct(missingTranscripts(db).map(({ session_id }) => session_id));
  const losses = [
    ...gone.map((session_id) => ({ session_id, text: "the whole session was lost" })),
    ...(fixed.wasStoreReplaced ? lossesIn(db) : []),
  ];
  for (const { session_id, text } of losses) {
    fixed.done.push(`${session_id}: ${text}.`);
    fixed.lost.push(session_id);
  }
  rewriteInventory(db, []);
  clearAlarm();
}
