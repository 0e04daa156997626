import fs from "node:fs";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";

const text = (words) => ({ type: "text", text: words });

test("a turn has every field of the contract", () => {
  const [turn] = scenario("claude", "tools").copyTo(new Home()).capture().turns();
  expect(turn).toEqual({
    fingerprint: expect.stringMatching(/^[0-9a-f]{24}$/),
    harness: "claude",
    session_id: "839c2f93-589f-432e-b782-f540b711d2d6",
    project: "/home/dev/shop",
    cwd: "/home/dev/shop",
    branch: "main",
    model: "claude-opus-5-6",
    started_at: expect.stringMatching(/^2027-01-02T08:48:\d\d\.\d{3}Z$/),
    ended_at: expect.stringMatching(/^2027-01-02T08:48:\d\d\.\d{3}Z$/),
    request: "Raise the tax rate to 23% and document it",
    followups: [],
    response: "The rate is now 23% and documented.",
    summary: "Raise the tax rate to 23% and document it → The rate is now 23% and documented.",
    tools: ["Read", "Edit", "Write", "Bash"],
    files: ["/home/dev/shop/src/tax.js", "/home/dev/shop/docs/tax notes.md"],
    files_read: ["/home/dev/shop/src/tax.js"],
    commits: [],
    pull_requests: [],
    commands: ["echo done > build.log && cat src/tax.js"],
    status: "complete",
    usage: { input: 7200, output: 240, cache_read: 0, cache_write: 0 },
    prompt_only: false,
  });
});

test("injected text opens no turn and is no title, and typed text beside it is kept", () => {
  const home = new Home();
  new Transcript(home)
    .user([text("<ide_opened_file>a.ts is open</ide_opened_file>")])
    .user("<system-reminder>Be brief.</system-reminder>")
    .user("Review my branch", { origin: { kind: "peer" }, turnOrigin: "human", promptSource: "queued" })
    .user([text("<ide_selection>line 3</ide_selection>"), text("Explain <details> here")])
    .add({ type: "queue-operation", operation: "enqueue", content: "from another agent" })
    .add({ type: "queue-operation", operation: "remove" })
    .add({
      type: "attachment",
      attachment: { type: "queued_command", prompt: "from another agent", origin: { kind: "peer" } },
    })
    .say("It folds.");
  expect(home.capture().turns()).toMatchObject([{ request: "Explain <details> here", followups: [] }]);
  expect(home.json("sessions")[0].title).toBe("Explain <details> here");
});

test.each([
  ["a queue removal", ["enqueue", "remove"]],
  ["an attachment", ["attachment"]],
  ["both", ["enqueue", "remove", "attachment"]],
  ["both, the attachment first", ["enqueue", "attachment", "remove"]],
])("a mid-turn message logged as %s is stored once, and can be found", (_, steps) => {
  const home = new Home();
  const session = new Transcript(home).user("Run the checks");
  const records = {
    enqueue: { type: "queue-operation", operation: "enqueue", content: "mind the zeppelin" },
    remove: { type: "queue-operation", operation: "remove" },
    attachment: {
      type: "attachment",
      attachment: { type: "queued_command", prompt: "mind the zeppelin", commandMode: "prompt" },
    },
  };
  for (const step of steps) session.add(records[step]);
  session.say("Done.");
  expect(home.capture().json("lookup", "-t", "zeppelin")).toMatchObject([{ followups: ["mind the zeppelin"] }]);
});

test("a reply split over records keeps every block, and counts its usage once, at the final value", () => {
  const home = new Home();
  const usage = (output_tokens) => ({
    id: "msg_1",
    usage: { input_tokens: 100, output_tokens, cache_read_input_tokens: 7 },
  });
  new Transcript(home)
    .user("Explain")
    .assistant([text("First, the aardvark.")], usage(1))
    .assistant([text("Then the rest.")], usage(30));
  expect(home.capture().json("lookup", "-t", "aardvark")).toMatchObject([
    { response: "Then the rest.", usage: { input: 100, output: 30, cache_read: 7, cache_write: 0 } },
  ]);
});

