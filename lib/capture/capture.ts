// Records files: finds each one's cursor, reads what is new in bounded batches, and commits them in groups.
import fs from "node:fs";
import path from "node:path";
import { type Batch, type FileHeader, readBatches, START } from "../derive/batch.js";
import { decompressed } from "../derive/zstd.js";
import { agentIdOf, isAgentKey } from "../harness/events.js";
import type { Harness } from "../harness/harness.js";
import { pack } from "../store/chunk.js";
import type { Step } from "../store/commit.js";
import type { Fact } from "../store/facts.js";
import { fileAt, type Owner, pathsOfSession, type Tracked } from "../store/files.js";
import { errorCode, errorMessage } from "../system/errors.js";
import { realPath } from "../system/files.js";
import { groupBy } from "../system/text.js";
import { continues, type DiskFile, FileChangedError, headerOf, openOnDisk, type Places } from "./disk.js";
import { enteringIn, findEntering, sizeBefore } from "./entering.js";
import type { Circumstances, Policy } from "./policy.js";
import type { Sink } from "./sink.js";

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
  facts?: Fact[];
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
  sink: Sink,
  policy: Policy,
  files: Found[],
  options: CaptureOptions = {},
): Promise<CaptureReport> {
  policy.requireSettings();
  policy.learnFrom(sink);
  const capture = new Capture(sink, policy, options);
  let queue = files;
  for (let round = 0; round < MAX_ROUNDS && (round === 0 || queue.length > 0); round++) {
    queue = await capture.run(queue, round === 0 ? (options.facts ?? []) : []);
  }
  if (queue.length > 0) capture.report.finished = false;
  return capture.report;
}

/** Where reading a file begins. */
interface Plan {
  header: FileHeader;
  seen: Tracked | undefined;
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
  private readonly sink: Sink;
  private readonly policy: Policy;
  private readonly options: CaptureOptions;
  private readonly places: Places = new Map();
  private group: Step[] = [];
  private groupBytes = 0;
  private outsiders: FileHeader[] = [];
  private again = new Set<string>();
  /** The files that this round has read. */
  private done = new Set<string>();
  /** The recorded paths of each session that this round has met, by file name. A session can have thousands. */
  private recordedPaths = new Map<string, Map<string, string[]>>();
  /** A file that names no folder waits until the others have named theirs. */
  private waiting: Found[] | undefined;

  constructor(sink: Sink, policy: Policy, options: CaptureOptions) {
    this.sink = sink;
    this.policy = policy;
    this.options = options;
  }

  /** Returns the files to read again. */
  async run(files: Found[], facts: Fact[]): Promise<Found[]> {
    // Subagents' files join the queue as their parents name them.
    const queue = new Map(files.map((found) => [found.path, found]));
    const waiting: Found[] = [];
    [this.again, this.done, this.recordedPaths, this.waiting] = [new Set(), new Set(), new Map(), waiting];
    await this.captureEach(queue.values(), queue);
    this.waiting = undefined;
    await this.captureEach(waiting, queue);
    await this.flush(facts);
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
    if (!this.policy.hasExclusions || header.role === "main" || !harness.transcriptOf) return true;
    const transcript = { harness, path: harness.transcriptOf(header.path, header.session_id) };
    if (transcript.path === header.path) return true;
    if (!queue.has(transcript.path)) queue.set(transcript.path, transcript);
    await this.captureFile(transcript, queue);
    if (this.again.has(transcript.path)) this.again.add(header.path);
    return this.report.finished && !this.again.has(header.path) && !this.refuses(header);
  }

