import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { snapshot, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

const APPLY = ["clean", "--apply", "--yes"];
const old = (home, options) => new Transcript(home, { at: daysAgo(40), ...options }).turn("old work");
const exists = (...sessions) => sessions.map((session) => fs.existsSync(session.file));

test("a preview changes nothing, and --apply needs a confirmation", () => {
  const home = new Home();
  const session = old(home);
  expect(home.run("clean")).toMatch(new RegExp(`${session.id} +39 d +1 +\\d+ B`));
  expect(home.attempt(["clean", "--apply"], { input: "y\n" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--yes"),
  });
  expect([exists(session), home.stored()]).toEqual([[true], []]);
});

test("a session goes with its side files, orphans too, and comes back byte for byte", () => {
  const home = new Home();
  const [session, orphan] = [old(home), old(home)];
  for (const it of [session, orphan]) it.agent("a1", "folder").user("task").say("Done.");
  session.agent("b2", "flat").user("task");
  write(path.join(session.sideFolder, "tool-results/big.txt"), Buffer.from([0, 255, 10]));
  fs.rmSync(orphan.file);
  const folder = path.dirname(session.file);
  write(path.join(folder, "memory/MEMORY.md"), "mine");
  const before = snapshot(folder);
  expect(home.run(...APPLY)).toContain("Verified and deleted 2 sessions");
  expect(fs.readdirSync(folder)).toEqual(["memory"]);
  home.run("restore", "--all");
  expect(snapshot(folder)).toEqual(before);
  expect(Date.now() - fs.statSync(session.file).mtimeMs).toBeLessThan(60_000);
});

test("age comes from the last record, not from the file's time", () => {
  const home = new Home();
  const [stale, recent] = [old(home), Object.assign(old(home), { at: daysAgo(2) }).turn("recent")];
  fs.utimesSync(recent.file, 1000, 1000);
  home.run(...APPLY);
  expect(exists(stale, recent)).toEqual([false, true]);
});

test("live, excluded, forgotten and linked sessions are left alone", () => {
  const home = new Home().install();
  home.configure({ excludeProjects: ["/secret"] });
  const [live, excluded, forgotten, linked] = [
    old(home),
    old(home, { cwd: "/secret" }),
    old(home),
    old(home, { file: home.path("disk/p/s.jsonl") }),
  ];
  fs.symlinkSync(home.path("disk/p"), home.path(".claude/projects/linked"));
  home.fire(live.payload("SessionStart"), home.harnessProcess());
  home.run("forget", forgotten.id, "--yes");
  expect(home.attempt([...APPLY, "-a"]).stderr.match(/Left alone/g)).toHaveLength(3);
  expect(exists(live, excluded, forgotten, linked)).toEqual([true, true, true, true]);
});

test("a file that differs from the archive goes back, and the next run archives it afresh", () => {
  const home = new Home();
  const session = old(home).tool("Bash", { command: "x" }, { output: "x".repeat(2e6) });
  home.capture();
  // A change far behind the cursor of a file that also grew is one that only the comparison sees.
  fs.writeFileSync(session.file, session.text().replace("old work", "new work"));
  const bytes = session.say("Done.").text();
  expect(home.attempt(APPLY)).toMatchObject({ status: 1, stderr: expect.stringContaining("differs from the archive") });
  expect(session.text()).toBe(bytes);
  home.run(...APPLY);
  home.run("restore", session.id);
  expect(session.text()).toBe(bytes);
});

test("nothing is deleted on the word of a damaged chunk, or while the fallback is in use", () => {
  const home = new Home();
  const session = old(home);
  expect(home.attempt(APPLY, { env: { SESSION_RECORDER_STORE: "json" } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("fallback"),
  });
  home.capture().query("UPDATE chunks SET data = zeroblob(20)");
  expect([home.attempt(APPLY).status, exists(session)]).toEqual([1, [true]]);
});

test.each(["0", "-3", "0.5", "abc", "", "Infinity"])("--days %j is refused", (days) => {
  const home = new Home();
  const session = old(home);
  expect([home.attempt([...APPLY, "--days", days]).status, exists(session)]).toEqual([2, [true]]);
});

test("an empty preview, and doctor, name the harness's own retention and what is at risk", () => {
  const home = new Home();
  home.write(".claude/settings.json", '{"cleanupPeriodDays": 14}');
  expect(home.install().attempt(["clean"]).stderr).toContain("after 14 days (cleanupPeriodDays)");
  fs.utimesSync(old(home).file, new Date(daysAgo(9)), new Date(daysAgo(9)));
  expect(home.attempt(["doctor"]).stdout).toMatch(/Backlog +1 file.*at risk[\s\S]*after 14 days/);
});

test("only what is recognisably a session's is archived and deleted, for every harness", () => {
  const home = new Home();
  const session = old(home);
  const project = path.relative(home.dir, path.dirname(session.file));
  const mine = [
    `${project}/memory-backup/MEMORY.md`,
    `${project}/plans/subagents/roadmap.md`,
    `${project}/dataset.jsonl`,
    `${project}/${session.id}/.git/HEAD`,
    ".claude/projects/.git/objects/9d/1234",
    ".codex/sessions/rollout-notes.json",
    ".codex/sessions/.git/rollout-plan.jsonl",
    ".gemini/tmp/shop/chats/notes/todo.md",
    ".gemini/tmp/shop/chats/session-ideas.json",
  ].map((name) => home.write(name, '{"mine":true}\n'));
  for (const file of mine) fs.utimesSync(file, 1000, 1000);
  expect(home.run(...APPLY, "-a")).toContain("deleted 1 session");
  expect(mine.filter((file) => !fs.existsSync(file))).toEqual([]);
  expect(home.capture().query("SELECT path FROM files")).toEqual([{ path: session.file }]);
});

test("what Claude Code keeps for its desktop app stays, up to the app's own limit", () => {
  const home = new Home();
  const desktop = { entrypoint: "claude-desktop" };
  const [begun, continued, plain] = [old(home, { common: desktop }), old(home), old(home)];
  Object.assign(begun, { common: { entrypoint: "cli" } }).turn("in the terminal");
  Object.assign(continued, { common: desktop }).turn("in the app", "x".repeat(50_000));
  continued.raw(`${JSON.stringify({ type: "last-prompt", sessionId: continued.id })}\n`);
  expect(home.attempt(APPLY).stderr).toMatch(/2 sessions.*desktop app/);
  expect(exists(begun, continued, plain)).toEqual([true, true, false]);
  home.write(".claude/settings.json", '{"desktopSessionCleanupPeriodDays": 35}');
  home.run(...APPLY);
  expect(exists(begun, continued)).toEqual([false, false]);
});
