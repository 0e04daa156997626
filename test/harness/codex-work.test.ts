// Codex: no work and no typed word goes missing, and a copy counts once.
import fs from "node:fs";
import { expect, test } from "vitest";
import { readScript } from "../../lib/harness/codex/script.js";
import { Home } from "../support/home.js";
import { addingPatch, exited, Rollout, running, scriptOutput, timedId } from "../support/rollout.js";

const FOR_GOAL = { turn_attribution: { turn_trigger: "goal" } };

function recorded(fill, meta) {
  const home = new Home();
  const rollout = new Rollout(home, meta);
  fill(rollout, home);
  const turns = home.capture().turns();
  return { home, turns, rollout, steps: () => home.json("show", rollout.id, "--full").flatMap((turn) => turn.steps) };
}

/** A valid Zstandard frame whose blocks are stored as they are. */
function asZstandard(bytes) {
  const blocks = [];
  for (let start = 0; start < bytes.length; start += 2 ** 16) {
    const block = bytes.subarray(start, start + 2 ** 16);
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number(start + 2 ** 16 >= bytes.length), 0, 3);
    blocks.push(header, block);
  }
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58]), ...blocks]);
}

test.each([
  ["says what set it off", FOR_GOAL],
  ["does not", {}],
])("a goal's tasks are one turn, where each %s", (_, cause) => {
  const { turns } = recorded((r) => {
    r.ask("one")
      .end()
      .event("thread_goal_updated", { goal: { objective: "port it", status: "active" } });
    r.start(timedId(), cause).patch("a.ts").tokens(700).end("Half way.");
    r.start(timedId(), cause).patch("b.ts").tokens(300).end("Ported.");
    r.start().event("task_complete", { turn_id: r.task }).ask("two").end();
    r.start(timedId(), cause).tool("exec_command", { cmd: "make" });
  });
  expect(turns).toMatchObject([
    { request: "one", files: [] },
    {
      request: "/goal port it",
      files: ["/p/a.ts", "/p/b.ts"],
      usage: { input: 1000 },
      response: "Ported.",
      status: "complete",
    },
    { request: "two" },
    { request: "/goal port it", commands: ["make"], status: "open" },
  ]);
});

test("a task that nothing is known to have set off is a turn without a request", () => {
  const { turns } = recorded((r) => r.ask("one").end("First.").start().patch("a.ts").end("Second."));
  expect(turns).toMatchObject([{ response: "First." }, { request: "", files: ["/p/a.ts"], response: "Second." }]);
});

test("a subagent's report is found, and the work that it wakes stays with its turn", () => {
  const report = { content: [{ type: "input_text", text: "Message Type: FINAL_ANSWER\nPayload:\nThe lemur leaks." }] };
  const { home } = recorded((r) => r.ask("one").end().start().item("agent_message", report).end("Mended."));
  expect(home.json("lookup", "-t", "-a", "lemur")).toMatchObject([{ request: "one", response: "Mended." }]);
  expect(home.turns()).toHaveLength(1);
});

test("imported threads number their tasks alike, and keep their own turns and times", () => {
  const home = new Home();
  for (const started_at of [1_700_000_000, 1_700_000_060]) {
    const rollout = new Rollout(home)
      .start("external-import-turn-1", { started_at })
      .event("user_message", { message: "hi" });
    rollout.event("agent_message", { message: "Hello." });
    rollout.event("agent_message", { message: "[external_agent_tool_call: Bash]\nls\n[/external_agent_tool_call]" });
    rollout.end("<EXTERNAL SESSION IMPORTED>");
  }
  expect(home.capture().turns()).toMatchObject([
    { request: "hi", response: "Hello.", started_at: "2023-11-14T22:13:20.000Z" },
    { request: "hi", response: "Hello.", started_at: "2023-11-14T22:14:20.000Z" },
  ]);
});

test.each(["parent", "subagent"])(
  "a forked subagent's copy of its parent counts once, with the %s recorded first",
  (first) => {
    const home = new Home();
    const parent = new Rollout(home).ask("write").patch("notes.md").tokens(1000).end().ask("review").tokens(200);
    const source = { subagent: { thread_spawn: { parent_thread_id: parent.id } } };
    const child = new Rollout(home, { forked_from_id: parent.id, source })
      .copy(parent)
      .ask("check it")
      .patch("b.md")
      .tokens(30)
      .end();
    parent.end();
    home.run("capture", (first === "parent" ? parent : child).file);
    const turns = home.capture().turns();
    expect(turns).toMatchObject([
      { request: "write", files: ["/p/notes.md"], usage: { input: 1000 } },
      { request: "review", files: ["/p/b.md"], usage: { input: 230 } },
    ]);
    expect(turns[0].ended_at < turns[1].started_at).toBe(true);
    expect(home.json("blame", "/p/notes.md", "--diff")).toMatchObject([{ edits: [{ diff: "+x" }] }]);
  },
);

