import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { parseLines, ROOT, snapshot } from "../support/files.js";
import { HistoryWriter } from "../support/history.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";
import { pagesOf, zeroPages } from "./damaging.js";

const STORES = path.join(ROOT, "fixtures/stores");

describe.each(fs.readdirSync(STORES))("a store written by version %s", (version) => {
  const fixture = (name) => gunzipSync(fs.readFileSync(path.join(STORES, version, `${name}.gz`)));
  const opened = () => {
    const home = new Home();
    for (const [name, content] of Object.entries(JSON.parse(fixture("recorder.json").toString()))) {
      home.write(`.pd/recorder/${name}`, Buffer.from(content, "latin1"));
    }
    return home;
  };
  const turns = parseLines(fixture("turns.jsonl").toString());

  test("opens whole: its turns, its fallback, its index and its archive", () => {
    const home = opened();
    expect(home.turns()).toMatchObject(turns);
    expect(home.json("lookup", "-t", "-a", "discount module").length).toBeGreaterThan(0);
    home.run("restore", "--all", "-a", "--to", "out");
    expect(snapshot(home.path("out"))).toEqual(JSON.parse(fixture("transcripts.json").toString()));
  });

  test("goes on refusing the session that it forgot", () => {
    const home = scenario("claude", "tools").copyTo(opened());
    expect(home.capture().turns()).toMatchObject(turns);
  });

  test("takes the turns of hooks that fire before and during its upgrade, and survives a kill at any point", async () => {
    const home = opened();
    const session = new Transcript(home);
    for (let waitMs = 30; waitMs < 250; waitMs += 20) {
      const upgrade = home.start([home.bin, "tail"]);
      await Promise.all([
        home.startStopHook(session.turn(`turn ${waitMs}`).payload("Stop")).exited,
        sleep(waitMs).then(() => upgrade.kill("SIGKILL")),
      ]);
      await upgrade.exited;
    }
    session.delete();
    const [own, earlier] = [true, false].map((isOwn) =>
      home.turns().filter((turn) => (turn.session_id === session.id) === isOwn),
    );
    expect([own.length, earlier]).toMatchObject([11, turns]);
  });

  test.each(["sqlite_schema", "files", "sessions"])("is salvaged whole when its table %s is gone", (table) => {
    const home = opened();
    zeroPages(home.db, ...pagesOf(home, table));
    expect(home.attempt(["doctor", "--fix"]).stderr).not.toContain("lost");
    expect(home.turns()).toMatchObject(turns);
    home.run("restore", "--all", "-a", "--to", "out");
    expect(snapshot(home.path("out"))).toEqual(JSON.parse(fixture("transcripts.json").toString()));
  });

  test("keeps its fingerprints through a rebuild, and can be imported", () => {
    const [home, other] = [opened(), new Home()];
    home.run("rebuild");
    other.run("import", home.db);
    for (const it of [home, other])
      expect(
        it
          .turns()
          .map((turn) => turn.fingerprint)
          .sort(),
      ).toEqual(turns.map((turn) => turn.fingerprint).sort());
  });
});

test.each(["PRAGMA user_version = 999", "UPDATE meta SET value = 999 WHERE key = 'parser'"])(
  "a store from a newer version is left untouched (%s)",
  (change) => {
    const home = new Home().install();
    home.query(change);
    const before = fs.readFileSync(home.db);
    home.fire(new Transcript(home).turn("one").payload("Stop"));
    for (const command of ["tail", "capture", "install", "rebuild"]) {
      expect(home.attempt([command])).toMatchObject({ status: 1, stderr: expect.stringContaining("newer version") });
    }
    expect(home.attempt(["doctor", "--fix"]).stdout).toContain("newer version");
    expect([fs.readFileSync(home.db).equals(before), home.fallbackFiles().length]).toEqual([true, 2]);
  },
);

test("after a change of parser, hooks use the fallback and the next command rebuilds", () => {
  const home = new Home().install();
  const session = new Transcript(home).turn("one");
  home.fire(session.payload("Stop"));
  home.query("UPDATE meta SET value = 0 WHERE key = 'parser'");
  home.query("UPDATE turns SET request = 'misread'");
  home.fire(session.turn("two").payload("Stop"));
  expect(home.stored()).toEqual(["misread"]);
  session.delete();
  expect(home.requests()).toEqual(["one", "two"]);
});

test("turns and archive outlive their files, through a capture and a rebuild", () => {
  const home = new Home();
  const session = new Transcript(home)
    .user("one ibex")
    .tool("Bash", { command: "ls" }, { output: "tapir" })
    .say("Done.");
  const before = home.capture().turns();
  session.delete();
  home.capture().query("DELETE FROM turns");
  home.run("rebuild");
  expect(home.turns()).toEqual(before);
  expect([home.json("lookup", "-t", "ibex").length, home.json("grep", "tapir").length]).toEqual([1, 1]);
  expect(home.json("sessions")).toMatchObject([{ on_disk: false }]);
});

test("a large backfill and rebuild, on two threads, give each turn once and wait out a long transaction", async () => {
  const home = new Home();
  const sessions = new HistoryWriter(home.dir, "claude", 2).fill(56e6);
  const before = home.capture().stored("fingerprint || text_crc").sort();
  expect(before).toHaveLength(sessions.reduce((sum, session) => sum + session.turns, 0));
  const unlock = home.lock();
  const rebuild = home.start([home.bin, "rebuild"]);
  await sleep(4000);
  unlock();
  expect(await rebuild.exited).toBe(0);
  expect(home.stored("fingerprint || text_crc").sort()).toEqual(before);
});

test("the small chunks of a finished session are merged, and still give back its bytes", () => {
  const home = new Home().install();
  const session = new Transcript(home);
  for (let turn = 0; turn < 6; turn++) home.fire(session.turn(`turn ${turn}`).payload("Stop"));
  const chunks = () => home.capture().query("SELECT start FROM chunks").length;
  expect(chunks()).toBe(6);
  home.fire(session.payload("SessionEnd"));
  expect(chunks()).toBe(1);
  const bytes = session.text();
  home.run("restore", session.delete().id);
  expect(session.text()).toBe(bytes);
});