  private async read(found: Found, disk: DiskFile, plan: Plan, queue: Map<string, Found>): Promise<void> {
    const { policy } = this;
    const { header } = plan;
    if (policy.hasExclusions && header.format === "compressed") {
      // Its bytes cannot be cut at a record, so all of it is recorded or none.
      const entering = findEntering(policy, found.harness, decompressed(disk), 0);
      if (this.refuses(header, { entering })) return;
    }
    let { seen, isNewGeneration } = plan;
    const take = (batch: Batch): boolean => {
      if (this.refuses(header, { batch })) return false;
      const file = { ...header, ...batch.to, ...disk.stamp, born: seen?.born ?? disk.stamp.born };
      this.add(batch, { file, seen, isNewGeneration });
      [seen, isNewGeneration] = [file, false];
      for (const agent of agentFilesIn(batch, found)) if (!queue.has(agent.path)) queue.set(agent.path, agent);
      return true;
    };
    for (const batch of readBatches(header, disk, seen && !isNewGeneration ? seen : START)) {
      const entering =
        policy.hasExclusions && header.format === "lines" && enteringIn(policy, found.harness, disk, batch);
      if (entering) {
        const size = sizeBefore(entering, batch);
        if (size > batch.from.size)
          for (const before of readBatches(header, { ...disk, size }, batch.from)) take(before);
        return void this.refuses(header, { entering });
      }
      if (!take(batch)) return;
      if (this.groupBytes >= GROUP_BYTES) await this.flush([]);
      if (this.again.has(found.path) || (batch.to.size < disk.size && this.isOverdue())) return;
    }
  }

  private plan(found: Found, disk: DiskFile): Plan | undefined {
    const known = this.sink.cursor(found.path);
    if (known?.size === disk.size && known.ctime === disk.stamp.ctime) return void this.refuses(known);
    const isIntact = known !== undefined && continues(disk, known);
    // Until a file has told its folder, its first records may still be to come.
    const isIdentified = isIntact && known.parsed > 0 && known.cwd !== null;
    const header = isIdentified ? headerIn(known) : headerOf(found.harness, found.path, this.places);
    if (header.cwd === null && this.policy.hasExclusions && this.waiting) return void this.waiting.push(found);
    if (this.refuses(header)) return undefined;
    if (this.options.wants?.(header, found) === false) return void (known || this.outsiders.push(header));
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
  private movedFile(header: FileHeader, disk: DiskFile): Tracked | undefined {
    const { harness, session_id } = header;
    const key = `${harness} ${session_id}`;
    const byName =
      this.recordedPaths.get(key) ??
      groupBy(this.sink.consult((db) => pathsOfSession(db, harness, session_id)) ?? [], (file) => path.basename(file));
    this.recordedPaths.set(key, byName);
    const realFolder = (file: string): string => realPath(path.dirname(file));
    for (const old of byName.get(path.basename(header.path)) ?? []) {
      const isSame = !fs.existsSync(old) || realFolder(old) === realFolder(header.path);
      const stored = isSame ? this.sink.consult((db) => fileAt(db, old)) : undefined;
      if (stored && continues(disk, stored)) return stored;
    }
    return undefined;
  }

  /** Asks the policy, and notes a refusal for the report and for later catch-ups. */
  private refuses(header: FileHeader, circumstances?: Circumstances): boolean {
    const objection = this.policy.objection(header, circumstances);
    if (!objection) return false;
    if (objection === "unknown-folder") this.report.unplaced.add(header.path);
    else this.report.refused.add(header.session_id);
    this.outsiders.push(header);
    return true;
  }

  private add(
    { from, to, bytes, entries, links, title }: Batch,
    step: Pick<Step, "file" | "seen" | "isNewGeneration">,
  ): void {
    const chunk = pack({ start: from.size, crc_before: from.crc, crc: to.crc }, bytes);
    this.group.push({ ...step, chunk, entries, links, title });
    this.groupBytes += bytes.length;
    this.report.bytes += bytes.length;
    this.report.skippedLines += to.skipped - from.skipped;
    if (bytes.length > 0) this.report.sessions.add(step.file.session_id);
    this.options.onBytes?.(bytes.length);
  }

  private async flush(facts: Fact[]): Promise<void> {
    // A reply can speak of an excluded folder that the unread part of its turn went through.
    const isUnchecked = this.policy.hasExclusions && !this.report.finished;
    const permitted = facts.filter(
      ({ kind, session_id }) => !this.report.refused.has(session_id) && !(isUnchecked && kind === "outcome"),
    );
    const delivery = { steps: this.group, facts: permitted, outsiders: this.outsiders };
    [this.group, this.groupBytes, this.outsiders] = [[], 0, []];
    if (delivery.steps.length + permitted.length + delivery.outsiders.length === 0) return;
    for (const file of await this.sink.deliver(delivery, this.policy)) this.again.add(file);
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
    .flatMap((key) => harness.agentFiles?.(transcript, agentIdOf(key)) ?? [])
    .filter((file) => fs.existsSync(file))
    .map((file) => ({ harness, path: file }));
}
