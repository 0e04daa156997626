// Uses a second core for large jobs. The store takes batches in any order from any number of writers, so a worker
// thread simply runs the same code on its half, through a connection of its own.
import os from "node:os";
import path from "node:path";
import { harnessNamed } from "../harness/index.js";
import type { Owner } from "../model/file.js";
import { BUILD_FOLDER } from "../platform/build.js";
import type { Db } from "../store/db.js";
import { allFiles } from "../store/files.js";
import { dropStrays, waitingForLock } from "../store/maintenance.js";
import { markParserCurrent } from "../store/migrations.js";
import { asStoreError, StoreError, type StoreErrorKind } from "../store/open.js";
import { type SessionRow, sessionsIn } from "../store/queries.js";
import { errorMessage } from "../util/errors.js";
import { groupBy } from "../util/lists.js";
import { type CaptureReport, captureFiles, GROUP_BYTES } from "./capture.js";
import { Policy } from "./policy.js";
import { rebuildSessions } from "./rebuild.js";
import type { Changed } from "./scan.js";
import { Writer } from "./writer.js";

/** A worker takes about 100 ms to start and warm up, which less than this does not repay. */
const WORKER_WORTHY_BYTES = 48 * 1024 * 1024;
/** Keeps the worker's garbage from doubling the peak memory. */
const WORKER_YOUNG_HEAP_MB = 8;
/** SQLite's lock is not fair, and a long session is one transaction, so one thread can keep the other out for seconds. */
const LOCK_WAIT_MS = 60_000;

/** An absent field does not narrow it. */
export interface Selection {
  project?: string;
  sessionId?: string;
}

export type Job =
  { files: { harness: string; path: string }[]; selection: Selection } | { sessions: SessionRow[]; reindex: boolean };
type JobResult = { report?: CaptureReport; storeError?: StoreErrorKind; error?: string };
/** A number is progress, in bytes. */
export type Message = number | JobResult;
type OnBytes = (count: number) => void;

export function isSelected(owner: Owner, { project, sessionId }: Selection): boolean {
  return sessionId ? owner.session_id === sessionId : !project || owner.project === project;
}

/** Two lists of about equal weight, each in the original order. The second is empty for a small job. */
function halves<Item>(items: readonly Item[], bytesOf: (item: Item) => number): [Item[], Item[]] {
  const total = items.reduce((sum, item) => sum + bytesOf(item), 0);
  if (total < WORKER_WORTHY_BYTES || os.availableParallelism() < 2) return [[...items], []];
  const [first, second]: [Item[], Item[]] = [[], []];
  let [lead, side] = [0, first];
  // In runs, which keeps most subagents' files with their session's, so that its turns are derived once.
  for (const item of items) {
    if (Math.abs(lead) > GROUP_BYTES / 2) side = lead > 0 ? second : first;
    side.push(item);
    lead += side === first ? bytesOf(item) : -bytesOf(item);
  }
  return [first, second];
}

/** Never rejects, so that the caller can finish its own half first. */
function onWorker(job: Job, onBytes: OnBytes): Promise<JobResult> {
  // V8 would let the main thread's garbage grow to 100 MB before it collects any.
  process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=50");
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const options = {
    argv: ["worker"],
    workerData: job,
    resourceLimits: { maxYoungGenerationSizeMb: WORKER_YOUNG_HEAP_MB },
  };
  return new Promise((resolve) => {
    new Worker(path.join(BUILD_FOLDER, "hook.cjs"), options)
      .on("message", (message: Message) => (typeof message === "number" ? onBytes(message) : resolve(message)))
      .on("error", (error) => resolve({ error: errorMessage(error) }));
  });
}

/** The worker's side. */
export async function runJob(job: Job, onBytes: OnBytes): Promise<JobResult> {
  const writer = new Writer({ waitMs: LOCK_WAIT_MS, upgrade: () => {} });
  try {
    if ("files" in job) {
      const files = job.files.map((file) => ({ harness: harnessNamed(file.harness), path: file.path }));
      const report = await captureFiles(writer, new Policy(), files, {
        wants: (owner) => isSelected(owner, job.selection),
        onBytes,
      });
      return { report, storeError: writer.storeError?.kind };
    }
    if (writer.db) rebuildSessions(writer.db, job.sessions, { onBytes, reindex: job.reindex });
    return { storeError: writer.storeError?.kind };
  } catch (error) {
    return { error: errorMessage(asStoreError(error) ?? error) };
  } finally {
    writer.close();
  }
}

export async function captureInParallel(
  writer: Writer,
  policy: Policy,
  files: Changed[],
  selection: Selection,
  onBytes: OnBytes,
): Promise<CaptureReport> {
  const [own, rest] = halves(files, (file) => (selection.sessionId ? 0 : file.bytes));
  const job = { files: rest.map((file) => ({ harness: file.harness.name, path: file.path })), selection };
  const result: Promise<JobResult> = rest.length > 0 ? onWorker(job, onBytes) : Promise.resolve({});
  const captureOwn = (): Promise<CaptureReport> =>
    captureFiles(writer, policy, own, { wants: (owner) => isSelected(owner, selection), onBytes });
  const report = await (rest.length > 0 ? waitingForLock(writer.db, LOCK_WAIT_MS, captureOwn) : captureOwn());
  const { report: other, storeError, error } = await result;
  if (error) throw new Error(error);
  if (storeError) writer.fallBack(new StoreError(storeError));
  if (!other) return report;
  return {
    bytes: report.bytes + other.bytes,
    skippedLines: report.skippedLines + other.skippedLines,
    sessions: new Set([...report.sessions, ...other.sessions]),
    refused: new Set([...report.refused, ...other.refused]),
    unplaced: new Set([...report.unplaced, ...other.unplaced]),
    problems: [...report.problems, ...other.problems],
    finished: report.finished && other.finished,
  };
}

export async function rebuildInParallel(db: Db, onBytes: OnBytes, { reindex = false } = {}): Promise<void> {
  const files = groupBy(allFiles(db), (file) => file.session);
  const bytes = new Map(
    [...files].map(([session, group]) => [session, group.reduce((sum, file) => sum + file.size, 0)]),
  );
  const [own, rest] = halves(sessionsIn(db, {}).reverse(), (row) => bytes.get(row.id) ?? 0);
  const result: Promise<JobResult> =
    rest.length > 0 ? onWorker({ sessions: rest, reindex }, onBytes) : Promise.resolve({});
  const rebuildOwn = (): void => rebuildSessions(db, own, { onBytes, reindex });
  await (rest.length > 0 ? waitingForLock(db, LOCK_WAIT_MS, rebuildOwn) : rebuildOwn());
  const { storeError, error } = await result;
  if (storeError) throw new StoreError(storeError);
  if (error) throw new Error(error);
  db.write(() => {
    dropStrays(db);
    markParserCurrent(db);
  });
}
