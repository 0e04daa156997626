// Records files: finds each one's cursor, reads what is new in bounded batches, and commits them in groups.

import fs from "node:fs";
import path from "node:path";
import { type Batch, readBatches } from "../derive/batch.js";
import { decompressed } from "../derive/zstd.js";
import type { Harness } from "../harness/harness.js";
import { agentIdOf, isAgentKey } from "../model/events.js";
import { type FileHeader, journalPath, type Owner, START, type TrackedFile } from "../model/file.js";
import { realPath } from "../platform/files.js";
import { chunkOf } from "../store/chunk.js";
import { fileAt, pathsOfSession } from "../store/files.js";
import type { Observation } from "../store/observations.js";
import { errorCode, errorMessage } from "../util/errors.js";
import { groupBy } from "../util/lists.js";
import { continues, type DiskFile, FileChangedError, headerOf, openOnDisk, type PlaceCache } from "./disk.js";
import { enteringIn, findEntering, sizeBefore } from "./entering.js";
import type { Circumstances, Policy } from "./policy.js";
import { extendedJournal, recordsToJournal } from "./snapshots.js";
import type { NewBatch, Writer } from "./writer.js";

/** Bytes read for one transaction. It holds the lock for about 15 ms, well within a hook's patience. */
export const GROUP_BYTES = 8 * 1024 * 1024;
/** Each lost race means that another writer made progress, so few rounds are ever needed. */
const MAX_ROUNDS = 8;

export interface Found {
  harness: Harness;
  path: string;
}

export interface CaptureOptions {
  /** Committed with the last batch. */
  observations?: Observation[];
  /** Narrows what is recorded, beyond the policy. */
  wants?: (owner: Owner, found: Found) => boolean;
  /** Epoch milliseconds after which no further batch is read. */
  deadline?: number;
  onBytes?: (count: number) => void;
}

export interface CaptureReport {
  bytes: number;
  /** Ids of the sessions that grew. */
  sessions: Set<string>;
  skippedLines: number;
  /** Files that could not be read. They cost no other file anything. */
  problems: string[];
  /** Sessions that are excluded, forgotten or switched off. */
  refused: Set<string>;
  /** Files whose folder is unknown, and so may be an excluded one. */
  unplaced: Set<string>;
  /** False where the deadline cut it short. */
  finished: boolean;
}

export async function captureFiles(
  writer: Writer,
  policy: Policy,
  files: Found[],
  options: CaptureOptions = {},
): Promise<CaptureReport> {
  policy.requireSettings();
  policy.learnFrom(writer);
  const capture = new Capture(writer, policy, options);
  let queue = files;
  for (let round = 0; round < MAX_ROUNDS && (round === 0 || queue.length > 0); round++) {
    queue = await capture.run(queue, round === 0 ? (options.observations ?? []) : []);
  }
  if (queue.length > 0) capture.report.finished = false;
  return capture.report;
}

/** Where reading a file begins. */
interface Plan {
  header: FileHeader;
  seen: TrackedFile | undefined;
  isNewGeneration: boolean;
}

class Capture {
  readonly report: CaptureReport = {
    bytes: 0,
    sessions: new Set(),
    skippedLines: 0,
    problems: [],
    refused: new Set(),
    unplaced: new Set(),
    finished: true,
  };
  private readonly writer: Writer;
  private readonly policy: Policy;
  private readonly options: CaptureOptions;
  private readonly places: PlaceCache = new Map();
  private group: NewBatch[] = [];
  private groupBytes = 0;
  private skippedFiles: FileHeader[] = [];
  private again = new Set<string>();
  /** The files that this round has read. */
  private done = new Set<string>();
  /** The recorded paths of each session that this round has met, by file name. A session can have thousands. */
  private recordedPaths = new Map<string, Map<string, string[]>>();
  /** A file that names no folder waits until the others have named theirs. */
  private waiting: Found[] | undefined;

  constructor(writer: Writer, policy: Policy, options: CaptureOptions) {
    this.writer = writer;
    this.policy = policy;
    this.options = options;
  }

  /** Returns the files to read again. */
  async run(files: Found[], observations: Observation[]): Promise<Found[]> {
    // Subagents' files join the queue as their parents name them.
    const queue = new Map(files.map((found) => [found.path, found]));
    const waiting: Found[] = [];
    [this.again, this.done, this.recordedPaths, this.waiting] = [new Set(), new Set(), new Map(), waiting];
    await this.captureEach(queue.values(), queue);
    this.waiting = undefined;
    await this.captureEach(waiting, queue);
    await this.flush(observations);
    return this.report.finished ? [...this.again].flatMap((file) => queue.get(file) ?? []) : [];
  }

