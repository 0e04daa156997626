import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { write } from "../support/files.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";

const skipped = (home) => home.query("SELECT sum(skipped) AS lines FROM files")[0].lines;

test("damaged lines are skipped and counted, and later turns are kept", () => {
  const home = new Home();
  const session = new Transcript(home).turn("one");
  session.raw(`${session.userLine("torn").slice(0, -9)}\n${"\0".repeat(300)}\n[1, 2]\n`).turn("two");
  expect(home.attempt(["capture"]).stderr).toContain("Could not parse 3 lines");
  expect([home.requests(), skipped(home)]).toEqual([["one", "two"], 3]);
});

test("whole records are recovered from spliced lines, wherever the tear is", () => {
  const home = new Home();
  const session = new Transcript(home);
  const torn = session.line({
    type: "progress",
    data: { message: { type: "user", uuid: "x", message: { content: 'a "nested" {"one"}' } } },
  });
  const cuts = Array.from({ length: torn.length - 2 }, (_, index) => index + 1);
  for (const cut of cuts) session.raw(`${torn.slice(0, cut)}${session.userLine(`after ${cut}`)}\n`);
  session.raw(`\0\0\0${session.userLine("after NULs")}\n${session.userLine("first")}${session.userLine("second")}\n`);
  expect(home.capture().requests()).toEqual([...cuts.map((cut) => `after ${cut}`), "after NULs", "first", "second"]);
  expect(skipped(home)).toBe(cuts.length + 1);
});

test("an unfinished last line is archived, waits, and is stored once", () => {
  const home = new Home();
  const session = new Transcript(home).turn("one");
  const line = Buffer.from(session.userLine("café"));
  const cut = line.indexOf("é") + 1;
  session.raw(line.subarray(0, cut));
  expect(home.capture().requests()).toEqual(["one"]);
  expect(home.query("SELECT size FROM files")).toEqual([{ size: fs.statSync(session.file).size }]);
  session.raw(line.subarray(cut));
  expect(home.capture().requests()).toEqual(["one", "café"]);
  session.raw("\n").say("Done.");
  expect([home.capture().requests(), skipped(home)]).toEqual([["one", "café"], 0]);
});

test("a line of megabytes is parsed, and one past the limit is archived and counted", () => {
  const home = new Home();
  const image = (megabytes) => ({ type: "image", source: { data: "A".repeat(megabytes * 2 ** 20) } });
  const session = new Transcript(home)
    .user([{ type: "text", text: "large" }, image(5)])
    .user([{ type: "text", text: "huge" }, image(65)])
    .turn("after");
  const bytes = fs.readFileSync(session.file);
  expect([home.capture().requests(), skipped(home)]).toEqual([["large", "after"], 1]);
  session.delete();
  home.run("restore", session.id);
  expect(fs.readFileSync(session.file).equals(bytes)).toBe(true);
});

test("lone surrogates, line separators and NULs are stored, found and exported", () => {
  const home = new Home();
  const session = new Transcript(home).turn("odd \udcb2 wombat\u2028next\0end", "\ud83d half");
  expect(home.capture().json("lookup", "-t", "wombat")).toMatchObject([
    { request: "odd \ufffd wombat\u2028next\0end" },
  ]);
  for (const format of ["md", "html"]) expect(home.run("export", session.id, "--format", format)).toContain("wombat");
});

test("a byte order mark, CRLF and blank lines change nothing", () => {
  const recorded = scenario("claude", "tools");
  const home = new Home();
  for (const [file, bytes] of recorded.files)
    home.write(file, `\uFEFF${bytes.toString().replaceAll("\n", "\r\n\r\n")}`);
  expect(home.capture().turns()).toEqual(recorded.copyTo(new Home()).capture().turns());
  expect(skipped(home)).toBe(0);
});

