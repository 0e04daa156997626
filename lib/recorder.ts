// What every command starts with: a store that is up to date, or a stand-in while the real one takes no writes.

import fs from "node:fs";
import { everythingChanged, observationsFromHistory } from "./capture/backfill.js";
import type { CaptureReport } from "./capture/capture.js";
import { captureFiles } from "./capture/capture.js";
import { captureBacklog, findBacklog, markCaughtUp } from "./capture/catch-up.js";
import { coverage } from "./capture/coverage.js";
import { mergeFallback, replayFallback } from "./capture/merge-fallback.js";
import { identifyProjects, recogniseProject } from "./capture/moves.js";
import { captureInParallel, isSelected, rebuildInParallel, type Selection } from "./capture/parallel.js";
import { Policy } from "./capture/policy.js";
import { adoptSessionsOf } from "./capture/rebuild.js";
import type { Changed } from "./capture/scan.js";
import { Writer } from "./capture/writer.js";
import { PARSER_VERSION } from "./derive/batch.js";
import type { Root } from "./harness/roots.js";
import { defaultConfig } from "./home/config.js";
import { mark, markedAt } from "./home/health.js";
import { inHome } from "./home/places.js";
import type { Scope } from "./model/scope.js";
import { placeOf } from "./platform/checkouts.js";
import { ignoringReadOnly, isUnwritable } from "./platform/files.js";
import { projectOfId } from "./read/ids.js";
import { Recordings } from "./read/recordings.js";
import { finishForgetting } from "./retention/forget.js";
import { undoPendingDeletes } from "./retention/pending-deletes.js";
import { refreshRuntime } from "./setup/install/runtime.js";
import { refreshSkills } from "./setup/install/skill.js";
import { fragmentedFiles, repack } from "./store/archive.js";
import type { Db } from "./store/db.js";
import { fallbackBatches, hasFallback } from "./store/fallback.js";
import { allFiles } from "./store/files.js";
import { shrink } from "./store/maintenance.js";
import { migrate, parserVersion } from "./store/migrations.js";
import { asStoreError } from "./store/open.js";
import { copyOfStore, emptyStore } from "./store/stand-in.js";
import { errorMessage } from "./util/errors.js";
import { distinct } from "./util/lists.js";

/** Longer than any transaction of a capture. Past it, a command goes on with the fallback. */
const LOCK_WAIT_MS = 2000;

/** How a long step shows its progress. */
export type Progress = <T>(
  label: string,
  total: number,
  work: (advance: (count: number) => void) => T | Promise<T>,
) => Promise<T>;

/** How the recorder speaks to whoever runs it. */
export interface Messenger {
  /** What a person should know, but that does not stop the command. */
  warn(message: string): void;
  progress: Progress;
}

/** What the fallback holds is recorded already, so the settings of today have no say in it. */
const fallbackPolicy = (): Policy => new Policy(defaultConfig());

/** An error's message, which for one of SQLite's says what to do. */
export function explainError(error: unknown): string {
  return errorMessage(asStoreError(error) ?? error);
}

export class Recorder {
  readonly policy: Policy = new Policy();
  readonly writer: Writer;
  private readonly messenger: Messenger;
  private standIn: Db | undefined;

  private constructor(messenger: Messenger) {
    this.messenger = messenger;
    // Before any migration, or the hooks would be left with a store that they cannot write.
    ignoringReadOnly(() => refreshRuntime() && refreshSkills());
    undoPendingDeletes();
    this.writer = new Writer({ waitMs: LOCK_WAIT_MS, upgrade: migrate });
    if (this.writer.storeError?.kind === "newer") throw this.writer.storeError;
  }

  static async open(messenger: Messenger): Promise<Recorder> {
    const recorder = new Recorder(messenger);
    await recorder.finishPending();
    return recorder;
  }

  /** Completes an upgrade, merges the fallback, and completes a `forget` that was cut short. */
  private async finishPending(): Promise<void> {
    const { db, storeError } = this.writer;
    if (!db || storeError) return;
    try {
      if (parserVersion(db) < PARSER_VERSION) {
        this.messenger.warn(
          "Upgrading the store: its turns are read again from the archive. Recording goes on meanwhile.",
        );
        identifyProjects(db);
        await this.rebuild("Upgrading", { reindex: false });
      }
      if (hasFallback()) await mergeFallback(db, fallbackPolicy());
      if (fs.existsSync(inHome("forgetting"))) finishForgetting(db);
    } catch (error) {
      this.writer.fallBack(error);
    }
  }

