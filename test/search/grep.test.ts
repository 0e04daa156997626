import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Recordings } from "../../lib/read/recordings.js";
import { grep } from "../../lib/search/grep.js";
import { compilePattern } from "../../lib/search/pattern.js";
import { openReadOnly } from "../../lib/store/open.js";
import { flipBit, threeSessions } from "../store/damaging.js";
import { filesIn, parseLines, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { daysAgo, Transcript } from "../support/transcript.js";

test("grep finds texts and patterns in tool output, and names the turn, with the files gone", () => {
  const home = new Home();
  const session = new Transcript(home)
    .user("first")
    .tool("Bash", { command: "make" }, { output: `${"pad ".repeat(400_000)}\nError: "C:\\tmp" total(items) é 42` });
  session
    .turn("second")
    .add({ type: "api-request-blob", uuid: undefined, message: "Error: a copy" })
    .say("Done again.");
  home.capture();
  session.delete();
  const [first] = home.turns();
  for (const pattern of ['"C:\\tmp"', "total(items)", "é \\d+$", "^Error", "nothing|items", "tot?al"]) {
    expect(home.json("grep", pattern), pattern).toMatchObject([
      { fingerprint: first.fingerprint, session_id: session.id },
    ]);
  }
  expect([
    home.json("grep", "error: "),
    home.json("grep", "-F", "tot?al"),
    home.json("grep", "-i", "error: ").length,
  ]).toEqual([[], [], 1]);
});

test("a match in a side file belongs to the turn that saved it", () => {
  const home = scenario("claude", "large-tool-output").copyTo(new Home()).capture();
  expect(home.json("grep", "-a", "^37$")).toMatchObject([
    { fingerprint: home.turns()[0].fingerprint, path: expect.stringContaining("tool-results") },
  ]);
});

const SECRET = 'Zq7x&"é\\9/kW2m';
const asUnicode = (text) => text.replace(/./g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
const coloured = `\x1b[01;31m\x1b[K${SECRET.slice(0, 2)}\x1b[m\x1b[K${SECRET.slice(2, -2)}\x1b[0m${SECRET.slice(-2)}`;

test.each([
  ["escaped once more", JSON.stringify({ value: SECRET })],
  ["escaped four times more", [1, 2, 3, 4].reduce((text) => JSON.stringify({ text }), SECRET)],
  ["spelled with \\u throughout", `"${asUnicode(SECRET)}"`],
  ["split by colour codes", coloured],
  ["split by colour codes inside JSON", JSON.stringify([coloured])],
])("grep and forget find a text that is %s, in a tool's output and in a side file", (_, disguised) => {
  const home = new Home();
  const inline = new Transcript(home).user("inline").tool("Bash", { command: "cat" }, { output: disguised });
  const aside = new Transcript(home).turn("aside");
  write(path.join(aside.sideFolder, "tool-results/out.json"), disguised);
  new Transcript(home).turn(`unrelated ${SECRET.slice(0, -1)}`);
  const found = home.capture().json("grep", "-F", SECRET);
  expect(found.map((hit) => hit.session_id).sort()).toEqual([inline.id, aside.id].sort());
  home.run("forget", "--matching", SECRET, "--yes");
  expect(home.stored()).toEqual([expect.stringContaining("unrelated")]);
});

test("grep and forget look inside a compressed rollout, and name the turn", () => {
  const home = scenario("codex", "edits-shell").copyTo(new Home());
  const [name] = filesIn(home.path(".codex/sessions"));
  const file = home.path(".codex/sessions", name);
  const plain = new Home();
  write(plain.path(".codex/sessions", name), fs.readFileSync(file));
  const [{ request }] = plain.capture().turns();
  const hitsIn = (it) => it.json("grep", "-a", "-F", request).map((hit) => hit.fingerprint);
  // Blocks of five bytes, stored as they are, leave no text whole in the file.
  const blocks = fs.readFileSync(file, "latin1").match(/.{1,5}/gs);
  const framed = blocks.map(
    (it, n) => `${String.fromCharCode(it.length * 8 + Number(n === blocks.length - 1))}\0\0${it}`,
  );
  write(`${file}.zst`, Buffer.from(`\x28\xb5\x2f\xfd\0\0${framed.join("")}`, "latin1"));
  fs.rmSync(file);
  expect(hitsIn(plain)).not.toEqual([]);
  expect(hitsIn(home.capture())).toEqual(hitsIn(plain));
  home.run("forget", "--matching", request, "--yes");
  expect(home.stored()).toEqual([]);
});

test("each of many side files belongs to its own turn", () => {
  const home = new Home();
  const session = new Transcript(home);
  for (let n = 0; n < 30; n++) {
    const file = write(path.join(session.sideFolder, `tool-results/out-${n}.txt`), `ECONNRESET in run ${n}`);
    session.user(`run ${n}`).tool("Bash", { command: "test" }, { output: `Saved to ${file}` });
  }
  const requests = new Map(
    home
      .capture()
      .turns()
      .map((turn) => [turn.fingerprint, turn.request]),
  );
  const hits = home.json("grep", "ECONNRESET");
  expect(hits).toHaveLength(30);
  for (const hit of hits) expect(hit.snippet).toBe(`ECONNRESET in ${requests.get(hit.fingerprint)}`);
});

test("an expression that backtracks finishes beside megabytes of image, and still looks inside it", () => {
  const home = new Home();
  const data = `${"QUJD".repeat(400_000)}AKIA1234${"QUJD".repeat(400_000)}`;
  new Transcript(home).user([
    { type: "image", source: { data } },
    { type: "text", text: "why this timeout?" },
  ]);
  home.capture();
  const counts = [".*timeout", "(.*)timeout", "\\w+ ?timeout\\d", "\\S+\\.\\S+\\.tsx?", "[A-Z]*KIA\\d{4}"].map(
    (pattern) => home.json("grep", pattern).length,
  );
  expect(counts).toEqual([1, 1, 0, 0, 1]);
});

test("grep and forget go on past a damaged chunk, name it, and search its readable turns", () => {
  const { home, large, sessions } = threeSessions();
  flipBit(home, large);
  const { status, stdout, stderr } = home.attempt(["grep", "needle", "--json"]);
  expect([status, parseLines(stdout).length]).toEqual([0, 32]);
  expect(stderr).toMatch(new RegExp(`^${large.id}: .* is damaged.*\n$`));
  expect(home.attempt(["forget", "--matching", "needle 0.0", "--yes"]).stderr).toContain(`${large.id}: `);
  home.run("forget", "--matching", "needle 1.20", "--yes");
  expect(home.stored("session_id")).toEqual([sessions[2].id]);
});

test("a session that is forgotten while grep runs is no damage", async () => {
  const home = new Home();
  const oldest = new Transcript(home, { at: daysAgo(1) }).turn("needle");
  for (let n = 0; n < 30; n++) new Transcript(home).turn("needle");
  const db = openReadOnly(home.capture().db);
  const [found, told] = [[], []];
  for await (const hit of grep(new Recordings(db), compilePattern("needle", {}), {}, (message) => told.push(message))) {
    if (found.push(hit) === 1) home.run("forget", oldest.id, "--yes");
  }
  db.close();
  expect([found.length, told]).toEqual([30, []]);
});
