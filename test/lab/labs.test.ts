// End to end with the real CLIs against a mock model. The labs are not part of the project: these tests run where
// they lie beside the checkout and LABS=1 is set.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { parseLines, ROOT, SHARED } from "../support/files.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";

const CACHE = process.env.LAB_CACHE ?? path.join(os.tmpdir(), "session-recorder-labs");
const RECORDER = "node /mnt/product/dist/session-recorder.cjs";

const CLAUDE_WIPED = ["big.txt", "docs/a.md", "dos.txt", "marked.cs", "notes.txt", "src/price.js", "src/tax.js"];
const CODEX_WIPED = ["bare.txt", "dos.txt", "new.txt", "notes/a.md", "src/price.js"];

/** Plays a script, and returns a reader for the files that it left. */
async function play(lab, script, options) {
  const out = new Home().path("out");
  const args = [path.join(__dirname, script), "--out", out, ...options];
  await promisify(execFile)(path.join(SHARED, lab, "lab/run.sh"), args, { env: { ...process.env, LAB_CACHE: CACHE } });
  return (name) => fs.readFileSync(path.join(out, name), "utf8");
}

const claude = (script, setup) => play("claude-code", script, ["--cache", CACHE, "--mount", ROOT, "--setup", setup]);
const other = (lab, script) =>
  play(lab, script, [
    "--src",
    ROOT,
    "--setup",
    `node /mnt/src/dist/session-recorder.cjs install --harness ${lab} --mcp`,
  ]);
const lastRequest = (read) =>
  JSON.stringify(parseLines(read("requests.jsonl")).findLast((request) => request.kind !== "side"));