  private async captureEach(files: Iterable<Found>, queue: Map<string, Found>): Promise<void> {
    for (const found of files) {
      if (this.isOverdue()) break;
      try {
        await this.captureFile(found, queue);
      } catch (error) {
        if (error instanceof FileChangedError) this.again.add(found.path);
        else if (/^E(?:ACCES|PERM|IO|LOOP|ISDIR|BUSY)$/.test(errorCode(error)))
          this.report.problems.push(errorMessage(error));
        else throw error;
      }
    }
  }

  private isOverdue(): boolean {
    if (Date.now() > (this.options.deadline ?? Number.POSITIVE_INFINITY)) this.report.finished = false;
    return !this.report.finished;
  }

  private async captureFile(found: Found, queue: Map<string, Found>): Promise<void> {
    const disk = this.done.has(found.path) ? undefined : openOnDisk(found.path);
    if (!disk) return;
    try {
      const plan = this.plan(found, disk);
      if (!plan || !(await this.isClearedByTranscript(found, plan.header, queue))) return;
      await this.read(found, disk, plan, queue);
      this.done.add(found.path);
    } finally {
      disk.close();
    }
  }

  /** Only a session's transcript tells whether it has entered an excluded folder, so that is read first. */
  private async isClearedByTranscript(
    { harness }: Found,
    header: FileHeader,
    queue: Map<string, Found>,
  ): Promise<boolean> {
    if (!this.policy.hasExclusions || header.role === "main" || !harness.source.transcriptOf) return true;
    const transcript = { harness, path: harness.source.transcriptOf(header.path, header.session_id) };
    if (transcript.path === header.path) return true;
    if (!queue.has(transcript.path)) queue.set(transcript.path, transcript);
    await this.captureFile(transcript, queue);
    if (this.again.has(transcript.path)) this.again.add(header.path);
    return this.report.finished && !this.again.has(header.path) && !this.refuses(header);
  }

  private async read(found: Found, disk: DiskFile, plan: Plan, queue: Map<string, Found>): Promise<void> {
    const { policy } = this;
    const header = this.journal(plan, disk);
    if (!header) return;
    if (policy.hasExclusions && header.format === "compressed") {
      // Its bytes cannot be cut at a record, so all of it is recorded or none.
      const entering = findEntering(policy, found.harness, decompressed(disk), 0);
      if (this.refuses(header, { entering })) return;
    }
    let { seen } = plan;
    const take = (batch: Batch): boolean => {
      if (this.refuses(header, { batch })) return false;
      seen = this.add(header, batch, disk, seen);
      for (const agent of agentFilesIn(batch, found)) if (!queue.has(agent.path)) queue.set(agent.path, agent);
      return true;
    };
    for (const batch of readBatches(header, disk, seen && !plan.isNewGeneration ? seen : START)) {
      const entering =
        policy.hasExclusions && header.format === "lines" && enteringIn(policy, found.harness, disk, batch);
      if (entering) {
        const size = sizeBefore(entering, batch);
        if (size > batch.from.size)
          for (const before of readBatches(header, { ...disk, size }, batch.from)) take(before);
        return void this.refuses(header, { entering });
      }
      if (!take(batch)) return;
      // A snapshot is committed whole, and with its journal.
      if (header.format === "snapshot" && batch.to.size < disk.size) continue;
      if (this.groupBytes >= GROUP_BYTES) await this.flush([]);
      if (this.again.has(found.path) || (batch.to.size < disk.size && this.isOverdue())) return;
    }
  }

  /** Journals the records of a transcript that is rewritten whole. Returns the header to archive the file itself under. */
  private journal({ header, seen, isNewGeneration }: Plan, disk: DiskFile): FileHeader | undefined {
    const isUnchanged = !isNewGeneration && seen?.parsed === disk.size;
    const records = isUnchanged ? undefined : recordsToJournal(header, disk);
    if (!records) return header;
    let known = this.writer.cursor(journalPath(header.path));
    const [journal, source] = extendedJournal(header, known ?? START, records);
    for (const batch of readBatches(journal, source, known ?? START)) {
      if (this.refuses(header, { batch })) return undefined;
      known = this.add(journal, batch, disk, known);
    }
    return { ...header, format: "snapshot" };
  }

