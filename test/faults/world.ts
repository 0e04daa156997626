// A home with a history whose turns and bytes are known, to check a store against after a fault.
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { filesIn, seeded } from "../support/files.js";
import { HistoryWriter } from "../support/history.js";
import { Home } from "../support/home.js";

/** FAULTS=full runs the long forms, which take about ten minutes. */
export const IS_FULL = process.env.FAULTS === "full";
export const SEED = Number(process.env.SEED ?? 1);

export class World extends Home {
  constructor(megabytes, options) {
    super(options);
    this.random = seeded(SEED);
    this.writer = new HistoryWriter(this.dir, "claude", SEED);
    this.install();
    this.sessions = this.writer.fill(megabytes * 1e6, 20_000);
  }

  /** Adds a turn, and returns the payload of its Stop. */
  grow(session) {
    this.writer.append(session, 20_000);
    return { hook_event_name: "Stop", session_id: session.session_id, transcript_path: session.file, cwd: session.cwd };
  }

  /** Kills a process at a random moment of the `ms` that it needs. Returns whether it was still running. */
  async killWithin(ms, child) {
    const timer = setTimeout(() => child.kill("SIGKILL"), 15 + this.random() * ms);
    const code = await child.exited;
    clearTimeout(timer);
    return code === null;
  }

  expectSound() {
    const wanted = Object.fromEntries(this.sessions.map((session) => [session.session_id, session.turns]));
    expect(
      Object.fromEntries(this.json("sessions", "-a").map((session) => [session.session_id, session.turns])),
    ).toEqual(wanted);
    expect([
      this.query("PRAGMA integrity_check"),
      this.fallbackFiles().filter((name) => !name.endsWith(".tmp")),
    ]).toEqual([[{ integrity_check: "ok" }], []]);
    expect(
      this.query("SELECT (SELECT 3 * count(*) FROM turns) = (SELECT count(*) FROM search WHERE rowid > 0) AS agree"),
    ).toEqual([{ agree: 1 }]);
    const out = path.join(this.top, "out");
    this.run("restore", "--all", "-a", "--to", out);
    for (const { file } of this.sessions.filter((session) => fs.existsSync(session.file))) {
      expect(
        fs.readFileSync(path.join(out, path.relative(this.path(".claude"), file))).equals(fs.readFileSync(file)),
        file,
      ).toBe(true);
    }
    fs.rmSync(out, { recursive: true });
  }

  transcriptsOnDisk() {
    return filesIn(this.path(".claude/projects"));
  }
}
