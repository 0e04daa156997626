// Claude Code: no work and no typed word goes missing, and nothing else is taken for either.
import fs from "node:fs";
import { expect, test } from "vitest";
import { parseLines, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

const command = (name, args = "") => `<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`;
const printed = (text) => `<local-command-stdout>${text}</local-command-stdout>`;
const REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
const WRITE = ["Write", { file_path: "/p/a.ts", content: "x" }];

function turnsOf(fill) {
  const home = new Home();
  fill(new Transcript(home), home);
  return home.capture().turns();
}

test("a goal is a turn from the moment it is set, even if the model never answers", () => {
  expect(
    turnsOf((s) => s.turn("one").user(command("goal", "port it")).user(printed("Goal set: port it"))),
  ).toMatchObject([
    { request: "one", status: "complete" },
    { request: "/goal port it", status: "open" },
  ]);
});

test("any local command after which the model works opens a turn, and one in the middle of a turn does not", () => {
  const turns = turnsOf((s) => {
    s.turn("one").user(command("cost")).user(printed("$1"));
    s.user(command("loop", "check it"))
      .user(printed("Started"))
      .user("Check now.", { isMeta: true })
      .tool(...WRITE);
    s.user(command("model")).user(printed("Set")).say("Checked.");
  });
  expect(turns).toMatchObject([
    { request: "one", files: [] },
    { request: "/loop check it", files: ["/p/a.ts"], response: "Checked." },
  ]);
});

test.each([
  ["nothing at all", (s) => s],
  ["a compaction summary", (s) => s.user("This session is being continued from a previous conversation.")],
  ["a notification of an unknown task", (s) => s.user("<task-notification><task-id>b1</task-id></task-notification>")],
])("work that follows %s is a turn without a request", (_, begin) => {
  expect(
    turnsOf((s) =>
      begin(s)
        .tool(...WRITE)
        .say("Written.")
        .turn("one"),
    ),
  ).toMatchObject([{ request: "", files: ["/p/a.ts"], response: "Written.", summary: "Written." }, { request: "one" }]);
});

test.each([
  ["a teammate", ['<teammate-message teammate_id="a">mind the ocelot</teammate-message>']],
  ["a schedule", ["mind the ocelot", { isMeta: true }]],
])("work that %s sets off does not overwrite the turn before", (_, message) => {
  const home = new Home();
  new Transcript(home)
    .turn("one", "First.")
    .user(...message)
    .tool(...WRITE)
    .say("Second.");
  expect(home.capture().turns()).toMatchObject([
    { request: "one", response: "First.", files: [] },
    { request: "", response: "Second.", files: ["/p/a.ts"] },
  ]);
  expect(home.json("lookup", "-t", "ocelot")).toMatchObject([{ response: "Second." }]);
});

test("a subagent whose parent is missing stands alone, until the parent appears", () => {
  const home = new Home();
  const session = new Transcript(home).user("Delegate it").call("Agent", { prompt: "Fix b" });
  session.agent("a1", "folder").user("Fix the gecko").edit("/p/b.ts", "x", "y").say("Mended.");
  session.agent("a2", "folder").say("I am ready to help.");
  const text = session.say("Delegated.").text();
  fs.rmSync(session.file);
  expect(home.capture().turns()).toMatchObject([
    { request: "", files: ["/p/b.ts"], response: "Mended.", cwd: home.dir },
  ]);
  expect(home.json("lookup", "-t", "gecko")).toHaveLength(1);
  expect(home.run("rescue")).toContain("b.ts");
  write(session.file, text);
  expect(home.capture().turns()).toMatchObject([
    { request: "Delegate it", files: ["/p/b.ts"], response: "Delegated." },
  ]);
});

test("doctor names a file that holds tool calls and gave no turn", () => {
  const home = new Home();
  new Transcript(home).turn("fine");
  const strange = new Transcript(home).add({ type: "system", content: [{ type: "tool_use", name: "Edit" }] });
  const { stdout } = home.capture().attempt(["doctor", "--json"]);
  expect(parseLines(stdout).filter(({ text }) => text.includes("gave no turn"))).toMatchObject([
    { text: expect.stringMatching(new RegExp(`^1 file .*${strange.id}`)) },
  ]);
});

test("what a person types in approving or rejecting a call is a follow-up, and the harness's own words are not", () => {
  const home = new Home();
  const session = new Transcript(home).user("one");
  const approve = (text) =>
    session.call(...WRITE).user([
      { type: "tool_result", tool_use_id: session.callId, content: "ok" },
      { type: "text", text },
    ]);
  const reject = (rest) => session.tool(...WRITE, { failed: true, output: REJECTED + rest });
  for (const text of ["raise the tapir limit", "Tool loaded.", "<system-reminder>x</system-reminder>"]) approve(text);
  reject(
    " To tell you how to proceed, the user said:\nkeep it\n\nNote: The user's next message may contain a correction.",
  );
  reject(" The user provided the following reason for the rejection:  use pnpm");
  reject(" To tell you how to proceed, the user said:\nThe user wants to clarify these questions.");
  reject(" STOP what you are doing.");
  session
    .tool("Bash", { command: "cat log" }, { failed: true, output: "Exit code 1\nthe user said:\nhello" })
    .say("Done.");
  expect(home.capture().json("lookup", "-t", "tapir")).toMatchObject([
    { followups: ["raise the tapir limit", "keep it", "use pnpm"] },
  ]);
  expect(home.run("show", session.id)).toContain("use pnpm");
});

test("a typed answer is a follow-up, and a picked one is shown and found", () => {
  const home = new Home();
  const options = [{ label: "Walrus" }, { label: "Heron" }];
  const details = {
    questions: ["Which?", "Which ones?", "Why?"].map((question) => ({ question, options })),
    answers: { "Which?": "Walrus", "Which ones?": "Walrus, Heron", "Why?": "neither will do" },
    annotations: { "Which?": { notes: "but only for now" }, "Why?": { notes: "neither will do" } },
  };
  const session = new Transcript(home).user("one").tool("AskUserQuestion", {}, { details }).say("Done.");
  expect(home.capture().json("lookup", "-t", "heron")).toMatchObject([
    { followups: ["but only for now", "neither will do"] },
  ]);
  expect(home.run("show", session.id, "--full")).toContain("Which ones? → Walrus, Heron");
});

test("a queued message is not lost behind notifications that leave the queue without a record", () => {
  const queue = (operation, content) => ({ type: "queue-operation", operation, content });
  const turns = turnsOf((s) => {
    s.user("one").add(queue("enqueue", "<agent-notification>\n<agent-id>a1</agent-id></agent-notification>"));
    s.add(queue("enqueue", "and the lint")).add(queue("remove")).add(queue("enqueue", "two")).add(queue("remove"));
    s.say("Done.").add(queue("dequeue")).turn("two");
  });
  expect(turns).toMatchObject([{ followups: ["and the lint"] }, { request: "two", followups: [] }]);
});

test("wrappers before the typed text, and a hook's refusal, are no request", () => {
  const turns = turnsOf((s) => {
    s.user("Operation stopped by hook: another session is running");
    s.turn("<system-reminder>Be brief.\nReally.</system-reminder>\n<ide_opened_file>a.ts</ide_opened_file> one");
    s.turn(`<system-reminder>Be brief.</system-reminder>${command("review", "now")}`);
  });
  expect(turns.map((turn) => turn.request)).toEqual(["one", "/review now"]);
});

test.each(["toolu_0123456789abcdef", "c1"])("the result of call %s may come before it, also a hook earlier", (id) => {
  const home = new Home().install();
  const session = new Transcript(home).user("one").user([{ type: "tool_result", tool_use_id: id, content: "ok" }]);
  home.fire(session.payload("PreCompact"));
  session.assistant([{ type: "tool_use", id, name: "Write", input: WRITE[1] }], { stop_reason: "tool_use" });
  home.fire(session.payload("PreCompact"));
  expect(home.stored("files")).toEqual(['["/p/a.ts"]']);
  expect(home.json("rescue")).toMatchObject([{ unfinished_calls: [] }]);
  expect(home.json("show", session.id, "--full")[0].steps).toMatchObject([{ outcome: "ok" }]);
});

test("calls that reuse one id are still two calls", () => {
  const turns = turnsOf((s) => {
    s.user("one");
    for (const file_path of ["/p/a.ts", "/p/b.ts"]) {
      s.assistant([{ type: "tool_use", id: "call_0", name: "Write", input: { file_path } }]);
      s.user([{ type: "tool_result", tool_use_id: "call_0", content: "ok" }]);
    }
  });
  expect(turns[0].files).toEqual(["/p/a.ts", "/p/b.ts"]);
});

test.each(["their own", "new"])("a side question that replays the conversation with %s times counts once", (times) => {
  const home = new Home();
  const session = new Transcript(home)
    .user("one")
    .tool(...WRITE)
    .say("First.")
    .turn("two");
  const aside = session.agent("aside_question-1f", "folder");
  for (const { timestamp, ...record } of parseLines(session.text()))
    aside.add({ ...record, ...(times === "new" ? {} : { timestamp }) });
  aside.user("<system-reminder>This is a side question from the user.</system-reminder>\nwhy?").say("Because.");
  expect(home.capture().turns()).toMatchObject([
    { files: ["/p/a.ts"], usage: { input: 20 }, followups: [] },
    { files: [], usage: { input: 20 }, followups: ["/btw why?"], response: "Done." },
  ]);
  expect(home.json("blame", "/p/a.ts", "--diff")).toMatchObject([{ edits: [{ diff: "+x" }] }]);
});

test("an advisor's tokens count, under its own model", () => {
  const home = new Home();
  const iterations = [
    { type: "message", input_tokens: 5 },
    { type: "advisor_message", model: "advisor", input_tokens: 900 },
  ];
  new Transcript(home)
    .user("one")
    .assistant([{ type: "text", text: "Done." }], { usage: { input_tokens: 5, iterations } });
  expect(home.capture().turns()).toMatchObject([{ model: "test-model", usage: { input: 905 } }]);
  expect(home.json("stats")[0].by_model).toContainEqual(expect.objectContaining({ model: "advisor", input: 900 }));
});

test("a workflow's agents work for the turn that launched it, even where two runs give theirs the same id", () => {
  const turns = turnsOf((s, home) => {
    for (const runId of ["wf_1", "wf_2"]) s.user(runId).tool("Workflow", {}, { details: { runId } }).say("Running.");
    s.turn("three");
    for (const run of ["wf_1", "wf_2"]) {
      const file = `${s.sideFolder}/subagents/workflows/${run}/agent-a1.jsonl`;
      new Transcript(home, { id: s.id, at: s.at, file }).user("Fix it").edit(`/p/${run}.ts`, "x", "y");
    }
  });
  expect(turns.map((turn) => turn.files)).toEqual([["/p/wf_1.ts"], ["/p/wf_2.ts"], []]);
});

test("each turn is shown with its own edits, where background tasks report after a later turn", () => {
  const home = new Home();
  const session = new Transcript(home);
  for (const name of ["a", "b"])
    session
      .user(name)
      .tool("Bash", { command: name }, { details: { backgroundTaskId: name } })
      .say("Started.");
  for (const [name, status] of [
    ["a", "failed"],
    ["b", "completed"],
  ]) {
    session.user(`<task-notification><task-id>${name}</task-id><status>${status}</status></task-notification>`);
    session.edit(`/p/${name}.js`, "x", "y").say("Done.");
  }
  expect(home.capture().json("show", session.id, "--diff", "--full")).toMatchObject([
    { files: ["/p/a.js"], edits: [{ path: "/p/a.js" }], steps: [{ outcome: "failed" }, {}, {}, {}] },
    { files: ["/p/b.js"], edits: [{ path: "/p/b.js" }], steps: [{ outcome: "ok" }, {}, {}, {}] },
  ]);
});

test("a secret is masked whole, however long the command around it and wherever in a tool's input it stands", () => {
  const home = new Home();
  const session = new Transcript(home)
    .user("connect")
    .tool("mcp__files__write", { text: "a\nmysql -pHunter2hunter2 shop" });
  for (const length of [400, 600, 1000]) {
    const text = `${"#".repeat(length - 35)}\npsql postgres://app:Hunter2hunter2@db/shop`;
    session.tool("Bash", { command: `${text};` }, { failed: true, output: text }).call("Bash", { command: text });
  }
  home.capture();
  const outputs = [["lookup", "-t", "psql postgres"], ["rescue"], ["show", session.id, "--full"]].map((args) =>
    home.run(...args, "--json"),
  );
  for (const output of outputs) expect(output).toMatch(/^(?!.*Hunter2).*\[masked\]/s);
});
