// What every command starts with: a store that is up to date, or a stand-in while the real one takes no writes.
import fs from "node:fs";
import { captureBacklog, findBacklog, markCaughtUp } from "./capture/catch-up.js";
import { coverage } from "./capture/coverage.js";
import { mergeFallback, replayFallback } from "./capture/merge-fallback.js";
import { rebuildInParallel } from "./capture/parallel.js";
import { Policy } from "./capture/policy.js";
import { Sink } from "./capture/sink.js";
import { PARSER_VERSION } from "./derive/batch.js";
import { defaultConfig } from "./home/config.js";
import { inHome } from "./home/places.js";
import { refreshRuntime } from "./install/runtime.js";
import { recoverAsides } from "./retention/aside.js";
import { finishForgetting } from "./retention/forget.js";
import { fragmentedFiles, repack } from "./store/archive.js";
import type { Db } from "./store/db.js";
import { fallbackBatches, hasFallback } from "./store/fallback.js";
import { shrink } from "./store/maintenance.js";
import { copyOfStore, emptyStore } from "./store/memory.js";
import { migrate, parserVersion } from "./store/migrations.js";
import type { Scope } from "./store/queries.js";
import { errorMessage } from "./system/errors.js";
import { ignoringReadOnly, isUnwritable } from "./system/files.js";

/** Longer than any transaction of a capture. Past it, a command goes on with the fallback. */
const LOCK_WAIT_MS = 2000;

/** Told what a person should know, but that does not stop the command. */
export type Warn = (message: string) => void;

/** What the fallback holds is recorded already, so the settings of today have no say in it. */
const fallbackPolicy = (): Policy => new Policy(defaultConfig());

export class Recorder {
  readonly policy: Policy = new Policy();
  readonly sink: Sink;
  private readonly warn: Warn;

  private constructor(warn: Warn) {
    this.warn = warn;
    // Before any migration, or the hooks would be left with a store that they cannot write.
    ignoringReadOnly(refreshRuntime);
    recoverAsides();
    this.sink = new Sink({
      waitMs: LOCK_WAIT_MS,
      upgrade: migrate,
    });
    if (this.sink.trouble?.trouble === "newer") throw this.sink.trouble;
  }

  static async open(warn: Warn): Promise<Recorder> {
    const recorder = new Recorder(warn);
    await recorder.finishPending();
    return recorder;
  }

  /** Merges the fallback, and completes a `forget` that was cut short. */
  private async finishPending(): Promise<void> {
    const { db, trouble } = this.sink;
    if (!db || trouble) return;
    try {
      if (parserVersion(db) < PARSER_VERSION) {
        this.warn("This version reads transcripts differently. Rebuilding the turns from the archive…");
        await rebuildInParallel(db);
      }
      if (hasFallback()) await mergeFallback(db, fallbackPolicy());
      if (fs.existsSync(inHome("forgetting"))) finishForgetting(db);
    } catch (error) {
      this.sink.fallBack(error);
    }
  }

  /**
   * Records what the hooks missed, as far as it is covered. A query's `scope` narrows that, and makes the search a quick
   * one. Returns whether it could.
   */
  async catchUp(scope?: Scope): Promise<boolean> {
    const { project, harness } = scope ?? {};
    const { problem } = this.policy.config;
    if (problem) {
      this.warn(problem);
      return false;
    }
    const covered = coverage(harness);
    if (covered.length === 0) return true;
    try {
      const backlog = findBacklog(this.sink, this.policy, covered, { project, isThorough: !scope });
      const report = await captureBacklog(this.sink, this.policy, backlog);
      for (const problem of report.problems) this.warn(`Not recorded: ${problem}`);
      if (!project && !harness) markCaughtUp(this.sink, backlog, report);
      return report.problems.length === 0;
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      this.warn(`The latest turns could not be recorded: ${errorMessage(error)}`);
      return false;
    }
  }

  /** What a hook has no time for. */
  async upkeep(): Promise<void> {
    await this.catchUp();
    this.compact();
  }

  /** For reading. With SQLite in trouble, it is what can be read of the store plus the fallback, in memory. */
  async reader(): Promise<Db> {
    const { db, trouble } = this.sink;
    if (db && (!trouble || fallbackBatches().length === 0)) return db;
    const copy = copyOfStore();
    if (trouble && (trouble.needsCure || !copy) && trouble.trouble !== "forced") {
      this.warn(`${trouble.message}${copy ? "" : " Only the turns in the JSON fallback are shown."}`);
    }
    const standIn = copy ?? (await emptyStore());
    await replayFallback(standIn, fallbackPolicy());
    return standIn;
  }

  /** For commands that change the store itself, which the fallback cannot stand in for. */
  writer(): Db {
    const { db, trouble } = this.sink;
    if (!db || trouble)
      throw new Error(`Nothing was changed, because the JSON fallback is in use. ${trouble?.message}`);
    return db;
  }

  /** Merges the small chunks that hooks wrote for sessions that are over. */
  compact(): void {
    const { db, trouble } = this.sink;
    if (!db || trouble) return;
    const files = fragmentedFiles(db);
    for (const file of files) repack(db, file);
    if (files.length > 0) shrink(db);
  }

  close(): void {
    this.sink.close();
  }
}