test("a fork's copies stay with the thread that had them first, whichever file is older", () => {
  const home = new Home();
  const parent = new Rollout(home).ask("one").tokens(100).end();
  const fork = new Rollout(home, { forked_from_id: parent.id }).copy(parent).ask("two").tokens(5).end();
  fs.utimesSync(fork.file, 1000, 1000);
  expect(home.capture().turns()).toMatchObject([
    { session_id: parent.id, usage: { input: 100 } },
    { session_id: fork.id, usage: { input: 5 } },
  ]);
});

test("a review's request counts once, and a reviewer whose parent is missing is found", () => {
  const { home, turns } = recorded((r, home) => {
    const turn_id = timedId();
    r.event("entered_review_mode", { turn_id }).ask("Review it.").event("user_message", { message: "Review it." });
    r.event("turn_aborted", { turn_id });
    new Rollout(home, { parent_thread_id: timedId(), source: { subagent: "review" } })
      .ask("Look.")
      .end("The ibex leaks.");
  });
  expect(turns).toMatchObject([{ request: "Review it.", followups: [], status: "interrupted" }, { request: "" }]);
  expect(home.json("lookup", "-t", "-a", "ibex")).toHaveLength(1);
});

test("what the apps put before a request is not part of it, and comments on a diff are still found", () => {
  const { home, turns } = recorded((r) => {
    r.ask("\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\none\n").end();
    r.ask("# Diff comments:\n\n## Comment 1\nrename the okapi\n\n## My request for Codex:\ntwo").end();
    r.ask("# Plan\nthree")
      .event("user_message", { message: "<subagent_notification>done</subagent_notification>" })
      .end();
  });
  expect(turns.map((turn) => [turn.request, ...turn.followups])).toEqual([["one"], ["two"], ["# Plan\nthree"]]);
  expect(home.json("lookup", "-t", "-a", "okapi")).toMatchObject([{ request: "two" }]);
});

test("answers to the agent's questions are kept, also those that come later as a message", () => {
  const questions = [
    { id: "a", question: "Which store?", options: [{ label: "Marmot" }] },
    { id: "b", question: "Why?" },
  ];
  const answers = { a: { answers: ["Marmot", "user_note: for now"] }, b: { answers: ["it is small"] } };
  const late =
    '<send_user_message_question_reply>\n[{"answer":"8080","question":"Port?"}]\n</send_user_message_question_reply>';
  const { home } = recorded((r) =>
    r
      .ask("one")
      .tool("request_user_input", { questions }, JSON.stringify({ answers }))
      .event("user_message", { message: late })
      .end(),
  );
  expect(home.json("lookup", "-t", "-a", "marmot")).toMatchObject([{ followups: ["for now", "it is small", "8080"] }]);
});

test.each([
  ['await tools.exec_command({"cmd":"ls \\"a b\\"","workdir":"/p"})', ['ls "a b"']],
  [
    "await Promise.all([tools.exec_command({ workdir: '/p', cmd: 'a' }), tools.exec_command({cmd: `b\\nc`})])",
    ["a", "b\nc"],
  ],
  ['const cmd = "git " + "status"; text(await tools.exec_command({ cmd }))', ["git status"]],
  ['const all = ["a", "b"]; for (const c of all) await tools.exec_command({ cmd: c })', ["a", "b"]],
  [
    'const all = [["one", "a"], ["two", "b"]]; all.map(([name, cmd]) => tools.exec_command({ cmd, tty: true }))',
    ["a", "b"],
  ],
  ['// tools.exec_command({cmd: "a"})\nawait tools.apply_patch(\'+tools.exec_command({cmd: "b"})\')', []],
  ["await tools.exec_command({ cmd: build(x) })", []],
])("the commands of the script %s are read without running it", (script, commands) => {
  expect(readScript(script).commands).toEqual(commands);
});

test("a script's commands and patches count, and a command has passed only if its exit code says so", () => {
  const run = (cmd) => `text(await tools.exec_command({ cmd: "${cmd}" }))`;
  const { turns, steps } = recorded((r) => {
    r.ask("one").tool("exec", run("a"), scriptOutput("fine"));
    r.tool("exec", run("b"), scriptOutput('{"wall_time_seconds":1,"exit_code":2,"output":"no\\n"}'));
    r.tool("exec", run("c"), "Script running with cell ID 7\nWall time 10 seconds\nOutput:\n");
    r.tool("wait", { cell_id: "7" }, scriptOutput('{"exit_code":0}'));
    r.tool(
      "exec",
      `const patch = ${JSON.stringify(addingPatch("a.ts"))}; await tools.apply_patch(patch)`,
      scriptOutput("{}"),
    ).end();
  });
  expect(turns).toMatchObject([{ commands: ["a", "b", "c"], files: ["/p/a.ts"] }]);
  expect(steps().slice(0, 3)).toMatchObject([
    { outcome: "unknown" },
    { outcome: "failed", output: "no\n" },
    { outcome: "ok" },
  ]);
});

