import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { git, repository } from "../capture/git.js";
import { parseLines } from "../support/files.js";
import { Home } from "../support/home.js";
import { addingPatch, Rollout, running, scriptOutput } from "../support/rollout.js";
import { scenario } from "../support/scenarios.js";
import { daysAgo, Transcript } from "../support/transcript.js";

test("the brief has what it takes to carry on", () => {
  const home = new Home();
  const todos = [
    { content: "Add the table", status: "completed" },
    { content: "Wire the route", status: "in_progress" },
  ];
  const session = new Transcript(home, { common: { gitBranch: "coupons" } })
    .turn("hi")
    .user("Add coupon codes to the checkout")
    .tool("ExitPlanMode", { plan: "First the table, then the route" })
    .tool("TodoWrite", { todos })
    .edit("db/coupons.sql", "", "create table")
    .edit("src/broken.js", "a", "b", { failed: true })
    .say("The table is there.")
    .user("Now the route")
    .add({ type: "attachment", attachment: { type: "queued_command", prompt: "keep it case-insensitive" } })
    .tool("Bash", { command: "npm test" }, { output: "2 failing: coupon expired", failed: true })
    .call("Edit", { file_path: "src/route.js", old_string: "old line", new_string: "new line" })
    .add({ type: "queue-operation", operation: "enqueue", content: "and log it" });
  const brief = home.capture().run("rescue");
  const wanted = [
    "branch `coupons`",
    "Add coupon codes to the checkout",
    "> Now the route",
    "Follow-up: keep it case-insensitive",
    "**Cut off**",
  ];
  wanted.push(
    "- Edit `src/route.js`",
    "-old line\n+new line",
    "- and log it",
    "[ ] Wire the route (in progress)",
    "First the table",
    "`db/coupons.sql`",
  );
  wanted.push("`npm test`", "coupon expired", `cd ${home.dir} && claude --resume ${session.id}`);
  for (const text of wanted) expect(brief).toContain(text);
  expect(brief).not.toMatch(/broken\.js|\[ \] Add the table/);
});

test.each([
  ["English", "words and more words ", 6000],
  ["Chinese", "购物车的合计怎么算", 3200],
])("the brief of a long session in %s stays within its budget", (_, words, most) => {
  const home = new Home();
  const session = new Transcript(home);
  const long = words.repeat(400);
  for (let turn = 0; turn < 60; turn++) session.user(`${turn} ${long}`).edit(`/p/file-${turn}.ts`, "", "").say(long);
  const todos = Array.from({ length: 80 }, () => ({ content: long, status: "pending" }));
  session
    .user(long)
    .tool("TodoWrite", { todos })
    .tool("ExitPlanMode", { plan: long })
    .tool("Bash", { command: long }, { output: long, failed: true });
  session.call("Write", { file_path: "/p/last.ts", content: long });
  const brief = home.capture().run("rescue");
  expect(brief.length).toBeLessThan(most);
  expect(brief).toMatch(/## Goal and last request[\s\S]*Cut off[\s\S]*file-59[\s\S]*claude --resume/);
});

test("the resume line is safe to paste", () => {
  const home = new Home();
  const cwd = home.path("it's $(touch pwned) `here`; ok");
  fs.mkdirSync(cwd);
  const session = new Transcript(home, { cwd }).turn("one");
  const line = /```+sh\n(.*)/.exec(home.capture().run("rescue", session.id))[1];
  const output = execFileSync("/bin/sh", ["-c", `claude() { pwd; echo "$@"; }; ${line}`], {
    cwd: home.dir,
    encoding: "utf8",
  });
  expect([output, fs.existsSync(home.path("pwned"))]).toEqual([`${cwd}\n--resume ${session.id}\n`, false]);
});

function briefOf(fill, options) {
  const home = new Home();
  const session = new Transcript(home, options?.(home));
  fill(session, home);
  return home.capture().run("rescue", session.id);
}
const run = (session, command, output, failed) => session.tool("Bash", { command }, { output, failed });
const REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

test("the goal is the latest request that says what to do, and older instructions and answers stand", () => {
  const brief = briefOf((session) => {
    const questions = [{ question: "Which systems?", options: [{ label: "Skip Windows" }] }];
    session.user("Look into issue 46, please. Never push to main.");
    session
      .tool("AskUserQuestion", { questions }, { details: { questions, answers: { "Which systems?": "Skip Windows" } } })
      .say("Looked.");
    for (let n = 0; n < 20; n++) session.turn(`and module ${n}`);
    session.turn("Drop that, and rename the force flag for issue 47 instead").turn("commit it");
  });
  expect(brief).toMatch(
    /^# Hand-off: Drop that[\s\S]*Never push to main\. \(22 turns before[\s\S]*Which systems\?": Skip Windows[\s\S]*## Goal.*\n\n> Drop that/,
  );
  expect(brief).not.toContain("issue 46");
});

test("a bare yes comes with every step that it agreed to, and lists, tables and code keep their lines", () => {
  const steps = ["Add the transport", "Parse its addresses", "Wire it in", "Cover it"];
  const plan = steps.map((step, n) => `${n + 1}. ${step}. ${"This takes some care. ".repeat(90)}`).join("\n");
  const brief = briefOf((session) =>
    session.turn("ssh?", `${plan}\n\n| a | b |\n|---|---|\n\n\`\`\`go\nx := 1\n\`\`\``).user("yes").call("Read", {}),
  );
  for (const [n, step] of steps.entries()) expect(brief).toContain(`\n> ${n + 1}. ${step}.`);
  expect(brief).toContain("> | a | b |\n> |---|---|\n> ```go\n> x := 1\n> ```");
});

