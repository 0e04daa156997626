// History, and exclusions, follow a project that moves.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { parseLines } from "../support/files.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";
import { git, repository } from "./git.js";

const ask = (home, cwd, ...args) => parseLines(home.attempt([...args, "--json"], { cwd }).stdout);
const requests = (...args) => ask(...args).map((turn) => turn.request);

function work(home, cwd, request = "one", file = path.join(cwd, "src/a.js")) {
  const session = new Transcript(home, { cwd }).user(request).edit(file, "x", "y").say("Done.");
  home.fire(session.payload("Stop"));
  return session;
}

const MOVES = {
  renamed: (_home, from, to) => fs.renameSync(from, to),
  "moved to another disk"(_home, from, to) {
    fs.cpSync(from, to, { recursive: true });
    fs.rmSync(from, { recursive: true });
  },
  "cloned and deleted"(home, from, to) {
    git(home, home.dir, "clone", "-q", from, to);
    fs.rmSync(from, { recursive: true });
  },
};

describe.each(Object.entries(MOVES))("a repository that was %s", (_, move) => {
  test("has its history, with its paths as they are now", () => {
    const home = new Home().install();
    const [old, now] = [repository(home, "shop"), home.path("store")];
    const session = work(home, old);
    const killed = new Transcript(home, { cwd: old, at: Date.now() }).user("killed");
    move(home, old, now);
    const file = path.join(now, "src/a.js");
    const check = () => {
      expect(requests(home, now, "tail")).toEqual(["one", "killed"]);
      expect(ask(home, now, "blame", "src/a.js", "--diff")).toMatchObject([
        { project: now, cwd: now, files: [file], edits: [{ path: file }] },
      ]);
      for (const { id } of [session, killed])
        expect(home.json("rescue", id)[0].resume).toBe(`cd ${now} && claude --resume ${id}`);
    };
    check();
    home.run("rebuild");
    check();
  });

  test("stays excluded, and says so", () => {
    const home = new Home().install();
    const [old, now] = [repository(home, "client"), home.path("renamed")];
    home.configure({ excludeProjects: [old] });
    work(home, home.dir, "elsewhere");
    move(home, old, now);
    const { systemMessage } = home.fire(work(home, now, "secret").payload("SessionStart"));
    expect([home.requests(), systemMessage]).toEqual([["elsewhere"], expect.stringContaining(old)]);
    home.configure({});
    expect(home.capture().requests().sort()).toEqual(["elsewhere", "secret"]);
  });
});

test("another repository in the old folder keeps only its own history", () => {
  const home = new Home().install();
  const [old, now] = [repository(home, "shop"), home.path("store")];
  work(home, old);
  fs.renameSync(old, now);
  home.write("shop/other.txt", "unrelated");
  work(home, repository(home, "shop"), "two");
  expect([requests(home, now, "blame", "src/a.js"), requests(home, old, "blame", "src/a.js")]).toEqual([
    ["one"],
    ["two"],
  ]);
  home.run("rebuild");
  expect([requests(home, now, "tail"), requests(home, old, "tail")]).toEqual([["one"], ["two"]]);
});

test("two clones stay apart, and one that was out of reach gets its history back", () => {
  const home = new Home().install();
  const [first, second] = [repository(home, "shop"), home.path("copy")];
  git(home, home.dir, "clone", "-q", first, second);
  work(home, first);
  work(home, second, "two");
  const each = () => [first, second].map((folder) => requests(home, folder, "tail"));
  expect(each()).toEqual([["one"], ["two"]]);
  fs.renameSync(first, home.path("unmounted"));
  expect(requests(home, second, "tail").sort()).toEqual(["one", "two"]);
  fs.renameSync(home.path("unmounted"), first);
  expect(each()).toEqual([["one"], ["two"]]);
});

test("a clone on a new machine has the imported history, however often it is imported", () => {
  const [from, to] = [new Home().install(), new Home().install()];
  const [old, now] = [repository(from, "shop"), to.path("code")];
  work(from, old);
  from.run("backup", "copy.db");
  MOVES["cloned and deleted"](to, old, now);
  for (let round = 0; round < 2; round++) {
    to.run("import", from.path("copy.db"));
    expect(requests(to, now, "blame", "src/a.js")).toEqual(["one"]);
  }
});

test("work in a worktree that is gone, and from another project, follows too", () => {
  const home = new Home().install();
  const [old, now, tree] = [repository(home, "shop"), home.path("store"), home.path("fix")];
  git(home, old, "worktree", "add", "-q", tree);
  const session = work(home, tree);
  git(home, old, "worktree", "remove", tree);
  work(home, "/srv/other", "from outside", path.join(old, "src/a.js"));
  fs.renameSync(old, now);
  expect(requests(home, now, "blame", "src/a.js").sort()).toEqual(["from outside", "one"]);
  expect(home.json("rescue", session.id)[0].resume).toContain(`cd ${now} `);
});

describe("move", () => {
  test("takes along every project below a folder, also if a copy stays behind", () => {
    const home = new Home().install();
    const shop = repository(home, "code/shop");
    work(home, shop);
    work(home, path.dirname(home.write("code/notes/a.md", "")), "two");
    fs.cpSync(home.path("code"), home.path("dev"), { recursive: true });
    expect(home.run("move", "code", "dev")).toContain("2 turns");
    home.run("rebuild");
    expect([shop, home.path("dev/shop"), home.path("dev/notes")].map((cwd) => requests(home, cwd, "tail"))).toEqual([
      [],
      ["one"],
      ["two"],
    ]);
  });

  test("takes an exclusion along, through several moves", () => {
    const home = new Home().install();
    home.configure({ excludeProjects: ["~/notes/private"] });
    home.write("notes/private/a.md", "");
    for (const [from, to] of [
      ["notes", "journal"],
      ["journal", "diary"],
    ]) {
      fs.renameSync(home.path(from), home.path(to));
      home.run("move", from, to);
    }
    work(home, home.path("diary/private"), "secret");
    work(home, home.path("diary"), "open");
    expect(home.requests()).toEqual(["open"]);
  });

  test("lets Gemini CLI find the session in the new folder", () => {
    const chat = scenario("gemini", "edits-shell");
    const [home, id] = [chat.copyTo(new Home()).capture(), chat.expected[0].session_id];
    const now = path.dirname(home.write("store/a.js", ""));
    home.run("move", "/home/dev/shop", now);
    const resume = `cd ${now} && gemini --resume ${id}`;
    expect(home.json("rescue", id)[0].resume).toBe(`session-recorder restore ${id} && ${resume}`);
    expect(home.json("restore", id)).toMatchObject([
      { written: [expect.stringContaining("/tmp/store/chats/")], resume },
    ]);
  });

  test.each([
    [["gone", "missing"], 1, "is not a folder"],
    [["gone", "."], 1, "No project is recorded"],
    [[".", "."], 2, "the same"],
  ])("%j is refused", (args, status, message) => {
    expect(new Home().attempt(["move", ...args])).toMatchObject({ status, stderr: expect.stringContaining(message) });
  });
});

test("forget leaves no trace of a project's folder or files", () => {
  const home = new Home().install();
  const session = work(home, repository(home, "quokka"), "one", home.path("quokka/wombat.js"));
  home.run("forget", session.delete().id, "--yes");
  expect([home.filesHolding("wombat"), home.query("SELECT * FROM projects")]).toEqual([[], []]);
});