describe.runIf(process.env.LABS && fs.existsSync(SHARED))("with the real CLIs", { timeout: 600_000 }, () => {
  test("Claude Code: each turn is recorded, a kill is noticed, and only /rescue gives the model the record", async () => {
    const read = await claude(
      "claude-killed.json",
      "cd /mnt/product && TSX_DISABLE_CACHE=1 node --import tsx install.ts",
    );
    expect(read("after-1.txt")).toBe("What does the cart do?|It sums prices.|complete\n");
    expect(read("after-2.txt")).toContain("Raise the rate|The rate is raised.|complete\n");
    expect(read("after-kill.txt")).toContain("Migrate the pelican database|Running the migration.|open\n");
    expect(parseLines(read("sessions.json"))).toMatchObject([{ state: "died", turns: 3 }]);
    expect(read("screens.log")).toMatch(/Session Recorder: the previous session here \(3 turns\) died/);
    const requests = parseLines(read("requests.jsonl")).map((request) => JSON.stringify(request.body));
    const afterTheKill = requests.filter(
      (body) => body.includes("A fresh start") && !body.includes("recorded-session"),
    );
    expect(afterTheKill.length).toBeGreaterThan(0);
    expect(afterTheKill.filter((body) => /pelican|Session Recorder/.test(body))).toEqual([]);
    expect(lastRequest(read)).toMatch(/<recorded-session>.*pelican.*Cut off/);
  });

  test("Claude Code: a deleted session is restored and resumed, an MCP tool answers, and a session that is off stays off", async () => {
    const read = await claude("claude-restored.json", `${RECORDER} install --mcp`);
    const bodies = parseLines(read("requests.jsonl")).map((request) => JSON.stringify(request.body));
    expect(bodies.find((body) => body.includes("Which word was it?"))).toContain("Remember the word pineapple");
    expect(
      bodies.filter((body) => /Look it up.*tool_result.*recorded-session.*Pineapple/.test(body)).length,
    ).toBeGreaterThan(0);
    expect(parseLines(read("turns.json")).map((turn) => turn.request)).toEqual([
      "Remember the word pineapple",
      "Which word was it?",
      "Look it up",
    ]);
  });

  test.each([
    ["without", ""],
    ["with", "touch /home/dev/sandbox;"],
  ])("Claude Code: %s its sandbox, each rescue takes the right session", async (_, prepare) => {
    const read = await claude("claude-rescues.mjs", `${prepare} ${RECORDER} install`);
    for (const name of ["alpha", "beta"]) expect(read(`${name}.md`)).toContain(`# Hand-off: Build the ${name} walrus`);
    const newest = parseLines(read("requests.jsonl")).map(
      ({ body }) => JSON.stringify(body.messages?.findLast((it) => it.role === "user")) ?? "",
    );
    const given = newest.flatMap(
      (text) => /# Hand-off: [\w ]+|already in this conversation|before its context was compacted/.exec(text) ?? [],
    );
    expect([...new Set(given)]).toEqual([
      "# Hand-off: Migrate the pelican",
      "# Hand-off: Add coupons",
      "# Hand-off: Build the alpha walrus",
      "already in this conversation",
      "before its context was compacted",
    ]);
    expect(read("screens.log")).toContain("stopped on an API error");
    expect(() => read("ran")).toThrow();
  });

  test("Claude Code: a goal that is killed in a tool call is recorded, announced and rescued", async () => {
    const read = await claude("claude-goal.json", `${RECORDER} install`);
    expect(parseLines(read("turns.json"))).toMatchObject([
      { request: "/goal port the walrus importer", files: ["/home/dev/shop/import.js"], status: "open" },
    ]);
    expect(read("screens.log")).toMatch(/Session Recorder: .*died/);
    expect(lastRequest(read)).toMatch(/<recorded-session>.*walrus.*Cut off.*tail -f/);
  });

  test("Codex: a goal, an answer and imported sessions are recorded", async () => {
    const turns = parseLines((await other("codex", "codex-typed.mjs"))("turns.json"));
    const isOwn = ({ model }) => model !== null;
    expect(turns.filter(isOwn)).toMatchObject([
      { request: "/goal port the importer", files: ["/home/dev/shop/import.js"], status: "interrupted" },
      { request: "Pick a store", followups: ["keep it in one file"] },
    ]);
    const texts = (list) => list.map(({ request, response }) => `${request} → ${response}`).sort();
    const originals = ["tools", "multi-turn"].flatMap((name) => scenario("claude", name).expected);
    expect(texts(turns.filter((turn) => !isOwn(turn)))).toEqual(texts(originals));
  });

  test.each([
    ["Claude Code", () => claude("claude-wiped.mjs", `${RECORDER} install`), CLAUDE_WIPED, "My own notes\r\n"],
    ["Codex", () => other("codex", "codex-wiped.mjs"), CODEX_WIPED, "Mine\r\n"],
  ])("%s: files that git wiped come back byte for byte", async (_, session, names, notes) => {
    const read = await session();
    const putBack = parseLines(read("files.json"));
    expect(putBack.map((it) => path.relative("/home/dev/shop", it.path)).sort()).toEqual(names);
    expect(putBack.filter((it) => it.certainty === "partial")).toEqual([]);
    for (const name of names) expect(read(`after/${name}`), name).toBe(read(`before/${name}`));
    expect(read("earlier/notes.txt")).toBe(notes);
  });

  test("Gemini CLI: a typed answer is recorded", async () => {
    expect(parseLines((await other("gemini", "gemini-typed.mjs"))("turns.json"))).toMatchObject([
      { request: "Pick a store", followups: ["keep it in one file"], response: "Noted." },
    ]);
  });

  test.each(["codex", "gemini"])(
    "%s: turns arrive through the hooks, and a deleted session is restored and resumed",
    async (lab) => {
      const read = await other(lab, "others.mjs");
      expect(read("after-1.txt")).toBe("Remember the word pineapple|Noted.|complete\n");
      expect(read("doctor.txt")).toContain("Recording works.");
      expect(read("mcp.txt")).toContain("session-recorder");
      expect(read("last-request.json")).toMatch(/pineapple.*Which word was it/);
      expect(parseLines(read("sessions.json"))).toMatchObject([
        { harness: lab, turns: 2, on_disk: true, state: "died" },
      ]);
      expect(read("notice.txt")).toContain("died");
      expect(read("fresh-request.json")).not.toMatch(/pineapple|Session Recorder/);
    },
  );
});
