import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { git, repository } from "../capture/git.js";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

/** The index shares prefixes between words, so the scan looks for the end of this one. */
const WORD = "zqxwvkjplumbus";
const traces = (home) => home.filesHolding(WORD.slice(3));

test("a forgotten session is in no byte of the store's folder, and nothing brings it back", () => {
  const home = new Home().install();
  const kept = new Transcript(home).turn("kept");
  const session = new Transcript(home).add({ type: "ai-title", aiTitle: WORD });
  for (let turn = 0; turn < 4; turn++) {
    home.fire(
      session
        .user(`${WORD} ${turn}`)
        .edit(`/p/${WORD}.ts`, "", "")
        .payload("Stop", { last_assistant_message: `${WORD} reply` }),
    );
  }
  home.fire(session.turn(WORD).payload("Stop"), { env: { SESSION_RECORDER_STORE: "json" } });
  const fork = session.fork(home).turn("in the fork");
  const backup = path.join(home.top, "backup.db");
  home.run("backup", backup);
  // An open connection keeps the WAL from being deleted.
  const reader = new Sqlite(home.db);
  reader.prepare("SELECT count(*) FROM turns").get();
  expect(traces(home)).not.toEqual([]);

  expect(home.attempt(["forget", session.id])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(new RegExp(`${fork.id}.*a fork of[\\s\\S]*${session.file}`)),
  });
  home.run("forget", session.id, "--yes");
  expect(traces(home)).toEqual([]);
  reader.close();

  home.fire(session.turn(WORD).payload("Stop", { last_assistant_message: WORD }));
  home.fire(fork.fork(home).payload("Stop"), { env: { SESSION_RECORDER_STORE: "json" } });
  home.capture().run("import", backup);
  home.run("rebuild");
  expect([home.turns().map((turn) => turn.session_id), home.json("grep", "-a", WORD), traces(home)]).toEqual([
    [kept.id],
    [],
    [],
  ]);
});

