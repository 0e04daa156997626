import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT } from "../../support/files.js";
import { HistoryWriter } from "../../support/history.js";
import { Home } from "../../support/home.js";
import { Transcript } from "../../support/transcript.js";

const EVENTS = ["Stop", "SessionEnd", "PreCompact", "SessionStart"];
const log = (home) => home.read(".pd/recorder/hooks.log");
const typed = (id) => ({ turnOrigin: "human", promptSource: "typed", turnPromptId: id, promptId: id });

test.each(EVENTS)("%s records a session by itself, and prints nothing", (event) => {
  const home = new Home().install();
  expect(home.fire(new Transcript(home).turn("one").payload(event))).toBeUndefined();
  expect(home.stored()).toEqual(["one"]);
});

test.each(["stop", "session-end", "pre-compact", "session-start"])(
  "hooks/%s.ts also runs under tsx, with nothing installed",
  (hook) => {
    const home = new Home();
    const input = JSON.stringify(new Transcript(home).turn("one").payload("Stop"));
    const run = spawnSync(process.execPath, ["--import", "tsx", `hooks/${hook}.ts`], {
      cwd: ROOT,
      env: home.env,
      input,
      encoding: "utf8",
    });
    expect([run.status, run.stdout + run.stderr, home.stored()]).toEqual([0, "", ["one"]]);
  },
);

test("a transcript that is missing, empty, a folder, a loop or a pipe disturbs nothing", () => {
  const home = new Home().install();
  fs.symlinkSync("loop.jsonl", home.path("loop.jsonl"));
  spawnSync("mkfifo", [home.path("pipe.jsonl")]);
  for (const file of [
    home.path("missing.jsonl"),
    home.write("empty.jsonl", ""),
    home.dir,
    home.path("loop.jsonl"),
    home.path("pipe.jsonl"),
  ]) {
    for (const event of EVENTS)
      home.fire({ hook_event_name: event, session_id: "s", transcript_path: file, cwd: home.dir });
  }
  expect(home.stored()).toEqual([]);
  expect(log(home)).toContain("there is no transcript at");
});

test("bad input stores nothing, and is logged without being quoted", () => {
  const home = new Home().install();
  const huge = JSON.stringify({
    session_id: "s",
    transcript_path: "/x",
    last_assistant_message: "x".repeat(17 * 2 ** 20),
  });
  for (const input of ["", "private words", "[]", "null", '{"transcript_path":""}', '{"transcript_path":7}', huge]) {
    for (const event of ["Stop", "SessionStart"]) home.fire(input, { event });
  }
  expect(home.query("SELECT * FROM sessions")).toEqual([]);
  expect(log(home)).toMatch(/not a JSON object[\s\S]*names no transcript[\s\S]*over 16 MiB/);
  expect(log(home)).not.toContain("private");
});

test("a payload that names the wrong folder still finds the session", () => {
  const home = new Home().install();
  const session = new Transcript(home).turn("one");
  home.fire(
    session.payload("Stop", { transcript_path: home.path(".claude/projects/-worktree", `${session.id}.jsonl`) }),
  );
  expect(home.stored()).toEqual(["one"]);
});

test("the payload's reply stands in until the transcript has it, even when the request lags too", () => {
  const home = new Home().install();
  const session = new Transcript(home).user("one", typed("p1"));
  const outcomes = () => home.query("SELECT response, status FROM turns ORDER BY doc").map(Object.values);
  home.fire(session.payload("Stop", { prompt_id: "p1", last_assistant_message: "First." }));
  expect(outcomes()).toEqual([["First.", "complete"]]);
  session.say("First.");
  home.fire(session.payload("Stop", { prompt_id: "p2", last_assistant_message: "Second." }));
  expect(outcomes()).toEqual([["First.", "complete"]]);
  session.user("two", typed("p2"));
  home.fire(session.payload("PreCompact"));
  home.run("rebuild");
  expect(outcomes()).toEqual([
    ["First.", "complete"],
    ["Second.", "complete"],
  ]);
  session.say("Second.").user("<task-notification>done</task-notification>").call("Bash", { command: "ls" });
  home.fire(session.payload("SessionEnd"));
  expect(outcomes()[1]).toEqual(["Second.", "open"]);
});

