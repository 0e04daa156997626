import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { write } from "../support/files.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";
import { git, repository } from "./git.js";

const WORD = "zqxwvkjplumbus";
const FALLBACK = { env: { SESSION_RECORDER_STORE: "json" } };
const found = (home, text = WORD) => home.json("grep", "-a", text).length;

/** A Zstandard frame of uncompressed blocks, each after its size and a flag for the last. */
function asZstandard(bytes, blockSize = 2 ** 16) {
  const blocks = Array.from({ length: Math.ceil(bytes.length / blockSize) }, (_, index) => {
    const block = bytes.subarray(index * blockSize, (index + 1) * blockSize);
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number((index + 1) * blockSize >= bytes.length), 0, 3);
    return [header, block];
  });
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), ...blocks.flat()]);
}

function excluding(...excludeProjects) {
  const home = new Home().install();
  home.configure({ excludeProjects });
  return home;
}

test.each([
  "~/clients/*",
  "~/clients/**",
  "$HOME/clients",
  ["$", "{HOME}/clients/ac?e/"].join(""),
  "~/Clients/{acme,other}",
  "**/acme",
  "clients/[a-c]*",
])("the exclusion %s keeps out the folder and nothing else", (pattern) => {
  const home = excluding(pattern);
  for (const folder of ["clients/acme/src", "clients-of-mine/shop"]) {
    home.write(`${folder}/a.txt`, "");
    home.fire(new Transcript(home, { cwd: home.path(folder) }).turn(folder).payload("Stop"));
  }
  expect(home.requests()).toEqual(["clients-of-mine/shop"]);
});

test("a second list of exclusions adds to the first", () => {
  const home = new Home().install();
  home.write(".pd/recorder/config.json", '\uFEFF{"excludeProjects": ["/a"], "excludeProjects": ["/b"],}');
  for (const cwd of ["/a", "/b", "/c"]) new Transcript(home, { cwd }).turn(cwd);
  expect(home.requests()).toEqual(["/c"]);
});

test.each(['{"exclude": ["~/client"]}', '{"excludeProjects": ["$WORK/client"]}', '{"excludeProjects": ['])(
  "the settings %s stop recording and say so, but not reading",
  (settings) => {
    const home = new Home().install();
    const session = new Transcript(home).turn("before");
    home.fire(session.payload("Stop"));
    home.write(".pd/recorder/config.json", settings);
    home.fire(session.turn("after").payload("Stop"));
    expect(home.fire(new Transcript(home).payload("SessionStart")).systemMessage).toContain("Nothing is recorded");
    expect([home.requests(), home.json("rescue").length]).toEqual([["before"], 1]);
    expect(home.attempt(["tail"]).stderr).toContain("config.json");
    expect([["capture"], ["clean"], ["doctor"]].map((args) => home.attempt(args).status)).toEqual([1, 1, 1]);
    home.configure({});
    expect(home.requests()).toEqual(["before", "after"]);
  },
);

test("a removed worktree stays out without the store's help, until the exclusion is lifted", () => {
  const home = excluding("~/client");
  const [main, cwd] = [repository(home, "client"), home.path("scratch")];
  git(home, main, "worktree", "add", "-q", "--detach", cwd);
  home.fire(new Transcript(home, { cwd }).turn("heard").payload("Stop"), FALLBACK);
  new Transcript(home, { cwd }).turn("unheard");
  git(home, main, "worktree", "remove", cwd);
  expect(home.capture().requests()).toEqual([]);
  home.configure({ excludeProjects: ["~/other"] });
  expect(home.requests().sort()).toEqual(["heard", "unheard"]);
});