test("a reader in mid-transaction is reported, and the next command finishes the job", () => {
  const home = new Home();
  const session = new Transcript(home).turn(WORD);
  const reader = new Sqlite(home.capture().db);
  reader.exec("BEGIN; SELECT count(*) FROM turns");
  expect(home.attempt(["forget", session.id, "--yes"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("another program is reading"),
  });
  reader.exec("COMMIT");
  expect([home.turns(), traces(home)]).toEqual([[], []]);
  reader.close();
});

test("forgetting a fork leaves its original", () => {
  const home = new Home();
  const original = new Transcript(home).turn("shared");
  const fork = original.fork(home).turn(WORD);
  home.capture().run("forget", fork.id, "--yes");
  original.turn("later");
  expect(home.capture().requests()).toEqual(["shared", "later"]);
});

test("sessions are chosen by text in any project, by project, or by time", () => {
  const home = new Home();
  new Transcript(home, { cwd: "/a" }).user("leak").tool("Bash", { command: "env" }, { output: 'KEY="a\\b"' });
  new Transcript(home, { cwd: "/b" }).turn("client");
  new Transcript(home, { at: daysAgo(90) }).turn("ancient");
  Object.assign(new Transcript(home, { at: daysAgo(80) }).turn("straddles"), { at: daysAgo(1) }).turn("still going");
  expect(home.capture().attempt(["forget", "--yes"]).status).toBe(2);
  expect(home.attempt(["forget", "--matching", "", "--yes"]).status).toBe(2);
  for (const selector of [
    ["--matching", '"a\\b"'],
    ["--project", "/b"],
    ["--until", "30d"],
  ])
    home.run("forget", ...selector, "--yes");
  expect(home.requests()).toEqual(["straddles", "still going"]);
});

test("an excluded project leaves no text, whichever way it would come in", () => {
  const home = new Home();
  home.configure({ Exclude_Projects: "~/secret/" });
  const session = new Transcript(home, { cwd: home.path("secret/sub") }).user(WORD);
  session.agent("a1", "folder").user(WORD, { cwd: "/tmp" });
  home.write(
    ".claude/history.jsonl",
    JSON.stringify({ display: WORD, project: session.cwd, timestamp: 1e12, sessionId: "gone" }),
  );
  home.install().fire(session.payload("Stop", { cwd: "/tmp", last_assistant_message: WORD }));
  home.fire(session.payload("Stop"), { env: { SESSION_RECORDER_STORE: "json" } });
  home.run("capture", session.file);
  expect([home.query("SELECT id FROM files"), traces(home), home.fallbackFiles()]).toEqual([[], [], []]);
  fs.rmSync(path.join(home.store, "config.json"));
  expect(home.requests()).toEqual([WORD]);
});

test("a session started with SESSION_RECORDER_OFF=1 is never recorded: not by a catch-up, a resume or a fork", () => {
  const home = new Home().install();
  const session = new Transcript(home);
  home.fire(session.payload("SessionStart"), { env: { SESSION_RECORDER_OFF: "1" } });
  session.turn(WORD);
  home.fire(session.payload("SessionStart", { source: "resume" }));
  home.fire(session.turn(WORD).payload("Stop"));
  home.fire(session.fork(home).turn("in the fork").payload("Stop", { last_assistant_message: WORD }));
  expect([home.capture().turns(), home.query("SELECT id FROM files"), traces(home)]).toEqual([[], [], []]);
});

test("an excluded folder that is typed in another letter case or Unicode form is still excluded", () => {
  const home = new Home().install();
  home.write("Clientes/Ação/README.md", "");
  home.configure({ excludeProjects: ["~/clientes/ação".normalize("NFD"), "~/mistyped"] });
  home.fire(new Transcript(home, { cwd: home.path("Clientes/Ação") }).turn("private").payload("Stop"));
  home.fire(new Transcript(home).turn("public").payload("Stop"));
  expect(home.stored()).toEqual(["public"]);
  expect(home.attempt(["doctor"]).stdout.match(/excluded folder \S+/g)).toEqual([expect.stringContaining("mistyped")]);
});

test("--project takes what lies in or below the folder, with its worktrees, and names each project", () => {
  const home = new Home();
  repository(home, ".");
  git(home, repository(home, "work/api"), "worktree", "add", "-q", home.path("api-fix"));
  for (const folder of ["work", "work/api", "work/gone", "api-fix", "work-log", "notes"])
    new Transcript(home, { cwd: home.path(folder) }).turn(folder);
  const visitor = new Transcript(home).turn("visitor");
  Object.assign(visitor, { cwd: home.path("work") }).turn("visit");
  home.capture().run("forget", "--project", "~/typo", "--yes");
  expect(home.turns()).toHaveLength(8);
  expect(home.attempt(["forget", "--project", "~/work", "--yes"])).toMatchObject({
    stdout: expect.stringMatching(/PROJECT[\s\S]*~\/work\/api/),
    stderr: expect.stringContaining(`forget ${visitor.id.slice(0, 8)}`),
  });
  expect(home.requests().sort()).toEqual(["notes", "visit", "visitor", "work-log"]);
});

test("--project with a worktree or a part of a repository leaves the rest of it", () => {
  const home = new Home();
  git(home, repository(home, "mono"), "worktree", "add", "-q", home.path("fix"));
  for (const folder of ["mono", "mono/acme", "mono/other", "fix"])
    new Transcript(home, { cwd: home.path(folder) }).turn(folder);
  git(home.capture(), home.path("mono"), "worktree", "remove", home.path("fix"));
  for (const folder of ["mono/acme", "fix"]) home.run("forget", "--project", folder, "--yes");
  expect(home.requests().sort()).toEqual(["mono", "mono/other"]);
});

test("a session that goes on after forget is said not to be recorded: in the preview, at its start and by doctor", () => {
  const home = new Home().install();
  const session = new Transcript(home).turn(WORD);
  home.fire(session.payload("SessionStart"), home.harnessProcess());
  expect(home.run("forget", session.id, "--yes")).toMatch(
    new RegExp(`not recorded again.*Still running: ${session.id}`),
  );
  expect(home.run("doctor")).not.toContain(session.id);
  expect(home.fire(session.payload("SessionStart", { source: "resume" })).systemMessage).toMatch(
    /not recorded.*forgotten/,
  );
  session.turn("more work");
  expect(home.run("doctor")).toContain(`${session.id} has gone on`);
});