  rebuild(label: string, options: { reindex: boolean }): Promise<void> {
    const db = this.writable();
    const total = allFiles(db).reduce((sum, file) => sum + file.size, 0);
    return this.messenger.progress(label, total, (advance) => rebuildInParallel(db, advance, options));
  }

  /** What a query reads: the recordings, caught up on what the query covers. */
  async read(scope: Scope): Promise<Recordings> {
    const folders = distinct([scope.project ?? [], placeOf(process.cwd()).project].flat());
    this.policy.learnFrom(this.writer);
    for (const folder of folders)
      if (!this.policy.excludes(folder)) this.ifWritable((db) => recogniseProject(db, folder));
    await this.catchUp(scope);
    for (const folder of distinct([...folders, process.cwd()])) this.ifWritable((db) => adoptSessionsOf(db, folder));
    return this.readAsItIs();
  }

  /** The same, caught up on the project of what an ID names, or on all of them if the ID is new. */
  readAbout(id: string): Promise<Recordings> {
    return this.read({ project: this.writer.ifReadable((db) => projectOfId(db, id)) });
  }

  /**
   * Records what the hooks missed, as far as it is covered. A query's `scope` narrows that, and makes the search a quick
   * one. Returns whether it could.
   */
  async catchUp(scope?: Scope): Promise<boolean> {
    const { project, harness } = scope ?? {};
    const { problem } = this.policy.config;
    if (problem) {
      this.messenger.warn(problem);
      return false;
    }
    const covered = coverage(harness);
    if (covered.length === 0) return true;
    try {
      const backlog = findBacklog(this.writer, this.policy, covered, { project, isThorough: !scope });
      const report = await captureBacklog(this.writer, this.policy, backlog);
      for (const problem of report.problems) this.messenger.warn(`Not recorded: ${problem}`);
      if (!project && !harness) markCaughtUp(this.writer, backlog, report);
      return report.problems.length === 0;
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      this.messenger.warn(`The latest turns could not be recorded: ${errorMessage(error)}`);
      return false;
    }
  }

  /** Records all that the harnesses have of a selection, or only the `named` files. */
  async backfill(roots: Root[], selection: Selection, named?: Changed[]): Promise<CaptureReport> {
    const { writer, policy } = this;
    const [started, files] = [new Date(), named ?? everythingChanged(writer, roots)];
    const total = files.reduce((sum, file) => sum + file.bytes, 0);
    const report = await this.messenger.progress("Recording", total, (onBytes) =>
      captureInParallel(writer, policy, files, selection, onBytes),
    );
    if (!named) {
      const observations = observationsFromHistory(writer, policy, roots, (owner) => isSelected(owner, selection));
      await captureFiles(writer, policy, [], { observations });
      this.compact();
      if (!selection.project && !writer.storeError && !markedAt("lastCatchUp")) mark("lastCatchUp", started);
    }
    this.ifWritable(identifyProjects);
    return report;
  }

  /** What a hook has no time for. */
  async upkeep(): Promise<void> {
    await this.catchUp();
    this.ifWritable(identifyProjects);
    this.compact();
  }

  /** While SQLite takes no writes, it is what can be read of the store plus the fallback, in memory. */
  async readAsItIs(): Promise<Recordings> {
    const { db, storeError } = this.writer;
    if (db && (!storeError || fallbackBatches().length === 0)) return new Recordings(db);
    const copy = copyOfStore();
    if (storeError && (storeError.needsCure || !copy) && storeError.kind !== "forced")
      this.messenger.warn(`${storeError.message}${copy ? "" : " Only the turns in the JSON fallback are shown."}`);
    this.standIn = copy ?? (await emptyStore());
    await replayFallback(this.standIn, fallbackPolicy());
    return new Recordings(this.standIn);
  }

  /** For commands that change the store itself, which the fallback cannot stand in for. */
  writable(): Db {
    const { db, storeError } = this.writer;
    if (!db || storeError)
      throw new Error(`Nothing was changed, because the JSON fallback is in use. ${storeError?.message}`);
    return db;
  }

  /** For work that can wait while the store takes no writes. */
  ifWritable<T>(work: (db: Db) => T): T | undefined {
    return this.writer.storeError ? undefined : this.writer.ifReadable(work);
  }

  /** Merges the small chunks that hooks wrote for sessions that are over. */
  private compact(): void {
    this.ifWritable((db) => {
      const files = fragmentedFiles(db);
      for (const file of files) repack(db, file);
      if (files.length > 0) shrink(db);
    });
  }

  close(): void {
    this.standIn?.close();
    this.writer.close();
  }
}