test.each([
  ["its branch", "trees/one", ["-b", "ticket-7"], "ticket-7"],
  ["the branch that is named after it", "hotfix", [], "HEAD"],
  ["its name", "clients/acme-fix", ["--detach"], "HEAD"],
  ["its place among an agent's worktrees", ".codex/worktrees/1a2b/acme", ["--detach"], "HEAD"],
])("a worktree that was removed before anything saw it is known by %s", (_, folder, options, gitBranch) => {
  const home = excluding("~/clients/acm[e]");
  const [main, cwd] = [repository(home, "clients/acme"), home.path(folder)];
  git(home, main, "worktree", "add", "-q", ...options, cwd);
  new Transcript(home, { cwd, common: { gitBranch } }).turn(WORD);
  git(home, main, "worktree", "remove", cwd);
  new Transcript(home, { cwd: home.path("deleted") }).turn("unrelated");
  expect(home.requests()).toEqual(["unrelated"]);
});

test("an excluded part of a repository is excluded in its worktrees too", () => {
  const home = excluding("~/mono/acme");
  home.write("mono/acme/a.txt", "");
  git(home, repository(home, "mono"), "worktree", "add", "-q", home.path("copy"));
  for (const folder of ["copy/acme", "copy"]) new Transcript(home, { cwd: home.path(folder) }).turn(folder);
  expect(home.requests()).toEqual(["copy"]);
});

test.each(["every hook", "the last hook", "the fallback", "no hook"])(
  "a session that enters an excluded folder is recorded up to there, with %s",
  (route) => {
    const home = excluding("~/client");
    const session = new Transcript(home).turn("before");
    const stop = (reply) =>
      home.fire(session.payload("Stop", { last_assistant_message: reply }), route === "the fallback" ? FALLBACK : {});
    if (route === "every hook") stop("Done.");
    session.raw(
      `${JSON.stringify({ type: "queue-operation", operation: "enqueue", sessionId: session.id, content: WORD })}\n`,
    );
    session.cwd = home.path("client");
    session.user(WORD);
    const side = write(path.join(session.sideFolder, "tool-results/out.txt"), WORD);
    fs.utimesSync(side, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));
    if (route !== "no hook") stop(WORD);
    session.cwd = home.dir;
    session.turn(`back home with ${WORD}`);
    if (route !== "no hook") stop(WORD);
    expect([home.requests(), found(home.capture()), home.filesHolding(WORD.slice(3))]).toEqual([["before"], 0, []]);
    expect(home.fire(session.payload("SessionStart", { source: "resume" })).systemMessage).toContain("excluded folder");
  },
);

test("a turn that only passes through an excluded folder keeps its reply out", () => {
  const home = excluding("/client");
  const session = new Transcript(home).user("look").tool("Bash", { command: "ls" });
  session.user(WORD, { cwd: "/client" });
  home.fire(session.payload("Stop", { last_assistant_message: WORD }));
  expect([home.stored(), home.filesHolding(WORD.slice(3))]).toEqual([["look"], []]);
});

test("a long first record from an excluded folder is not archived in part", () => {
  const home = excluding("/client");
  new Transcript(home).turn("before").user(`${WORD} ${"x".repeat(3e6)}`, { cwd: "/client" });
  expect([home.requests(), home.query("SELECT size < 5000 AS short FROM files")]).toEqual([["before"], [{ short: 1 }]]);
});

test("the prompt history does not bring in what a session said after it entered an excluded folder", () => {
  const home = excluding("/client");
  const session = new Transcript(home).add({ type: "system" }).user(WORD, { cwd: "/client" });
  home.capture();
  session.delete();
  const entry = (project, sessionId, display = WORD) =>
    JSON.stringify({ display, project, sessionId, timestamp: session.at });
  const entries = [
    entry(home.dir, session.id),
    entry(home.dir),
    entry(home.dir, "gone", "before"),
    entry("/client", "gone"),
    entry(home.dir, "gone"),
  ];
  home.write(".claude/history.jsonl", entries.join("\n"));
  expect(home.capture().requests()).toEqual(["before"]);
});