test("growth is added, and a run with no change adds nothing", () => {
  const home = new Home().install();
  const session = new Transcript(home).turn("one");
  home.fire(session.payload("SessionEnd"));
  session.turn("two");
  const rows = () =>
    ["sessions", "files", "chunks", "turns"].map((table) => home.query(`SELECT count(*) AS n FROM ${table}`)[0].n);
  expect(home.capture().requests()).toEqual(["one", "two"]);
  const before = rows();
  fs.utimesSync(session.file, new Date(), new Date());
  expect(home.run("capture", "--all-projects")).toBe("Nothing new to record.\n");
  home.run("capture", home.dir);
  expect(rows()).toEqual(before);
});

test.each(["original", "fork"])(
  "a copied turn counts once, under its first session, with the %s read first",
  (first) => {
    const home = new Home();
    const original = new Transcript(home).turn("shared");
    const fork = original.fork(home).turn("own");
    home.run("capture", { original, fork }[first].file);
    expect(home.capture().turns()).toMatchObject([
      { request: "shared", session_id: original.id },
      { request: "own", session_id: fork.id },
    ]);
  },
);

test("a transcript that moves is archived once, under its new path", () => {
  const home = new Home();
  const session = new Transcript(home).turn("one");
  home.capture();
  const moved = write(home.path(".claude/projects/elsewhere", path.basename(session.file)), session.text());
  session.delete().file = moved;
  session.turn("two");
  expect(home.capture().query("SELECT path FROM files")).toEqual([{ path: moved }]);
  expect(home.json("sessions")).toMatchObject([{ turns: 2, on_disk: true }]);
});

test("two files of one name keep their own turns and bytes", () => {
  const home = new Home();
  const a = new Transcript(home, { cwd: "/a" }).turn("in a");
  const b = new Transcript(home, { cwd: "/b", id: a.id, at: a.at }).turn("in b");
  home.capture();
  b.turn("more in b");
  const text = a.text();
  a.delete();
  expect(
    home
      .capture()
      .turns()
      .map((turn) => turn.project),
  ).toEqual(["/a", "/b", "/b"]);
  home.run("restore", a.id);
  expect(a.text()).toBe(text);
});

test.each([
  ["shrinks", (text) => text.slice(0, text.indexOf("\n") + 1)],
  ["is rewritten at the same size", (text) => text.replaceAll("alpha", "gamma")],
  ["is rewritten and grows", (text) => `${text.replaceAll("alpha", "gamma")}\n\n`],
])("a file that %s starts a new generation, and the old one stays", (_, change) => {
  const home = new Home();
  const session = new Transcript(home).turn("alpha").turn("beta");
  const [before, after] = [session.text(), change(session.text())];
  home.capture();
  fs.writeFileSync(session.file, after);
  expect(home.capture().turns()).toHaveLength(2);
  home.run("restore", session.id, "--to", "out");
  const restored = session.file.replace(".claude", "out");
  expect([home.read(`${restored}.generation-1`), home.read(restored)]).toEqual([before, after]);
});

test("a large file whose end changed under the cursor starts a new generation", () => {
  const home = new Home();
  const session = new Transcript(home)
    .user("one")
    .tool("Bash", { command: "ls" }, { output: "x".repeat(2e6) })
    .turn("alpha");
  home.capture();
  fs.writeFileSync(session.file, session.text().replace("alpha", "gamma"));
  session.turn("three");
  expect(home.capture().query("SELECT current FROM files")).toEqual([{ current: 0 }, { current: 1 }]);
});

test("capture takes the project's latest session, all its sessions, or what it is given", () => {
  const home = new Home();
  const [old, , other] = [
    new Transcript(home).turn("old"),
    new Transcript(home).turn("new"),
    new Transcript(home, { cwd: "/other" }).turn("other"),
  ];
  fs.utimesSync(old.file, 1000, 1000);
  home.run("capture");
  expect(home.requests()).toEqual(["new"]);
  home.run("capture", "--all-sessions");
  expect(home.requests().sort()).toEqual(["new", "old"]);
  home.run("capture", home.write("Downloads/saved copy.jsonl", other.text()));
  expect(home.json("tail", "--project", "/other")).toMatchObject([{ session_id: other.id }]);
  expect(home.attempt(["capture", "nope.jsonl"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("nope.jsonl does not exist"),
  });
  expect(home.attempt(["capture", home.write("notes.txt", "hi")])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not a transcript"),
  });
});
