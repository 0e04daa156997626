// Which folders are recorded, and that each file in them is recorded once.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { write } from "../support/files.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { daysAgo, Transcript } from "../support/transcript.js";

function secondFolder(home) {
  const root = home.path(".claude-work");
  write(path.join(root, "settings.json"), home.read(".claude/settings.json"));
  const session = (options) => {
    const made = new Transcript(home, options);
    return new Transcript(home, { ...options, id: made.id, file: made.file.replace(home.path(".claude"), root) });
  };
  return { root, env: { CLAUDE_CONFIG_DIR: root }, session };
}

const age = (file, days) => fs.utimesSync(file, new Date(daysAgo(days)), new Date(daysAgo(days)));
const upkeepEnds = (home) =>
  vi.waitFor(() => expect(fs.existsSync(path.join(home.store, "upkeep.lock"))).toBe(false), { timeout: 60_000 });

test("a config folder with copied settings is covered from its first hook on, until uninstall", () => {
  const home = new Home().install();
  const { root, env, session } = secondFolder(home);
  expect(home.attempt(["doctor"], { env })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(".claude-work"),
  });
  const killed = session();
  home.fire(killed.payload("SessionStart"), { env });
  killed.user("killed in this turn");
  expect([home.requests(), home.attempt(["doctor"], { env }).status]).toEqual([["killed in this turn"], 0]);
  home.run("uninstall");
  session().turn("after uninstall");
  expect([home.requests(), fs.existsSync(path.join(root, "settings.json"))]).toEqual([["killed in this turn"], false]);
});

test("hooks that were registered by hand cover their own harness, and no other", () => {
  const home = scenario("codex", "edits-shell").copyTo(new Home());
  const session = new Transcript(home);
  const input = JSON.stringify(session.payload("SessionStart"));
  spawnSync(process.execPath, [path.join(path.dirname(home.bin), "hook.cjs"), "session-start", "claude"], {
    env: home.env,
    input,
  });
  session.user("killed in this turn");
  expect(home.requests()).toEqual(["killed in this turn"]);
  home.run("capture", "--catch-up");
  expect([home.stored(), home.attempt(["doctor"]).status]).toEqual([["killed in this turn"], 0]);
});

test.each(["projects", "projects/-shop"])(
  "a session is archived once and cleaned where %s is shared by a symlink",
  (shared) => {
    const home = new Home().install();
    const { root, env } = secondFolder(home);
    const session = new Transcript(home, { cwd: "/shop", at: daysAgo(40) }).turn("one");
    write(path.join(session.sideFolder, "tool-results/out.txt"), "output");
    fs.mkdirSync(path.dirname(path.join(root, shared)), { recursive: true });
    fs.symlinkSync(home.path(".claude", shared), path.join(root, shared));
    expect(home.attempt(["install"], { env }).status).toBe(0);
    const transcript_path = session.turn("two").file.replace(home.path(".claude"), root);
    home.fire(session.payload("SessionEnd", { transcript_path }), { env });
    expect(
      home
        .capture()
        .query("SELECT size FROM files ORDER BY size")
        .map(({ size }) => size),
    ).toEqual([6, session.text().length]);
    expect(home.run("doctor")).toMatch(/Backlog +none/);
    const text = session.text();
    home.run("clean", "-a", "--apply", "--yes");
    expect(fs.readdirSync(path.dirname(session.file))).toEqual([]);
    home.run("restore", session.id);
    expect(session.text()).toBe(text);
  },
);

test("side files of a history that was copied in with its times are caught up", async () => {
  const home = new Home().install();
  const session = new Transcript(home, { at: daysAgo(4) }).turn("one");
  age(write(path.join(session.sideFolder, "tool-results/out.txt"), "walrus"), 4);
  age(session.file, 2);
  for (let count = 0; count < 110; count++) age(new Transcript(home, { at: daysAgo(3) }).turn("other").file, 3);
  home.fire(new Transcript(home).payload("SessionStart"));
  await vi.waitFor(() => expect(home.query("SELECT id FROM files WHERE role = 'side'")).toHaveLength(1), {
    timeout: 20_000,
  });
  await upkeepEnds(home);
});

test("a side folder that a slow copy brings after its transcript is caught up", () => {
  const home = new Home().install();
  const session = new Transcript(home, { at: daysAgo(4) }).turn("one");
  age(session.file, 4);
  expect(home.requests()).toEqual(["one"]);
  age(write(path.join(session.sideFolder, "tool-results/out.txt"), "walrus"), 4);
  expect(home.json("grep", "walrus")).toHaveLength(1);
});