test("a Codex session that is resumed in an excluded folder keeps its earlier turns", () => {
  const home = excluding("/client");
  const { files, transcripts, expected } = scenario("codex", "api-error");
  const lines = files.get(transcripts[0]).toString().split("\n");
  const last = lines.findLastIndex((line) => line.includes('"type":"turn_context"'));
  lines[last] = lines[last].replaceAll("/home/dev/shop", "/client");
  home.write(transcripts[0], lines.join("\n"));
  expect(home.capture().turns()).toMatchObject(
    expected.slice(0, -1).map(({ request, status }) => ({ request, status })),
  );
  expect(home.json("grep", "-aF", expected.at(-1).request)).toEqual([]);
});

test.each(["session_meta", "turn_context"])(
  "no byte of a compressed rollout is archived if a %s names an excluded folder",
  (type) => {
    const home = excluding("/client");
    const { files, transcripts } = scenario("codex", "api-error");
    const record = (kind, payload) =>
      `${JSON.stringify({ timestamp: new Date().toISOString(), type: kind, payload })}\n`;
    const excluded = record(type, { id: randomUUID(), cwd: "/client" });
    const rest = files.get(transcripts[0]) + record("world_state", { filler: "x".repeat(2e6) });
    home.write(
      `${transcripts[0]}.zst`,
      asZstandard(Buffer.from(type === "session_meta" ? excluded + rest : rest + excluded)),
    );
    expect(home.capture().query("SELECT size FROM files")).toEqual([]);
    home.configure({});
    expect(home.capture().turns()).not.toEqual([]);
  },
);

test("files that name no folder are archived only where their place shows that they are not excluded", () => {
  const home = excluding("~/client");
  new Transcript(home, { cwd: home.path("shop") }).turn("public");
  for (const folder of ["client", "client/gone/deep", "shop"]) {
    const [summary, orphan] = [0, 1].map(() => new Transcript(home, { cwd: home.path(folder) }));
    const text = folder === "shop" ? "harmless" : WORD;
    summary.raw(`${JSON.stringify({ type: "summary", summary: text, leafUuid: randomUUID() })}\n`);
    write(path.join(orphan.sideFolder, "tool-results/out.txt"), text);
  }
  expect([found(home), found(home.capture()), found(home, "harmless")]).toEqual([0, 0, 2]);
  home.configure({});
  expect(found(home.capture())).toBe(4);
});

test("an old Gemini chat is matched by the hash of its folder", () => {
  const home = excluding("~/client");
  home.write("client/a.txt", "");
  for (const folder of ["client", "shop", "unknown"]) {
    const projectHash = createHash("sha256").update(home.path(folder)).digest("hex");
    const [sessionId, timestamp] = [randomUUID(), new Date().toISOString()];
    const messages = [{ id: randomUUID(), timestamp, type: "user", content: folder }];
    const name = `.gemini/tmp/${projectHash}/chats/session-2026-01-02T08-44-${sessionId.slice(0, 8)}.json`;
    home.write(name, JSON.stringify({ sessionId, projectHash, startTime: timestamp, messages }));
  }
  new Transcript(home, { cwd: home.path("shop") }).turn("known folder");
  expect(home.attempt(["capture", "-a"]).stderr).toContain("1 file of unknown folder");
  expect(home.requests().sort()).toEqual(["known folder", "shop"]);
  home.configure({});
  expect(home.capture().requests().sort()).toEqual(["client", "known folder", "shop", "unknown"]);
});

test("an import leaves out what a session did in an excluded folder, and its side files", () => {
  const from = new Home();
  const session = new Transcript(from).turn("before").user(WORD, { cwd: "/client" });
  fs.utimesSync(write(path.join(session.sideFolder, "tool-results/out.txt"), WORD), 1000, 1000);
  new Transcript(from).turn("other");
  from.capture().run("backup", "copy.db");
  const home = excluding("/client");
  home.run("import", from.path("copy.db"));
  expect([home.requests(), found(home)]).toEqual([["other"], 0]);
});