test.each([
  ["Interrupt", "interrupted"],
  ["StopFailure", "error"],
])("%s ends a turn that the transcript leaves open", (event, status) => {
  const home = new Home().install();
  home.fire(
    new Transcript(home)
      .user("one", typed("p1"))
      .payload(event, { prompt_id: "p1", last_assistant_message: "API Error" }),
  );
  expect(home.query("SELECT response, status FROM turns")).toEqual([{ response: "", status }]);
});

test("a hook reads only what was appended, and has a timeout", () => {
  const home = new Home().install();
  const session = new Transcript(home)
    .user("one")
    .tool("Bash", { command: "ls" }, { output: "x".repeat(3e6) })
    .say("Done.");
  home.fire(session.payload("Stop"));
  // A hook that read the start again would see this, and begin a new generation.
  const descriptor = fs.openSync(session.file, "r+");
  fs.writeSync(descriptor, "y", 10_000);
  fs.closeSync(descriptor);
  home.fire(session.turn("two").payload("Stop"));
  expect([home.stored(), home.query("SELECT id FROM files").length]).toEqual([["one", "two"], 1]);
  const entries = Object.values(JSON.parse(home.read(".claude/settings.json")).hooks)
    .flat()
    .flatMap((group) => group.hooks);
  expect(entries.map((entry) => entry.timeout)).toEqual(Array(6).fill(10));
});

test("failing hooks show in doctor and at the next start, and lose nothing", () => {
  const home = new Home().install();
  const session = new Transcript(home).turn("one");
  home.fire(session.payload("Stop"));
  home.write(".pd/recorder/config.json", '{\n"excludeProjects": [');
  home.fire(session.turn("two").payload("Stop"));
  expect(home.attempt(["doctor"])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/Last success +\d{4}[\s\S]*✗ Last error .*config\.json, line 2/),
  });
  const next = new Transcript(home).payload("SessionStart");
  expect(home.fire(next).systemMessage).toMatch(/^Session Recorder: recording has been failing.*doctor[^\n]*$/);
  home.configure({});
  expect(home.fire(next).systemMessage).toContain("failing");
  expect([home.fire(next), home.stored()]).toEqual([undefined, ["one", "two"]]);
});

test("the log is capped", () => {
  const home = new Home().install();
  home.write(".pd/recorder/hooks.log", "2020-01-01T00:00:00.000Z note old\n".repeat(3000));
  home.fire("", { event: "Stop" });
  expect(log(home).length).toBeLessThan(65_536);
  expect(log(home)).toMatch(/^2020.*old\n[\s\S]*not a JSON object\n$/);
});

test("SessionStart hands a long backlog to a capture that ends by itself", async () => {
  const home = new Home().install();
  const sessions = new HistoryWriter(home.dir, "claude", 1).fill(24e6);
  home.fire(new Transcript(home).payload("SessionStart"));
  const turns = sessions.reduce((sum, session) => sum + session.turns, 0);
  await vi.waitFor(
    () =>
      expect([home.stored("doc").length, fs.existsSync(path.join(home.store, "upkeep.lock"))]).toEqual([turns, false]),
    { timeout: 60_000 },
  );
});

test("no hook loads the viewer, the MCP server or the command line", () => {
  for (const hook of ["stop", "session-end", "pre-compact", "session-start"]) {
    expect(fs.readFileSync(path.join(ROOT, `dist/${hook}.bundle.js`), "utf8")).not.toMatch(
      /node:http|sdk\.cjs|static\.cjs|commander\./,
    );
  }
});

test.each([
  ".cursor/projects/shop/agent-transcripts/a.jsonl",
  ".copilot/session-state/0b8e7f0c-3f0e-4a57-9d53-2f1f6f1c9a11/events.jsonl",
  ".other/projects/shop/0b8e7f0c-3f0e-4a57-9d53-2f1f6f1c9a11.jsonl",
])("another program that runs the hooks gets nothing archived from %s", (name) => {
  const home = new Home().install();
  const transcript_path = home.write(name, `${JSON.stringify({ type: "user.message", data: { content: "hello" } })}\n`);
  for (const event of EVENTS)
    home.fire({
      hook_event_name: event,
      session_id: "s",
      transcript_path,
      cwd: home.dir,
      last_assistant_message: "hi",
    });
  expect(home.query("SELECT * FROM sessions")).toEqual([]);
});
