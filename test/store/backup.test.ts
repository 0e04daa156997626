import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Policy } from "../../lib/capture/policy.js";
import { importBackup } from "../../lib/retention/backup.js";
import { forget, planForget } from "../../lib/retention/forget.js";
import { sessionsIn } from "../../lib/store/queries.js";
import { Home } from "../support/home.js";
import { inScratchHome, withWriter } from "../support/in-process.js";
import { Transcript } from "../support/transcript.js";
import { flipBit, threeSessions, zeroPages } from "./damaging.js";

test("backup fails on damage and names the session, and import takes everything else from that file", () => {
  const { home, large, sessions, texts, turns } = threeSessions();
  flipBit(home, large);
  const naming = { status: 1, stderr: expect.stringContaining(large.id) };
  expect(home.attempt(["backup", "copy.db"])).toMatchObject(naming);
  expect(fs.existsSync(path.join(home.store, "last-backup"))).toBe(false);
  const other = new Home();
  expect(other.attempt(["import", home.path("copy.db")])).toMatchObject(naming);
  expect(other.turns()).toEqual(turns);
  expect(other.attempt(["restore", large.id])).toMatchObject({ status: 1, stdout: "" });
  other.run("restore", sessions[2].id);
  expect(other.read(path.relative(home.dir, sessions[2].file))).toBe(texts[2]);
});

test("a backup without its header is imported whole, and its damage is reported", () => {
  const { home, turns } = threeSessions();
  home.run("backup", "copy.db");
  zeroPages(home.path("copy.db"), 1);
  const other = new Home();
  expect(other.attempt(["import", home.path("copy.db")]).stderr).toContain("is damaged");
  expect(other.turns()).toEqual(turns);
});

test.each(["a backup", "the live store"])("what was forgotten or switched off travels with %s", (kind) => {
  const home = new Home().install();
  const [forgotten, off] = [new Transcript(home).turn("forgotten"), new Transcript(home).turn("off")];
  home.fire(off.payload("Stop"), { env: { SESSION_RECORDER_OFF: "1" } });
  new Transcript(home).turn("kept");
  home.run("forget", forgotten.id, "--yes");
  fs.appendFileSync(path.join(home.store, "never-record.txt"), "a-later-reason 42\n");
  home.run("backup", "copy.db");
  const other = new Home();
  other.run("import", kind === "a backup" ? home.path("copy.db") : home.db);
  fs.cpSync(home.path(".claude/projects"), other.path(".claude/projects"), { recursive: true });
  expect(other.install().requests()).toEqual(["kept"]);
  expect(other.read(".pd/recorder/never-record.txt")).toContain("a-later-reason 42");
});

test("an import forgets what the other store has forgotten, and says so", () => {
  const [home, other] = [new Home(), new Home()];
  const session = new Transcript(home).turn("quixotic");
  other.run("import", home.capture().db);
  home.run("forget", session.id, "--yes");
  home.run("backup", "copy.db");
  expect(other.attempt(["import", home.path("copy.db")])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining(`Forgot 1 session (${session.id})`),
  });
  expect([other.stored(), other.filesHolding("quixotic")]).toEqual([[], []]);
});

test("an import that began before a forget does not undo it", async () => {
  const home = new Home();
  const session = new Transcript(home).turn("one");
  home.capture().run("backup", "copy.db");
  const left = await inScratchHome(() =>
    withWriter(async ({ db }) => {
      const policy = new Policy();
      importBackup(db, policy, home.path("copy.db"), () => {});
      forget(db, await planForget(db, { ids: [session.id], scope: {} }));
      importBackup(db, policy, home.path("copy.db"), () => {});
      return sessionsIn(db, {});
    }),
  );
  expect(left).toEqual([]);
});

test("an import takes no reply that a hook saw in a project that is excluded here", () => {
  const [home, other] = [new Home().install(), new Home()];
  const session = new Transcript(home).user("one");
  home.fire(session.payload("Stop", { last_assistant_message: "quixotic" }));
  expect(home.stored("response")).toEqual(["quixotic"]);
  other.configure({ excludeProjects: [home.dir] });
  other.run("import", home.db);
  expect(other.filesHolding("quixotic")).toEqual([]);
});

test("an import takes no turn from a folder that is excluded here, though the session began elsewhere", () => {
  const [home, other] = [new Home(), new Home()];
  const session = new Transcript(home, { cwd: "/open" }).turn("one");
  session.cwd = "/client";
  session.turn("quixotic");
  other.configure({ excludeProjects: ["/client"] });
  other.run("import", home.capture().db);
  expect([home.stored().length, other.filesHolding("quixotic")]).toEqual([2, []]);
});

test("an import derives a turn once, however many files it has", async () => {
  const home = new Home();
  const session = new Transcript(home).user("fan out");
  for (let n = 0; n < 50; n++) session.agent(`a${n}`).user("job").say("Done.");
  home.capture();
  const writes = await inScratchHome(() =>
    withWriter(({ db }) => {
      importBackup(db, new Policy(), home.db, () => {});
      return db.writes;
    }),
  );
  expect(writes).toBeLessThan(10);
});