test("a command that ends through write_stdin has that call's result, and all of its output", () => {
  const { home, steps } = recorded((r) => {
    r.ask("one").tool("exec_command", { cmd: "go test" }, running(12, "building\n"));
    r.tool("write_stdin", { session_id: 12 }, running(12, "invalid puffin type\n"));
    r.tool("write_stdin", { session_id: 12 }, exited(1, "FAIL\n")).end();
  });
  expect(steps()[0]).toMatchObject({
    target: "go test",
    outcome: "failed",
    output: "building\ninvalid puffin type\nFAIL\n",
  });
  expect(home.run("rescue", "-a")).toMatch(/`go test`.*invalid puffin type/s);
});

test("a patch in a here-document counts under either spelling, and from the folder that it enters", () => {
  const apply = (command) => ["shell", { command: ["bash", "-lc", command] }, "Success. Updated the following files:"];
  const { turns } = recorded((r) =>
    r
      .ask("one")
      .tool(...apply(`applypatch << 'P'\n${addingPatch("a.ts")}\nP`))
      .tool(...apply(`cd lib && apply_patch <<P\n${addingPatch("b.ts")}\nP`)),
  );
  expect(turns).toMatchObject([{ files: ["/p/a.ts", "/p/lib/b.ts"], commands: [] }]);
});

test("the branch follows git's output and a resume, but not another repository or a quoted line", () => {
  const { turns } = recorded(
    (r) => {
      const shell = (cmd, output, more) =>
        r
          .ask(cmd)
          .tool("exec_command", { cmd, ...more }, output)
          .end();
      shell("cat log", exited(0, "Switched to a new branch 'quoted'"));
      shell("git checkout -b ssh", exited(0, "Switched to a new branch 'ssh'"));
      shell("cd /tmp/try && git commit -m x", exited(0, "[scratch 8e4c21c] x"));
      shell("git commit -m x", exited(0, "[other 8e4c21c] x"), { workdir: "/q" });
      shell("git switch -c taken", exited(128, "fatal: a branch named 'taken' already exists"));
      r.meta({ git: { branch: "main" } });
      shell("git commit -m x", exited(0, "[rewrite 8e4c21c] x"));
      r.meta({ git: { branch: "fix-tax" } });
      shell("ls", exited(0));
    },
    { git: { branch: "main" } },
  );
  expect(turns.map((turn) => turn.branch)).toEqual(["main", "ssh", "ssh", "ssh", "ssh", "rewrite", "fix-tax"]);
});

test("a thread's own name is its title", () => {
  const { home } = recorded((r) => r.ask("one").event("thread_name_updated", { thread_name: "Cart rounding" }).end());
  expect(home.json("sessions", "-a")).toMatchObject([{ title: "Cart rounding" }]);
});

test("a compressed rollout is read, shown in full and restored as it was", () => {
  const home = new Home();
  const rollout = new Rollout(home)
    .ask("one")
    .tool("exec_command", { cmd: "ls" }, exited(0, "x".repeat(3e6)))
    .end();
  const bytes = asZstandard(fs.readFileSync(rollout.ask("two").patch("a.ts").end().file));
  fs.rmSync(rollout.file);
  const file = home.write(`${rollout.file.slice(home.dir.length)}.zst`, bytes);
  expect(home.capture().json("blame", "/p/a.ts", "--diff")).toMatchObject([
    { request: "two", project: "/p", edits: [{ diff: "+x" }] },
  ]);
  fs.rmSync(file);
  home.run("restore", rollout.id);
  expect(fs.readFileSync(file).equals(bytes)).toBe(true);
});

test("a rebuild identifies each file afresh, from the archive alone", () => {
  const home = new Home();
  const parent = new Rollout(home).ask("one");
  const child = new Rollout(home, { parent_thread_id: parent.id, source: { subagent: "review" } })
    .ask("Look.")
    .patch("a.ts")
    .end();
  const right = home.capture().turns();
  expect(right).toMatchObject([{ files: ["/p/a.ts"] }]);
  fs.rmSync(home.path(".codex"), { recursive: true });
  home.query("INSERT INTO sessions (id, session_id, harness) VALUES (99, ?, 'codex')", child.id);
  home.query("UPDATE files SET session = 99, session_id = ?, role = 'main' WHERE path = ?", child.id, child.file);
  home.query("UPDATE files SET format = 'unsupported', cwd = NULL");
  home.run("rebuild");
  expect(home.turns()).toEqual(right);
});
