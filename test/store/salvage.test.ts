import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { filesIn, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";
import { flipBit, noise, pagesOf, threeSessions, zeroPages } from "./damaging.js";

function salvaged() {
  const world = threeSessions();
  flipBit(world.home, world.large);
  return { ...world, fixed: world.home.attempt(["doctor", "--fix"]) };
}

function expectHoleToShow(home, session) {
  expect(home.attempt(["restore", session.id])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("lost to damage"),
  });
  expect(filesIn(home.path(".claude/projects"))).toEqual([]);
}

test("doctor --fix names the session that lost bytes, and later checks still mention it", () => {
  const { home, fixed, large, sessions } = salvaged();
  expect(fixed).toMatchObject({ status: 1, stderr: expect.stringMatching(`${large.id}: 1.05 MB of .* was lost`) });
  expect(fixed.stdout).not.toContain("Recording works");
  expect(fixed.stderr).not.toContain(sessions[0].id);
  expect(home.json("doctor")).toContainEqual(
    expect.objectContaining({ check: "Losses", level: "note", text: expect.stringContaining(large.id) }),
  );
});

test("turns outlive their damaged bytes and the hole stays known, through rebuild, backup and import", () => {
  const { home, turns, large } = salvaged();
  expect(home.turns()).toEqual(turns);
  home.run("rebuild");
  const other = new Home();
  home.run("backup", "copy.db");
  for (const _ of [1, 2]) other.run("import", home.path("copy.db"));
  other.run("rebuild");
  for (const it of [home, other]) {
    expect(it.turns()).toEqual(turns);
    expect(it.query("SELECT id FROM files")).toHaveLength(3);
    expect(it.json("grep", "-a", "needle 1.20")).toMatchObject([{ fingerprint: turns[21].fingerprint }]);
    expectHoleToShow(it, large);
  }
});

test.each([0, 2])("with chunk %i of 3 lost, the records beside the hole make no turn of their own", (chunk) => {
  const { home, large, turns } = threeSessions();
  flipBit(home, large, chunk);
  home.attempt(["doctor", "--fix"]);
  expect(home.turns()).toEqual(turns);
  home.run("rebuild");
  expect(home.turns()).toEqual(turns);
  for (const command of [
    ["show", large.id, "--full"],
    ["rescue", large.id],
    ["export", large.id],
  ])
    expect(home.run(...command)).toContain("request 1.29");
});

test("restore --to writes what is left of a transcript under a name that says so", () => {
  const { home, large, texts } = salvaged();
  expect(home.attempt(["restore", large.id, "--to", "out"]).status).toBe(1);
  const [name, ...others] = filesIn(home.path("out"));
  expect([path.basename(name), others]).toEqual([`${large.id}.jsonl.incomplete`, []]);
  expect(home.read(`out/${name}`) === `${texts[1].slice(0, 2 ** 20)}\n${texts[1].slice(2 ** 21)}`).toBe(true);
});

test("a damaged transcript that is still on disk is archived afresh, and nothing is lost", () => {
  const { home, large, texts, turns } = threeSessions({ isCleaned: false });
  flipBit(home, large);
  home.run("doctor", "--fix");
  expect(home.query("SELECT id FROM files")).toHaveLength(3);
  expect([home.turns(), home.query("SELECT key FROM observations WHERE kind = 'turn'")]).toEqual([turns, []]);
  home.run("restore", large.delete().id);
  expect(large.text() === texts[1]).toBe(true);
});

test("clean archives a transcript afresh before it deletes one whose copy has a hole", () => {
  const { home, large, texts, turns } = salvaged();
  write(large.file, texts[1]);
  home.run("clean", "-a", "--apply", "--yes");
  expect([fs.existsSync(large.file), home.turns()]).toEqual([false, turns]);
  home.run("restore", large.id);
  expect(large.text() === texts[1]).toBe(true);
});

test("a backup that is older than the session's end still fills its hole", () => {
  const { home, large } = threeSessions({ isCleaned: false });
  home.run("backup", "early.db");
  const text = large.turn("later").text();
  const turns = home.capture().turns();
  large.delete();
  flipBit(home, large);
  home.attempt(["doctor", "--fix"]);
  home.run("import", "early.db");
  home.run("restore", large.id);
  expect([large.text() === text, home.turns()]).toEqual([true, turns]);
  expect(home.run("doctor")).not.toContain("Losses");
});

test("where a turn and its bytes are both lost, no other turn takes its reply", () => {
  const { home, large, turns } = threeSessions();
  flipBit(home, large);
  zeroPages(home.db, ...pagesOf(home, "turns"));
  home.attempt(["doctor", "--fix"]);
  const left = home.turns().filter((turn) => turn.request);
  expect(left.length).toBeGreaterThan(turns.length / 2);
  for (const { request, response } of left) expect(["", request.replace("request", "needle")]).toContain(response);
});

