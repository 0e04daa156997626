import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { filesIn, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

function recorded() {
  const home = new Home();
  const session = new Transcript(home).turn("one").turn("two");
  return { home: home.capture(), session, bytes: session.text() };
}

test("restore prints the command that resumes, and is safe to repeat", () => {
  const { home, session, bytes } = recorded();
  expect(home.run("restore", session.delete().id.slice(0, 8))).toContain(
    `cd ${home.dir} && claude --resume ${session.id}`,
  );
  expect(home.run("restore", session.id)).toContain("already there");
  expect([session.text(), fs.statSync(session.file).mode & 0o777]).toEqual([bytes, 0o600]);
});

test("a file with other bytes is never overwritten, and a longer one stays", () => {
  const { home, session, bytes } = recorded();
  fs.writeFileSync(session.file, "something else\n");
  expect(home.attempt(["restore", session.id])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("left alone"),
  });
  expect(session.text()).toBe("something else\n");
  fs.writeFileSync(session.file, `${bytes}more`);
  home.run("restore", session.id);
  expect(session.text()).toBe(`${bytes}more`);
});

test("when the newest generation lacks earlier turns, the fullest is restored, and that is said", () => {
  const { home, session, bytes } = recorded();
  fs.truncateSync(session.file, bytes.indexOf("\n") + 1);
  expect(home.capture().attempt(["restore", session.id]).stderr).toContain("lacks 1 earlier turn");
  expect(session.text()).toBe(bytes);
});

test("a session that now exists elsewhere is not doubled", () => {
  const { home, session, bytes } = recorded();
  write(home.path(".claude/projects/moved", path.basename(session.file)), bytes);
  expect(home.attempt(["restore", session.delete().id]).stderr).toContain("now lives in");
  expect(fs.existsSync(session.file)).toBe(false);
});

test.each(["projects/../../escaped.jsonl", "settings.json", "projects/link/escaped.jsonl"])(
  "a stored name of %j writes nothing",
  (name) => {
    const { home, session } = recorded();
    fs.mkdirSync(home.path("outside"));
    fs.symlinkSync(home.path("outside"), home.path(".claude/projects/link"));
    home.query("UPDATE files SET name = ?", name);
    expect(home.attempt(["restore", session.delete().id]).status).toBe(1);
    expect(filesIn(home.dir).filter((file) => !file.startsWith(".pd"))).toEqual([]);
  },
);

test("a backup merges into another machine's store once, and restores into that machine's folder", () => {
  const { home, session } = recorded();
  const other = new Home();
  const own = new Transcript(other, { at: session.at + 60_000 }).turn("theirs");
  const [early, late] = [path.join(home.top, "early.db"), path.join(home.top, "late.db")];
  home.run("backup", early);
  session.turn("three");
  home.capture().run("backup", late);
  other.capture();
  expect([early, late, late, early].map((file) => other.json("import", file)[0].turns)).toEqual([2, 1, 0, 0]);
  expect([other.requests(), other.query("SELECT id FROM files").length]).toEqual([
    ["one", "two", "three", "theirs"],
    2,
  ]);
  other.run("restore", session.id);
  expect([other.read(path.relative(home.dir, session.file)), fs.existsSync(own.file)]).toEqual([session.text(), true]);
  expect(fs.statSync(late).mode & 0o777).toBe(0o600);
});

test("backup replaces no file, and import names what is wrong with one", () => {
  const { home } = recorded();
  const notes = home.write("notes.txt", "not a database, but long enough to look at ".repeat(9));
  expect(home.attempt(["backup", notes])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("exists already"),
  });
  expect(home.attempt(["import", notes])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not a session-recorder backup"),
  });
  expect(home.requests()).toEqual(["one", "two"]);
});

test.each([
  ["both went on", (first) => first.turn("in the first"), false],
  ["only the second went on", () => {}, false],
  ["only the second went on, and the store was salvaged", () => {}, true],
])("a session in two config folders is restored to both, where %s", (_, goOn, isSalvaged) => {
  const home = new Home().install();
  const first = new Transcript(home).turn("shared");
  const file = write(first.file.replace(".claude", ".claude-work"), first.text());
  const second = new Transcript(home, { id: first.id, at: first.at + 9000, file }).turn("in the second");
  goOn(first);
  home.attempt(["install"], { env: { CLAUDE_CONFIG_DIR: home.path(".claude-work") } });
  const texts = [first.text(), second.text()];
  home.capture();
  for (const session of [first, second]) session.delete();
  if (isSalvaged) {
    fs.writeFileSync(home.db, fs.readFileSync(home.db).fill(0, 0, 100));
    home.run("doctor", "--fix");
  }
  home.run("restore", first.id);
  expect([first.text(), second.text()]).toEqual(texts);
  home.run("restore", first.delete().id);
  expect(first.text()).toBe(texts[0]);
});
