// Disks that fill, refuse and rot, and input that is too large.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { filesIn } from "../support/files.js";
import { IS_FULL, World } from "./world.js";

const canMount = spawnSync("unshare", ["--mount", "true"]).status === 0;

/** A world whose store is on a small file system of its own. */
function onSmallDisk() {
  const world = new World(0);
  fs.renameSync(world.store, world.path("moved"));
  fs.mkdirSync(world.store);
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=20m,mode=700", "tmpfs", world.store]);
  onTestFinished(() => execFileSync("umount", ["--lazy", world.store]));
  fs.cpSync(world.path("moved"), world.store, { recursive: true });
  world.sessions = [1, 2].flatMap(() => world.writer.fill(5e5, 20_000));
  return {
    world: world.capture(),
    remount: (options) => execFileSync("mount", ["-o", `remount,${options}`, world.store]),
  };
}

test.runIf(canMount)("a full disk disturbs no hook, stops clean, and loses nothing", () => {
  const { world } = onSmallDisk();
  const ballast = `${world.store}/ballast`;
  expect(() => fs.writeFileSync(ballast, Buffer.alloc(21e6))).toThrow(/ENOSPC/);
  // From no room at all to nearly enough, so that the writes fail at different points.
  for (const free of [0, 8, 40, 40, 60, 100]) {
    fs.truncateSync(ballast, fs.statSync(ballast).size - free * 1024);
    world.fire(world.grow(world.sessions[0]));
    expect(world.attempt(["tail", "-a"])).toMatchObject({ status: 0, stdout: expect.stringContaining(">") });
  }
  world.sessions.push(...world.writer.fill(4e6, 20_000));
  const before = world.transcriptsOnDisk();
  expect(world.attempt(["clean", "-a", "--days", "1", "--apply", "--yes"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/full|no space/),
  });
  expect(world.transcriptsOnDisk()).toEqual(before);
  fs.rmSync(ballast);
  world.expectSound();
});

test.runIf(canMount)("a read-only store disturbs no hook, can be read, and is reported", () => {
  const { world, remount } = onSmallDisk();
  remount("ro");
  world.fire(world.grow(world.sessions[0]));
  expect(world.fire({ ...world.grow(world.sessions[1]), hook_event_name: "SessionStart" }).systemMessage).toContain(
    "failing",
  );
  expect(world.json("sessions", "-a")).toHaveLength(world.sessions.length);
  expect(world.attempt(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("cannot be written") });
  remount("rw");
  world.expectSound();
});

test.each([
  ["truncated to nothing", (bytes) => bytes.subarray(0, 0)],
  ["truncated to its first page", (bytes) => bytes.subarray(0, 5000)],
  ["truncated by a third", (bytes) => bytes.subarray(0, Math.floor(bytes.length * 0.67))],
  ["overwritten in the middle", (bytes) => bytes.fill(7, bytes.length >> 1, (bytes.length >> 1) + 30_000)],
])("a store that was %s is set aside, and recording goes on", (_, damage) => {
  const world = new World(4).capture();
  const damaged = damage(fs.readFileSync(world.db));
  fs.writeFileSync(world.db, damaged);
  world.fire(world.grow(world.sessions[0]));
  expect(world.attempt(["tail", "-a"]).status).toBe(0);
  world.run("doctor", "--fix");
  world.expectSound();
  expect(filesIn(`${world.store}/damaged`).filter((name) => name.endsWith("turns.db"))).toHaveLength(
    damaged.length > 0 ? 1 : 0,
  );
});

test.each([
  ["its end is cut off", 0.4, (bytes) => bytes.subarray(0, Math.floor(bytes.length * 0.8))],
  ["a page is overwritten", 0.8, (bytes) => bytes.fill(7, bytes.length >> 1, (bytes.length >> 1) + 8192)],
])("with the transcripts gone, what is readable is salvaged when %s", (_, share, damage) => {
  const world = new World(40).capture();
  const turns = world.stored("doc").length;
  fs.rmSync(world.path(".claude/projects"), { recursive: true });
  fs.writeFileSync(world.db, damage(fs.readFileSync(world.db)));
  expect(world.attempt(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("damaged") });
  expect(world.attempt(["doctor", "--fix"])).toMatchObject({ status: 1, stderr: expect.stringContaining("lost") });
  expect(world.stored("doc").length).toBeGreaterThan(turns * share);
});

test.runIf(IS_FULL)("a 100 MB line costs only itself", { timeout: 600_000 }, () => {
  const world = new World(1);
  const [session] = world.sessions;
  fs.appendFileSync(session.file, `{"type":"user","message":{"content":"${"x".repeat(100e6)}"}}\n`);
  world.fire(world.grow(session));
  world.expectSound();
});

test.runIf(IS_FULL)(
  "a 1 GB transcript is recorded, searched and restored under a 512 MB cap",
  { timeout: 900_000 },
  () => {
    const world = new World(1);
    const [session] = world.sessions;
    for (let bytes = 0; bytes < 1e9; ) bytes += world.writer.append(session, 200_000);
    const commands = [
      ["capture", "-a"],
      ["grep", "-a", session.word],
      ["rebuild"],
      ["clean", "-a", "--days", "1", "--apply", "--yes"],
      ["restore", "--all", "-a"],
    ];
    for (const command of commands) {
      const capped = spawnSync("prlimit", [`--data=${512e6}`, process.execPath, world.bin, ...command], {
        env: world.env,
        encoding: "utf8",
      });
      expect([command[0], capped.status], capped.stderr).toEqual([command[0], 0]);
    }
    world.expectSound();
  },
);
