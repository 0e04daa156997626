import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { copyOfPackage } from "../support/package.js";
import { Transcript } from "../support/transcript.js";

const FORCED = { env: { SESSION_RECORDER_STORE: "json" } };

/** A home with one turn in SQLite. */
function recording() {
  const home = new Home().install();
  const session = new Transcript(home).turn("one");
  home.fire(session.payload("Stop"));
  return { home, session };
}

test("while the store is locked, hooks use the fallback, queries show it, and it merges back", () => {
  const { home, session } = recording();
  const unlock = home.lock();
  home.fire(session.turn("two ocelots").payload("Stop"));
  home.fire(session.turn("three").payload("SessionEnd"));
  const bytes = session.text();
  session.delete();
  expect(home.requests()).toEqual(["one", "two ocelots", "three"]);
  expect(home.json("lookup", "-t", "ocelot")).toMatchObject([{ request: "two ocelots" }]);
  unlock();
  expect(home.json("sessions")).toMatchObject([{ turns: 3, state: "ended" }]);
  home.run("restore", session.id);
  expect([home.fallbackFiles(), session.text()]).toEqual([[], bytes]);
});

test("without the addon, recording and reading go on, and one message names the cure", () => {
  const home = new Home();
  const { bin } = home;
  copyOfPackage(home, { addon: false });
  const session = new Transcript(home).turn("before");
  expect(home.attempt(["install"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("npm rebuild better-sqlite3"),
  });
  home.fire(session.turn("two ocelots").payload("Stop"));
  session.delete();
  expect(home.requests()).toEqual(["before", "two ocelots"]);
  expect(home.json("lookup", "-t", "ocelot")).toMatchObject([{ request: "two ocelots" }]);
  expect(home.fire(new Transcript(home).payload("SessionStart")).systemMessage).toContain("npm rebuild");
  home.bin = bin;
  expect(home.run("doctor", "--fix")).toContain("Recording works.");
  expect([home.stored(), home.fallbackFiles()]).toEqual([["before", "two ocelots"], []]);
});

test("a store that is not a database is left as it is, and the fallback takes over", () => {
  const { home, session } = recording();
  fs.writeFileSync(home.db, "garbage".repeat(5000));
  home.fire(session.turn("two").payload("Stop"));
  session.delete();
  expect(home.attempt(["tail"])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/one[\s\S]*two/),
    stderr: expect.stringContaining("doctor --fix"),
  });
  expect(home.read(home.db)).toBe("garbage".repeat(5000));
  home.run("doctor", "--fix");
  expect(home.stored()).toEqual(["one", "two"]);
});

test("the fallback has cursors of its own, so each run writes only what is new", () => {
  const { home, session } = recording();
  session.user("big").tool("Bash", { command: "x" }, { output: Array.from({ length: 20_000 }, Math.random).join() });
  home.fire(session.payload("Stop"), FORCED);
  home.fire(session.turn("small").payload("Stop"), FORCED);
  const sizes = home
    .fallbackFiles()
    .filter((name) => name.endsWith(".ndjson"))
    .map((name) => fs.statSync(path.join(home.store, "fallback", name)).size);
  expect(sizes[1]).toBeLessThan(sizes[0] / 20);
});

test("a damaged fallback batch is set aside, and costs no other", () => {
  const { home, session } = recording();
  home.fire(session.turn("two").payload("Stop"), FORCED);
  home.write(".pd/recorder/fallback/0-0-0.ndjson", '{"file": {"torn');
  session.delete();
  expect([home.requests(), home.fallbackFiles()]).toEqual([["one", "two"], []]);
  expect(home.read(".pd/recorder/damaged/0-0-0.ndjson")).toContain("torn");
});
