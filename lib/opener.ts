// Opens the recorder when a command first needs it, and again for a command that runs for hours.

import { findIdOrCommit } from "./files/blame/hashes.js";
import type { Scope } from "./model/scope.js";
import type { Named, OpenStore, Recordings } from "./read/recordings.js";
import { type Messenger, Recorder } from "./recorder.js";

export class Opener {
  private messenger: Messenger;
  private current: Promise<Recorder> | undefined;
  /** It stays open for a call that is still using it. */
  private previous: Promise<Recorder> | undefined;

  constructor(messenger: Messenger) {
    this.messenger = messenger;
  }

  /** Drops the warnings of whatever is opened from now on. */
  silence(): void {
    this.messenger = { ...this.messenger, warn: () => {} };
  }

  open(): Promise<Recorder> {
    this.current ??= Recorder.open(this.messenger);
    return this.current;
  }

  async read(scope: Scope): Promise<Recordings> {
    return (await this.open()).read(scope);
  }

  /** The recordings, and what an ID or a commit's hash names in them. */
  async find(id: string, { reveal = false } = {}): Promise<Named & { recordings: Recordings }> {
    const masked = await (await this.open()).readAbout(id);
    const recordings = reveal ? masked.revealed() : masked;
    return { recordings, ...(await findIdOrCommit(recordings, id, process.cwd())) };
  }

  /**
   * Gives recordings that are at most `maxAgeMs` old. Each time they are opened afresh, which finds new settings, a
   * released lock, a repaired store, and the last turn of a session that was killed.
   */
  keepFresh(scope: Scope, maxAgeMs: number): OpenStore {
    let latest: { at: number; recordings: Promise<Recordings> } | undefined;
    return () => {
      if (latest && Date.now() - latest.at < maxAgeMs) return latest.recordings;
      if (latest) {
        void closeWhenOpen(this.previous);
        [this.previous, this.current] = [this.current, undefined];
      }
      latest = { at: Date.now(), recordings: this.read(scope) };
      return latest.recordings;
    };
  }

  async close(): Promise<void> {
    for (const recorder of [this.previous, this.current]) await closeWhenOpen(recorder);
  }
}

/** One that failed to open has been reported by whoever asked for it. */
async function closeWhenOpen(recorder: Promise<Recorder> | undefined): Promise<void> {
  (await recorder?.catch(() => undefined))?.close();
}