  private plan(found: Found, disk: DiskFile): Plan | undefined {
    const known = this.writer.cursor(found.path);
    if (known?.size === disk.size && known.ctime === disk.stamp.ctime) return void this.refuses(known);
    const isIntact = known !== undefined && continues(disk, known);
    // Until a file has told its folder, its first records may still be to come.
    const isIdentified = isIntact && known.parsed > 0 && known.cwd !== null;
    const header = isIdentified ? headerIn(known) : headerOf(found.harness, found.path, this.places);
    if (header.cwd === null && this.policy.hasExclusions && this.waiting) return void this.waiting.push(found);
    if (this.refuses(header)) return undefined;
    if (this.options.wants?.(header, found) === false) return void (known || this.skippedFiles.push(header));
    if (known) return { header, seen: known, isNewGeneration: !isIntact };
    const moved = this.movedFile(header, disk);
    // The project was settled when the folder certainly existed.
    const place = moved?.cwd === header.cwd ? { project: moved.project, checkout: moved.checkout } : {};
    return { header: { ...header, ...place }, seen: moved, isNewGeneration: !moved };
  }

  /**
   * The same session's file of the same name that has left its path, as when a session enters a worktree, or that a
   * symlinked folder gives this path too.
   */
  private movedFile(header: FileHeader, disk: DiskFile): TrackedFile | undefined {
    const { harness, session_id } = header;
    const key = `${harness} ${session_id}`;
    const byName =
      this.recordedPaths.get(key) ??
      groupBy(this.writer.ifReadable((db) => pathsOfSession(db, harness, session_id)) ?? [], (file) =>
        path.basename(file),
      );
    this.recordedPaths.set(key, byName);
    const realFolder = (file: string): string => realPath(path.dirname(file));
    for (const old of byName.get(path.basename(header.path)) ?? []) {
      const isSame = !fs.existsSync(old) || realFolder(old) === realFolder(header.path);
      const stored = isSame ? this.writer.ifReadable((db) => fileAt(db, old)) : undefined;
      if (stored && continues(disk, stored)) return stored;
    }
    return undefined;
  }

  /** Asks the policy, and notes a refusal for the report and for later catch-ups. */
  private refuses(header: FileHeader, circumstances?: Circumstances): boolean {
    const refusal = this.policy.whyRefused(header, circumstances);
    if (!refusal) return false;
    if (refusal === "unknown-folder") this.report.unplaced.add(header.path);
    else this.report.refused.add(header.session_id);
    this.skippedFiles.push(header);
    return true;
  }

  /** Returns the file with its cursor after the batch. */
  private add(header: FileHeader, batch: Batch, { stamp }: DiskFile, seen: TrackedFile | undefined): TrackedFile {
    const { from, to, bytes, events, links, title } = batch;
    const file = { ...header, ...to, ...stamp, born: seen?.born ?? stamp.born };
    this.group.push({ file, chunk: chunkOf(batch), events, links, title, seen });
    this.groupBytes += bytes.length;
    if (header.format === "journal") return file;
    this.report.bytes += bytes.length;
    this.report.skippedLines += to.skipped - from.skipped;
    if (bytes.length > 0) this.report.sessions.add(file.session_id);
    this.options.onBytes?.(bytes.length);
    return file;
  }

  private async flush(observations: Observation[]): Promise<void> {
    // A reply can speak of an excluded folder that the unread part of its turn went through.
    const isUnchecked = this.policy.hasExclusions && !this.report.finished;
    const permitted = observations.filter(
      ({ kind, session_id }) => !this.report.refused.has(session_id) && !(isUnchecked && kind === "outcome"),
    );
    const { group, skippedFiles } = this;
    [this.group, this.groupBytes, this.skippedFiles] = [[], 0, []];
    if (group.length + permitted.length + skippedFiles.length === 0) return;
    for (const file of await this.writer.write(group, permitted, skippedFiles, this.policy)) this.again.add(file);
  }
}

export function headerIn({
  harness,
  session_id,
  path,
  name,
  role,
  format,
  cwd,
  project,
  checkout,
}: FileHeader): FileHeader {
  return { harness, session_id, path, name, role, format, cwd, project, checkout };
}

function agentFilesIn(batch: Batch, { harness, path: transcript }: Found): Found[] {
  return [...batch.links.keys()]
    .filter(isAgentKey)
    .flatMap((key) => harness.source.agentFiles?.(transcript, agentIdOf(key)) ?? [])
    .filter((file) => fs.existsSync(file))
    .map((file) => ({ harness, path: file }));
}
