import { spawnSync } from "node:child_process";
import width from "fast-string-width";
import { expect, test } from "vitest";
import { stripControls } from "../../lib/util/controls.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { daysAgo, Transcript } from "../support/transcript.js";

const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes("util-linux");

/** Runs a command in a real terminal of 60 columns. */
function inTerminal(home, command, { env, input = "" } = {}) {
  const line = `stty cols 60 rows 40; node ${home.bin} ${command}`;
  return spawnSync("script", ["-qec", line, "/dev/null"], {
    cwd: home.dir,
    env: { ...home.env, TERM: "xterm", ...env },
    input,
    encoding: "utf8",
  }).stdout;
}

test.runIf(hasScript)("a terminal gets colour and lines that fit, and NO_COLOR turns the colour off", () => {
  const home = new Home();
  const session = new Transcript(home).turn(`${"购物车 ".repeat(30)}🛒`, "A long answer, word after word. ".repeat(9));
  home.capture();
  for (const command of ["tail", "sessions", `show ${session.id}`, "lookup -t answer"]) {
    const screen = inTerminal(home, command);
    expect(screen).toContain("\x1b[");
    expect(
      stripControls(screen)
        .split("\n")
        .filter((line) => width(line) > 60),
      command,
    ).toEqual([]);
    expect(inTerminal(home, command, { env: { NO_COLOR: "1" } })).not.toContain("\x1b[");
  }
});

test.runIf(hasScript)("in a terminal, install shows progress and forget asks", () => {
  const home = new Home();
  const session = new Transcript(home).turn("one");
  expect(inTerminal(home, "install")).toMatch(/Recording: .*%[\s\S]*Recorded 1 turn/);
  expect(inTerminal(home, `forget ${session.id}`, { input: "n\n" })).toContain("Nothing was changed.");
  expect(inTerminal(home, `forget ${session.id}`, { input: "y\n" })).toContain("Forgot 1 session.");
});

test("a closed pipe ends a command quietly", () => {
  const home = new Home();
  const session = new Transcript(home).turn("one", "line\n".repeat(200_000));
  home.capture();
  const { stdout, stderr } = spawnSync(
    "bash",
    ["-c", `set -o pipefail; node ${home.bin} show ${session.id} | head -1; echo $?`],
    { env: home.env, encoding: "utf8" },
  );
  expect([stdout, stderr]).toEqual(["one\n0\n", ""]);
});

test("people see local times, and scripts UTC", () => {
  const home = new Home();
  new Transcript(home, { at: Date.parse("2026-03-01T01:30:00Z") }).turn("one");
  home.capture().env.TZ = "America/Sao_Paulo";
  expect([home.run("tail").includes("2026-02-28 22:30"), home.turns()[0].started_at]).toEqual([
    true,
    "2026-03-01T01:30:01.000Z",
  ]);
  const count = (...filter) => home.json("tail", ...filter).length;
  expect(
    ["2026-02-28", "28 Feb 2026", "28/02/2026", "February 28, 2026", "2026-02"].map((day) =>
      count("--since", day, "--until", day),
    ),
  ).toEqual([1, 1, 1, 1, 1]);
  expect([
    count("--since", "2026-03-01"),
    count("--until", "2026-03-01T01:30:00Z"),
    count("--until", "Yesterday"),
  ]).toEqual([0, 0, 1]);
});

test.each([
  [["tail", "--since", "01/02/2026"], "ambiguous"],
  [["tail", "--since", "soonish"], "not a date"],
  [["tail", "--until", "2026-02-30"], "not a date"],
  [["tail", "--limit", "0"], "whole number"],
  [["tail", "--harness", "cursor"], "claude, codex, gemini"],
  [["sessions", "--state", "dead"], "died"],
  [["restore"], "--all"],
  [["tial"], "tail"],
])("%j is a wrong call that names the cause", (args, cause) => {
  expect(new Home().attempt(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
});

test("an empty result is a success that says why, and what to try", () => {
  const home = scenario("claude", "multi-turn").copyTo(new Home());
  expect(home.attempt(["tail"])).toMatchObject({ status: 0, stdout: "", stderr: expect.stringContaining("install") });
  expect(home.capture().attempt(["tail"]).stderr).toBe(
    "No turns for ~. 3 are recorded in 1 other project: add --all-projects.\n",
  );
});

test("an id may be any unique prefix", () => {
  const home = new Home();
  for (const last of ["1", "2"])
    new Transcript(home, { id: `abcdef12-0000-4000-8000-00000000000${last}` }).turn(`session ${last}`);
  const [turn] = home.capture().turns();
  expect(home.json("show", turn.fingerprint.slice(0, 8).toUpperCase())).toEqual([turn]);
  expect(home.attempt(["show", "abcdef12"])).toMatchObject({ status: 2, stderr: expect.stringContaining("ambiguous") });
  expect(home.attempt(["show", "%"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("No session or turn"),
  });
});

test("every command's help has examples", () => {
  const home = new Home();
  const commands = home
    .run("--help")
    .match(/(?<=^ {2})[a-z]+(?= {2})/gm)
    .filter((name) => name !== "help");
  expect(commands).toHaveLength(24);
  for (const command of commands)
    expect(home.run(command, "--help"), command).toContain("Examples:\n  session-recorder ");
});

test("tail --follow prints turns as they arrive", async () => {
  const home = new Home().install();
  const session = new Transcript(home).turn("one");
  const requests = [];
  for await (const piece of home.start([home.bin, "tail", "--follow", "--json"], { stdout: "pipe" }).stdout) {
    if (requests.push(JSON.parse(piece).request) === 2) break;
    session.raw(`${session.userLine("two")}\n`);
  }
  expect(requests).toEqual(["one", "two"]);
});

test("stats adds up turns, tokens, tools and files", () => {
  const home = new Home();
  const session = new Transcript(home, { at: daysAgo(3) })
    .user("one")
    .edit("/p/a", "", "")
    .say("Done.")
    .user("two")
    .edit("/p/a", "", "")
    .tool("Bash", {});
  const bytes = Buffer.byteLength(session.text());
  home.capture();
  session.delete();
  expect(home.json("stats")).toMatchObject([
    {
      turns: 2,
      sessions: 1,
      sessions_only_here: 1,
      bytes_archived: bytes,
      by_model: [{ model: "test-model", input: 40, output: 20 }],
      tools: [
        { name: "Edit", count: 2 },
        { name: "Bash", count: 1 },
      ],
      files: [{ name: "/p/a", count: 2 }],
    },
  ]);
});

test.runIf(hasScript)("what is longer than the screen goes to the pager, or to the screen where there is none", () => {
  const home = new Home();
  const [long, short] = [new Transcript(home).turn("one", "line\n".repeat(90)), new Transcript(home).turn("two")];
  home.capture();
  const shown = ({ id }, PAGER) => inTerminal(home, `show ${id}`, { env: { PAGER } });
  expect(shown(long, "sed s/^/paged:/")).toContain("paged:");
  expect(shown(short, "sed s/^/paged:/")).not.toContain("paged:");
  expect(shown(long, "no-such-pager").match(/line/g).length).toBeGreaterThanOrEqual(90);
});