test.each([
  ["approved", { details: { plan: "Drop the column" } }, "approved"],
  ["rejected", { output: `${REFUSAL}keep the old column`, failed: true }, /\*\*rejected\*\*/],
  ["refused without a word", { output: "The user doesn't want to proceed", failed: true }, "no approval is recorded"],
])("a plan that was %s is marked so", (_, result, verdict) => {
  const brief = briefOf((session) =>
    session.user("plan it").tool("ExitPlanMode", { plan: "Drop the column" }, result).say("OK."),
  );
  expect(/## Plan.*/.exec(brief)[0]).toMatch(verdict);
});

test("to-dos carry their age, and those of a rewound turn are gone", () => {
  const todo = (session, content) =>
    session.tool("TodoWrite", { todos: [{ content, status: "pending" }] }).say("Noted.");
  const brief = briefOf((session) => {
    todo(session.user("one"), "Keep orders");
    todo(session.user("drop it", { parentUuid: "fork" }), "Drop orders");
    session.user("keep it", { parentUuid: "fork" }).say("Kept.");
  });
  expect(brief).toMatch(/Open to-dos, as last changed 1 turn before the last.*\n\n- \[ \] Keep orders/);
  expect(brief).not.toMatch(/Drop orders|drop it/);
});

test.each([
  ["was started again and cut off", (session) => session.call("Bash", { command: "npm test" }), true],
  ["was followed by a lint that passed", (session) => run(session, "npm run lint", "clean"), true],
  ["passed in another spelling", (session) => run(session, "cd app && npx vitest run", "4 passed"), false],
  ["was followed by a commit", (session) => run(session, "git commit -am x", "[main 1234567] x"), false],
])("a failed test that %s", (_, next, stands) => {
  const brief = briefOf((session) =>
    next(run(session.user("test"), "npm test", "2 failing", true).say("Two fail.").user("again")),
  );
  expect(/## Failed, and not seen to pass since\n\n`npm test`, 1 turn before[\s\S]*2 failing/.test(brief)).toBe(stands);
  expect(brief).not.toMatch(/passed when/);
});

test("each last command has its result, also one that a pipe hides", () => {
  const brief = briefOf((session) =>
    run(run(session.user("go"), "grep x y", "Exit code 1", true), "go test | tail", "a\nb\n--- FAIL: TestCart\nc"),
  );
  expect(brief).toContain("- `grep x y`: **failed**\n- `go test | tail`: exit 0, with `--- FAIL: TestCart`");
});

test("commits and pull requests are those that the session made", () => {
  const home = new Home();
  const session = new Transcript(home).user("ship it");
  run(session, "git commit -am 'Round half up'", "[fix 8e4c21c] Round half up\n 1 file changed");
  run(
    session,
    "git commit -q -m 'Quiet second one' && git log --oneline -2",
    "a1b2c3d (HEAD) Quiet second one\n8e4c21c Round half up",
  );
  run(session, "gh pr create --fill", "https://example.com/shop/pull/94");
  run(session, "gh pr view 7", "https://example.com/shop/pull/7");
  run(session, "cd /tmp/try && git init && git commit -m t", "[main 0badc0d] t").say("Shipped.");
  session.add({
    type: "system",
    subtype: "away_summary",
    content: "Shipped the rounding. (disable recaps in /config)",
  });
  expect(home.capture().turns()).toMatchObject([
    {
      commits: [{ hash: "8e4c21c", branch: "fix" }, { hash: "a1b2c3d" }],
      pull_requests: ["https://example.com/shop/pull/94"],
    },
  ]);
  expect(home.run("rescue")).toMatch(
    /> Shipped the rounding\.\n[\s\S]*`a1b2c3d` Quiet second one\n- `8e4c21c`.*\n- Printed by .*another repository: `0badc0d`/,
  );
});

test.each([
  ["old\n", "does **not** have it now"],
  ["new\n", "**has** it now"],
  ["neither\n", "Check whether it took effect"],
])("the disk now: a file that holds %j", (content, verdict) => {
  const brief = briefOf(
    (session, home) => {
      git(home, repository(home, "shop"), "worktree", "add", "-q", session.cwd);
      session.user("edit").edit("README.md", "a", "b").edit("a.js", "a", "old");
      session.call("Edit", { file_path: "a.js", old_string: "old", new_string: "new" });
      home.write("fix/a.js", content);
    },
    (home) => ({ cwd: home.path("fix") }),
  );
  expect(brief).toContain(verdict);
  expect(brief).toMatch(
    /fix`, a worktree of `.*shop`.*now on `fix`[\s\S]*Uncommitted now:\n\n- `a.js`\n\nOthers:\n\n- `README.md`/,
  );
});

test("without git, nothing is said about what is committed", () => {
  const home = new Home();
  const session = new Transcript(home, { cwd: repository(home, "shop") }).user("edit").edit("a.js", "a", "b");
  const { stdout } = home.capture().attempt(["rescue", session.id], { env: { PATH: "/nowhere" } });
  expect([stdout.includes("`a.js`"), /committed/i.test(stdout)]).toEqual([true, false]);
});

test.each([
  ["codex", "api-error"],
  ["gemini", "api-error"],
])("%s: the API's error is quoted", (harness, name) => {
  expect(scenario(harness, name).copyTo(new Home()).capture().run("rescue", "-a")).toMatch(
    /Stopped by an API error\*\*: .*Scripted failure 400|Agent \(error\)|\[error\]/,
  );
});

test("log tells a day's work by project and branch, with what is still open", () => {
  const home = new Home();
  const [at, cwd] = [new Date(daysAgo(1)).setUTCHours(12), "/code/shop"];
  const session = new Transcript(home, { at, cwd, common: { gitBranch: "rounding" } }).user("Fix the rounding");
  run(session, "git commit -am x", "[rounding 8e4c21c] Round half up").say("Totals round half up now.");
  session.user("Update the manual").tool("TodoWrite", { todos: [{ content: "Add an example", status: "pending" }] });
  new Transcript(home, { at, cwd: "/code/blog" }).turn("Post it", "Posted.");
  new Transcript(home, { cwd, at: Date.now() - 5000 }).turn("Something of today");
  const text = home.capture().run("log", "yesterday", "-a");
  expect(text).toMatch(
    /## shop · rounding \(2 turns in 1 session\)\n\n- Fix the rounding → Totals round[\s\S]*`8e4c21c` Round half up\n\nStill open:\n- Unfinished: Update the manual\n- To do: Add an example/,
  );
  expect([text.includes("## blog · main"), text.includes("today")]).toEqual([true, false]);
  expect(home.json("log", "3d", "--project", cwd).map((entry) => [entry.branch, entry.turns.length])).toEqual([
    ["rounding", 2],
    ["main", 1],
  ]);
  expect(home.attempt(["log", "2020-01-01", "-a"]).stderr).toContain("The latest work: session-recorder log");
  expect(home.attempt(["log", "whenever"])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^"whenever" is not a date/),
  });
});

test("a detached HEAD is no branch", () => {
  const brief = briefOf(
    (session) => session.turn("Review this commit"),
    () => ({ common: { gitBranch: "HEAD" } }),
  );
  expect([brief.includes("on no branch"), brief.includes("branch `HEAD`")]).toEqual([true, false]);
});

test("a script's failure is not put on the check that it also ran, and its patch is one step", () => {
  const home = new Home();
  const commands = `await tools.exec_command({cmd: "go vet ./..."}); await tools.exec_command({cmd: "rg x y"})`;
  new Rollout(home)
    .ask("Review it")
    .tool("exec", commands, scriptOutput('{"exit_code":0}\n{"exit_code":1}'))
    .tool("exec", `await tools.exec_command({cmd: "make docs"})`, scriptOutput("built"))
    .item("custom_tool_call", { name: "exec", call_id: "c", input: `tools.apply_patch(\`${addingPatch("/p/a.go")}\`)` })
    .event("patch_apply_end", {
      call_id: "inner",
      success: true,
      changes: { "/p/a.go": { type: "add", content: "x" } },
    })
    .item("custom_tool_call_output", { call_id: "c", output: scriptOutput("") });
  const brief = home.capture().run("rescue", "-a");
  expect(brief).toMatch(/- `go vet \.\/\.\.\. ⏎ rg x y`: at least one of these \*\*failed\*\*/);
  expect(brief).toMatch(/- `make docs`: exit code not recorded\n- apply_patch `a.go`: done\n\n/);
  expect(brief).not.toContain("not seen to pass");
});

test("looking at files does not push the last check out of the last commands", () => {
  const brief = briefOf((session) => {
    run(session.user("go"), "go vet ./...", "a.c:2:1: warning: null character");
    for (let line = 1; line < 9; line++) run(session, `sed -n '${line}p' a.go`, "a\nb\nc");
  });
  expect(brief).toContain("- `go vet ./...`: exit 0\n- `sed -n '7p' a.go`: exit 0\n- `sed -n '8p' a.go`: exit 0");
});

test("a subagent's cut-off call is told apart from the session's own", () => {
  const home = new Home();
  const session = new Transcript(home).user("delegate").call("Task", { description: "Review the tax" });
  const agent = session.agent("a1").user("review").call("Bash", { command: "make tax" });
  for (const message of parseLines(agent.text()))
    session.add({
      type: "progress",
      parentToolUseID: session.callId,
      data: { type: "agent_progress", agentId: "a1", message },
    });
  expect(home.capture().json("rescue")).toMatchObject([
    {
      unfinished_calls: [{ tool: "Task" }],
      unfinished_subagent_calls: [{ tool: "Bash" }],
      brief: expect.stringContaining("- In a subagent: Bash `make tax`"),
    },
  ]);
});

test("a commit counts though the same command goes on in a scratch folder", () => {
  const brief = briefOf((session) =>
    run(session.user("go"), "git commit -m 'Mend it' && cd /var/folders/check && make", "[main 44d2256] Mend it"),
  );
  expect(brief).toContain("- `44d2256` Mend it");
});

test("a failed command is shown with the line that complains, and a bare yes takes its title from what it answers", () => {
  const brief = briefOf((session) => {
    session.turn("/review").turn("what about findIndex?", "Shall I log it?").user("yes");
    run(session, "gh pr checks", "lint fail 24s\nbot pending", true);
  });
  expect(brief).toMatch(/^# Hand-off: what about findIndex\?[\s\S]*\*\*failed\*\*, with `lint fail 24s`/);
});

test("a project that is gone is rescued, though its session ran in a folder below it", () => {
  const home = new Home();
  const session = new Transcript(home, { cwd: home.path("shop/api") }).turn("one");
  expect(home.capture().json("rescue", "--project", home.path("shop"))).toMatchObject([{ session_id: session.id }]);
  expect(home.json("rescue", "--project", home.dir)).toEqual([]);
});

test("commits that have no room are still named, and the project's files come before others", () => {
  const brief = briefOf((session, home) => {
    session.user("go").edit(home.path("a.js"), "", "x").edit("/elsewhere/plan.md", "", "x");
    for (let n = 10; n < 30; n++) run(session, "git commit -am x", `[main abcde${n}] Step ${n}`);
  });
  expect(brief).toMatch(/- and 5 earlier: `abcde14`, `abcde13`, `abcde12`, `abcde11`, `abcde10`\n/);
  expect(brief).toContain("- `a.js`\n- `/elsewhere/plan.md`");
});

test("a test that surely passed is not shown with an error that it logged", () => {
  const brief = briefOf((session) => run(session.user("go"), "go test -v ./... 2>&1", "condensation failed\nok  shop"));
  expect(brief).toContain("exit 0, with `ok shop`");
});

test("a cut-off wait names what it waits for", () => {
  const home = new Home();
  new Rollout(home).ask("go").tool("exec_command", { cmd: "make" }, running(7)).tool("write_stdin", { session_id: 7 });
  expect(home.capture().run("rescue", "-a")).toMatch(
    /- write_stdin `process 7`[\s\S]*`make`: went on in the background/,
  );
});
