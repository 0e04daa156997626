// Real processes that race and die.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { snapshot } from "../support/files.js";
import { IS_FULL, World } from "./world.js";

const KILLS = IS_FULL ? 50 : 5;
const TIMEOUT = { timeout: 900_000 };

/** How long a command takes when it is left alone. */
function timed(run) {
  const started = performance.now();
  run();
  return performance.now() - started;
}

/** Prepares and kills a command until it has died `KILLS` times in mid-run, and checks after each. */
async function killRepeatedly(world, prepare, check) {
  const first = prepare();
  const ms = timed(() => world.run(...first));
  check();
  for (let kills = 0; kills < KILLS; ) {
    kills += Number(await world.killWithin(ms, world.start([world.bin, ...prepare()])));
    check();
  }
}

test("32 hooks at once during a backfill lose and double nothing", TIMEOUT, async () => {
  const world = new World(IS_FULL ? 300 : 20);
  const backfill = world.start([world.bin, "capture", "--all-projects"]);
  const hooks = Array.from({ length: 32 }, (_, index) => world.startStopHook(world.grow(world.sessions[index % 8])));
  expect(await Promise.all([backfill, ...hooks].map((child) => child.exited))).toEqual(Array(33).fill(0));
  // From here on, no catch-up can make up for what the hooks missed.
  world.run("uninstall");
  world.expectSound();
});

test("32 hooks that all find no store create one between them", TIMEOUT, async () => {
  const world = new World(0);
  world.run("uninstall");
  fs.rmSync(world.store, { recursive: true });
  world.sessions = Array.from({ length: 32 }, () => world.writer.start());
  await Promise.all(world.sessions.map((session) => world.startStopHook(world.grow(session)).exited));
  world.expectSound();
});

test("kills during capture", TIMEOUT, async () => {
  const world = new World(0);
  const prepare = () => {
    world.sessions = [...world.sessions, ...world.writer.fill(IS_FULL ? 10e6 : 2e6, 20_000)];
    return ["capture", "--all-projects"];
  };
  await killRepeatedly(world, prepare, () =>
    expect(world.query("PRAGMA quick_check")).toEqual([{ quick_check: "ok" }]),
  );
  for (let kills = 0; kills < KILLS; kills++)
    await world.killWithin(25, world.startStopHook(world.grow(world.sessions[0])));
  world.expectSound();
});

test("kills during clean leave each transcript on disk or restorable", TIMEOUT, async () => {
  const world = new World(6);
  const before = snapshot(world.path(".claude/projects"));
  const check = () => {
    world.run("restore", "--all", "-a");
    expect(world.transcriptsOnDisk()).toEqual(Object.keys(before));
    expect(JSON.stringify(snapshot(world.path(".claude/projects"))) === JSON.stringify(before)).toBe(true);
  };
  await killRepeatedly(world, () => ["clean", "-a", "--days", "1", "--apply", "--yes"], check);
  world.expectSound();
});

test("kills during forget leave the session whole or gone, and the others whole", TIMEOUT, async () => {
  const world = new World(4);
  let doomed = world.sessions[0];
  const prepare = () => {
    doomed = world.writer.start();
    world.grow(doomed);
    world.capture();
    return ["forget", doomed.session_id, "--yes"];
  };
  const check = () => {
    if (world.json("lookup", "-t", "-a", doomed.word).length > 0) world.sessions.push(doomed);
    else expect(world.filesHolding(doomed.word.slice(3))).toEqual([]);
  };
  await killRepeatedly(world, prepare, check);
  world.expectSound();
});

test("kills during the fallback's import, with the transcripts gone", TIMEOUT, async () => {
  const world = new World(0);
  const prepare = () => {
    const sessions = world.writer.fill(2e6, 20_000);
    world.sessions.push(...sessions);
    expect(world.attempt(["capture", "-a"], { env: { SESSION_RECORDER_STORE: "json" } }).status).toBe(0);
    for (const { file } of sessions) fs.rmSync(file);
    return ["tail", "-a"];
  };
  await killRepeatedly(world, prepare, () =>
    expect(world.query("PRAGMA quick_check")).toEqual([{ quick_check: "ok" }]),
  );
  world.expectSound();
});

test("a lock held for long stops no hook and no query", TIMEOUT, async () => {
  const world = new World(1).capture();
  const unlock = world.lock();
  for (const end = Date.now() + (IS_FULL ? 60_000 : 1000); Date.now() < end; await sleep(IS_FULL ? 2000 : 100))
    world.fire(world.grow(world.sessions[0]));
  expect(world.json("show", world.sessions[0].session_id)).toHaveLength(world.sessions[0].turns);
  unlock();
  fs.rmSync(world.sessions[0].file);
  world.expectSound();
});

test("a backup that is taken while hooks write is whole", TIMEOUT, async () => {
  const world = new World(8).capture();
  const recorded = world.stored("doc").length;
  const file = path.join(world.top, "backup.db");
  const children = [
    world.start([world.bin, "backup", file]),
    ...world.sessions.slice(0, 8).map((session) => world.startStopHook(world.grow(session))),
  ];
  expect(await Promise.all(children.map((child) => child.exited))).toEqual(Array(children.length).fill(0));
  world.run("uninstall");
  fs.renameSync(file, world.db);
  expect(world.stored("doc").length).toBeGreaterThanOrEqual(recorded);
  world.capture().expectSound();
});