test.each(["inline", "flat", "folder"])("a subagent's work in the %s layout counts for its turn", (layout) => {
  const home = new Home().install();
  const session = new Transcript(home).turn("Hello").user("Delegate it").call("Task", { prompt: "Fix b" });
  const { callId } = session;
  const agent =
    layout === "inline" ? Object.assign(session, { common: { isSidechain: true } }) : session.agent("a1b2c3d", layout);
  agent.user("Fix b").edit("/p/b.ts", "x", "y").say("The quokka is mended.");
  session.common = {};
  session
    .user([{ type: "tool_result", tool_use_id: callId, content: "ok" }], { toolUseResult: { agentId: "a1b2c3d" } })
    .say("Delegated.");
  home.fire(session.payload("Stop"));
  expect(home.stored("files")).toEqual(["[]", '["/p/b.ts"]']);
  expect(home.json("lookup", "-t", "quokka")).toMatchObject([
    { request: "Delegate it", response: "Delegated.", tools: ["Task", "Edit"] },
  ]);
});

test("a subagent that a kill left without a link belongs to the turn that was running, and a warm-up to none", () => {
  const home = new Home();
  const session = new Transcript(home).user("Delegate it").call("Task", { prompt: "Fix b" });
  session.agent("warm", "flat").user("Warmup").tool("Glob", {});
  session.agent("acompact-1", "folder").user("Summarise").tool("Grep", {});
  session.agent("real", "flat").user("Fix b").edit("/p/b.ts", "x", "y");
  expect(home.capture().turns()).toMatchObject([{ tools: ["Task", "Edit"], files: ["/p/b.ts"], status: "open" }]);
});

test("a subagent that is continued in a later turn works for that turn", () => {
  const home = new Home();
  const session = new Transcript(home)
    .user("First")
    .tool("Agent", {}, { details: { agentId: "a1" } })
    .say("Done.");
  const agent = session.agent("a1", "folder").user("Do one").edit("/p/one.ts", "x", "y");
  session.at += 60_000;
  session.user("Second").tool("SendMessage", {});
  Object.assign(agent, { at: session.at }).user("Do two").edit("/p/two.ts", "x", "y");
  expect(
    home
      .capture()
      .turns()
      .map((turn) => turn.files),
  ).toEqual([["/p/one.ts"], ["/p/two.ts"]]);
});

test("in older versions, a slash command is a turn only if the model gets it", () => {
  const home = new Home();
  new Transcript(home)
    .user("<command-name>/doctor</command-name>")
    .user("<local-command-stdout>fine</local-command-stdout>")
    .user("<command-name>clear</command-name>")
    .user(
      "<command-message>init…</command-message>\n<command-name>/init</command-name>\n<command-args>now</command-args>",
    )
    .user([text("The expansion")], { isMeta: true })
    .tool("Bash", { command: "ls" })
    .assistant([text("Written.")], { stop_reason: null })
    .user("<bash-input>ls</bash-input>")
    .user("<bash-stdout>a</bash-stdout>");
  const turns = home.capture().turns();
  expect(turns).toMatchObject([
    { request: "/init now", status: "complete" },
    { request: "!ls", status: "complete" },
  ]);
  expect(home.json("show", turns[0].fingerprint, "--full")[0].steps).toMatchObject([
    { tool: "Bash", output: "ok" },
    { text: "Written." },
  ]);
});

test("projects that share a folder name stay apart", () => {
  const home = new Home();
  const projects = ["/a/my-app", "/a/my/app", "/a/my_app", "/a/购物", "/a/商店"];
  for (const cwd of projects) new Transcript(home, { cwd }).turn(`in ${cwd}`);
  home.capture();
  for (const cwd of projects) expect(home.json("tail", "--project", cwd)).toMatchObject([{ request: `in ${cwd}` }]);
});

test("a session's project is its repository, and a worktree's is the main checkout", () => {
  const home = new Home();
  fs.mkdirSync(home.path("repo/.git/worktrees/wt"), { recursive: true });
  home.write("wt/.git", `gitdir: ${home.path("repo/.git/worktrees/wt")}\n`);
  for (const cwd of ["repo/src/deleted", "wt", "repo/.claude/worktrees/gone", "plain"])
    new Transcript(home, { cwd: home.path(cwd) }).turn(cwd);
  const projects = Object.fromEntries(
    home
      .capture()
      .turns()
      .map((turn) => [turn.request, turn.project.slice(home.dir.length + 1)]),
  );
  expect(projects).toEqual({
    "repo/src/deleted": "repo",
    wt: "repo",
    "repo/.claude/worktrees/gone": "repo",
    plain: "plain",
  });
});