test("salvage keeps a project that was excluded after it was recorded", () => {
  const { home, turns } = threeSessions();
  home.configure({ excludeProjects: [home.dir] });
  zeroPages(home.db, 1);
  home.run("doctor", "--fix");
  expect(home.turns()).toEqual(turns);
});

test("salvage reads the commits in the WAL, and no row that was deleted", () => {
  const home = new Home().install();
  const [kept, deleted] = [new Transcript(home).turn("one"), new Transcript(home)];
  for (let n = 0; n < 40; n++) deleted.turn(`deleted ${noise(4000, n)}`);
  home.capture();
  // While this connection is open, nothing leaves the WAL.
  const db = new Sqlite(home.db);
  for (const table of ["turns", "drafts"]) db.exec(`DELETE FROM ${table}`);
  db.prepare("DELETE FROM chunks WHERE file IN (SELECT id FROM files WHERE session_id = ?)").run(deleted.id);
  db.prepare("DELETE FROM files WHERE session_id = ?").run(deleted.id);
  deleted.delete();
  home.fire(kept.turn("two").payload("Stop"));
  const other = new Home().install();
  for (const suffix of ["", "-wal"]) fs.copyFileSync(home.db + suffix, other.db + suffix);
  db.close();
  fs.writeFileSync(other.db, fs.readFileSync(other.db).fill(0, 0, 4096));
  // The WAL may have a newer header, so a page that it does not have is damaged too.
  zeroPages(other.db, ...pagesOf(home, "skipped_files"));
  other.run("doctor", "--fix");
  expect([filesIn(path.join(other.store, "damaged")).length > 0, other.requests()]).toEqual([true, ["one", "two"]]);
});

test("a salvage that was cut short is finished by the next, without what was forgotten meanwhile", () => {
  const { home, sessions, turns } = threeSessions();
  const copy = fs.readFileSync(home.db);
  home.run("forget", sessions[0].id, "--yes");
  fs.rmSync(home.db);
  zeroPages(home.write(".pd/recorder/damaged/earlier/turns.db", copy), 1);
  home.write(".pd/recorder/damaged/earlier/salvage-unfinished", "");
  expect(home.attempt(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("partly salvaged") });
  home.run("doctor", "--fix");
  expect(home.turns()).toEqual(turns.slice(1));
});

test("forget deletes a store that was set aside only if its salvage lost nothing, and names any other", () => {
  const { home, sessions, large } = threeSessions();
  zeroPages(home.db, 1);
  home.run("doctor", "--fix");
  home.run("forget", sessions[0].id, "--yes");
  expect(home.filesHolding("request 0.0")).toEqual([]);
  flipBit(home, large);
  home.attempt(["doctor", "--fix"]);
  const preview = home.run("forget", sessions[2].id, "--yes");
  const [kept, ...others] = home.filesHolding("request 2.0");
  expect([preview.includes(kept), kept.startsWith("damaged"), others]).toEqual([true, true, []]);
});

test("a damaged store that also awaits a rebuild is salvaged", () => {
  const { home, large, turns } = threeSessions();
  flipBit(home, large);
  home.query("UPDATE meta SET value = 0 WHERE key = 'parser'");
  expect(home.attempt(["doctor", "--fix"]).stderr).toContain(`${large.id}: `);
  expect(home.turns()).toEqual(turns);
});

test.each([
  ["emptied", (file) => fs.truncateSync(file)],
  ["deleted", (file) => fs.rmSync(file)],
])("a store that was %s is reported until that is dealt with, though recording goes on", (_, lose) => {
  const { home, sessions } = threeSessions();
  home.run("backup", "copy.db");
  lose(home.db);
  const next = new Transcript(home).turn("next");
  home.fire(next.payload("Stop"));
  expect(home.fire(next.payload("SessionStart")).systemMessage).toContain("the only copy of 3 sessions");
  expect(home.attempt(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining(sessions[0].id) });
  home.run("import", "copy.db");
  expect(home.fire(next.payload("SessionStart"))).toBeUndefined();
  expect(home.run("doctor")).toContain("Recording works.");
});

test("after a store was emptied, doctor --fix records what is on disk and names the rest", () => {
  const { home, sessions, large } = threeSessions({ isCleaned: false });
  large.delete();
  fs.truncateSync(home.db);
  const { status, stderr } = home.attempt(["doctor", "--fix"]);
  expect([status, sessions.map(({ id }) => stderr.includes(id))]).toEqual([1, [false, true, false]]);
  expect([home.stored(), home.attempt(["doctor"]).status]).toEqual([["request 0.0", "request 2.0"], 0]);
});

test("doctor says how many sessions exist only in the store, and when the last backup was", () => {
  const { home, sessions } = threeSessions();
  home.run("restore", sessions[0].id);
  const finding = () => home.json("doctor").find(({ check }) => check === "Backup");
  expect(finding()).toMatchObject({
    level: "note",
    text: "2 sessions exist only in the store; no backup was made yet",
  });
  home.run("backup", "copy.db");
  expect(finding()).toMatchObject({ level: "ok", text: expect.stringMatching(/^2 sessions .* last backup was on \d/) });
});
