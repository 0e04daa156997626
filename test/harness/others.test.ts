// What Codex and Gemini CLI need beyond their recorded scenarios.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";

const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const ROLLOUT = ".codex/sessions/2025/10/10/rollout-2025-10-10T10-00-00-0199cd00-0000-7000-8000-000000000001.jsonl";

/** A copy of a scenario whose records are of an earlier year. */
function aged(harness, name, isAged = () => true) {
  const [home, recorded] = [new Home(), scenario(harness, name)];
  for (const [file, bytes] of recorded.files)
    home.write(
      file,
      isAged(file)
        ? bytes.toString().replaceAll('"2027-01-02T', '"2020-01-02T')
        : bytes.toString().replaceAll('"2027-01-02T', '"2999-01-02T'),
    );
  return { home, files: recorded.transcripts.map((file) => home.path(file)), expected: recorded.expected };
}

test("Codex 0.46 has no turn ids, and its changes show only in the patch", () => {
  const home = new Home();
  const patch = (file) =>
    JSON.stringify({ command: ["apply_patch", `*** Begin Patch\n*** Add File: ${file}\n+x\n*** End Patch`] });
  const output = (text, exit_code) => JSON.stringify({ output: text, metadata: { exit_code } });
  const records = [
    ["session_meta", { id: "0199cd00-0000-7000-8000-000000000001", cwd: "/p" }],
    ["event_msg", { type: "user_message", message: "again" }],
    ["response_item", { type: "function_call", name: "shell", call_id: "1", arguments: patch("a.txt") }],
    [
      "response_item",
      {
        type: "function_call_output",
        call_id: "1",
        output: output("Success. Updated the following files:\nA a.txt", 0),
      },
    ],
    ["response_item", { type: "function_call", name: "shell", call_id: "2", arguments: patch("b.txt") }],
    ["response_item", { type: "function_call_output", call_id: "2", output: output("no", 1) }],
    ["event_msg", { type: "agent_message", message: "One of two." }],
    ["event_msg", { type: "user_message", message: "again" }],
    [
      "response_item",
      { type: "function_call", name: "shell", call_id: "3", arguments: '{"command":["bash","-lc","make"]}' },
    ],
  ];
  home.write(
    ROLLOUT,
    lines(records.map(([type, payload], at) => ({ timestamp: `2025-10-10T10:00:0${at}.000Z`, type, payload }))),
  );
  expect(home.capture().turns()).toMatchObject([
    { request: "again", response: "One of two.", files: ["/p/a.txt"], status: "complete" },
    { request: "again", commands: ["make"], status: "open" },
  ]);
});

test("a format that cannot be parsed is archived, and doctor says so", () => {
  const home = new Home();
  const bytes = lines([{ id: "0199cd00-0000-7000-8000-000000000001" }, { type: "function_call", name: "shell" }]);
  const file = home.write(ROLLOUT, bytes);
  home.capture();
  expect(home.attempt(["doctor"]).stdout).toContain("1 file in a format that cannot be parsed yet");
  fs.rmSync(file);
  home.run("restore", "0199cd00");
  expect(home.read(file)).toBe(bytes);
});

test("restoring a Codex fork brings its whole chain of files", () => {
  const { home, files, expected } = aged("codex", "fork-rewind");
  home.run("clean", "--all-projects", "--apply", "--yes");
  expect(files.filter((file) => fs.existsSync(file))).toEqual([]);
  const fork = expected.at(-1).session_id;
  expect(home.run("restore", fork)).toContain(`cd /home/dev/shop && codex resume ${fork}`);
  expect(files.filter((file) => fs.existsSync(file))).toHaveLength(3);
});

test("clean keeps an old Codex session that a newer fork needs", () => {
  const { home, files } = aged("codex", "fork-rewind", (file) => file.includes("08-42-59"));
  expect(home.attempt(["clean", "--all-projects", "--apply", "--yes"]).stderr).toContain("needed by a fork that stays");
  expect(files.filter((file) => fs.existsSync(file))).toHaveLength(3);
});

test("a Codex thread that is archived is the same session, and says how to resume it", () => {
  const { home, files, expected } = aged("codex", "edits-shell");
  home.capture();
  fs.mkdirSync(home.path(".codex/archived_sessions"));
  fs.renameSync(files[0], home.path(".codex/archived_sessions", path.basename(files[0])));
  expect(home.capture().query("SELECT id FROM files")).toHaveLength(1);
  expect(home.run("rescue", expected[0].session_id)).toContain("codex unarchive");
});

test.each(["codex", "gemini"])("%s: blame and rescue work as for Claude Code", (harness) => {
  const home = scenario(harness, "edits-shell").copyTo(scenario(harness, "sigkill").copyTo(new Home())).capture();
  const [turn] = home.json("blame", "/home/dev/shop/src/cart.js", "--diff");
  expect(turn.request).toBe("Make total() respect quantities and add a tax module");
  expect(turn.edits[0].diff).toContain("+  return items.reduce((sum, item) => sum + item.price * item.qty, 0);");
  expect(home.run("rescue", scenario(harness, "sigkill").expected[0].session_id)).toMatch(
    new RegExp(`Cut off[^]*src/discount.js[^]*&& ${harness} `),
  );
});

test("a Gemini stub is never restored, and an expired chat is marked fresh", () => {
  const { home, files } = aged("gemini", "legacy-0.47");
  const before = fs.readFileSync(files[0], "utf8");
  home.run("clean", "--all-projects", "--apply", "--yes");
  home.run("restore", "--all", "--all-projects");
  expect(files.map((file) => fs.existsSync(file))).toEqual([true, false]);
  const after = fs.readFileSync(files[0], "utf8");
  expect(after.startsWith(before)).toBe(true);
  expect(Date.now() - Date.parse(JSON.parse(after.slice(before.length)).$set.lastUpdated)).toBeLessThan(60_000);
});

test("a Gemini chat is restored under the slug that this machine gives its project", () => {
  const { home, files } = aged("gemini", "plain");
  home.capture();
  fs.rmSync(home.path(".gemini"), { recursive: true });
  home.write(".gemini/tmp/shop/.project_root", "/elsewhere/shop");
  home.run("restore", "--all", "--all-projects");
  expect(fs.existsSync(files[0].replace("/shop/", "/shop-1/"))).toBe(true);
});

test("a Gemini hook's retry and its context are not requests", () => {
  const home = new Home();
  home.write(".gemini/tmp/p/.project_root", "/p");
  const messages = [
    { type: "user", content: [{ text: "<hook_context>a brief</hook_context>\n\nAdd tests" }] },
    { type: "gemini", content: "Added.", model: "m" },
    { type: "user", content: [{ text: "the hook says no" }], displayContent: [{ text: "Add tests" }] },
    { type: "gemini", content: "Added more.", model: "m" },
  ];
  const records = messages.map((message, at) => ({
    id: `m${at}`,
    timestamp: `2026-01-01T00:00:0${at}.000Z`,
    ...message,
  }));
  home.write(
    ".gemini/tmp/p/chats/session-2026-01-01T00-00-abcdef01.jsonl",
    lines([{ sessionId: "abcdef01-1", projectHash: "x" }, ...records]),
  );
  expect(home.capture().turns()).toMatchObject([{ request: "Add tests", response: "Added more.", project: "/p" }]);
});
