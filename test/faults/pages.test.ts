// Damages one page after another of a store that holds the only copies, and looks for a loss that nothing reports.
import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Recordings } from "../../lib/read/recordings.js";
import { restore } from "../../lib/retention/restore.js";
import { fix } from "../../lib/setup/doctor/fix.js";
import { checkStore } from "../../lib/setup/doctor/store-checks.js";
import { PAGE_BYTES } from "../../lib/store/pages.js";
import { latestTurns } from "../../lib/store/queries.js";
import { noise } from "../store/damaging.js";
import { seeded, snapshot, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { withWriter } from "../support/in-process.js";
import { daysAgo, Transcript } from "../support/transcript.js";
import { IS_FULL, SEED } from "./world.js";

const RANDOM_ROUNDS = IS_FULL ? 1000 : 40;
const random = seeded(SEED);
const home = new Home({ keep: true });
/** The store before any damage, and what it gave back. */
const sound = {};

function writeSession(index) {
  const session = new Transcript(home, { at: daysAgo(90 - index) });
  const isLarge = index === 3;
  for (let n = 0; n < (isLarge ? 12 : 2); n++) {
    const output = `${noise(isLarge ? 12_000 : 600, index * 100 + n)}${isLarge ? " padding".repeat(25_000) : ""}`;
    session.user(`request ${index}.${n}`).tool("Bash", { command: `make ${index}.${n}` }, { output });
    session.say(`reply ${index}.${n} ${index === 5 ? noise(30_000, n) : ""}`);
    if (index < 3) home.fire(session.payload("Stop"));
  }
  if (index % 4 === 0) {
    session.user(`delegate ${index}`).tool("Agent", { prompt: "job" }, { details: { agentId: `a${index}` } });
    const agent = session.agent(`a${index}`).user("job");
    agent.tool("Bash", { command: `helper ${index}` }, { output: noise(20_000, index) }).say("Helped.");
    session.at = agent.at;
    session.say("Delegated.");
    write(path.join(session.sideFolder, "tool-results/out.txt"), noise(9000, index));
  }
  if (index < 3) home.fire(session.payload("SessionEnd"));
  return session;
}

/** The store's turns, the files that it gives back, and the sessions whose restore reports a problem. */
function readBack() {
  return withWriter(async ({ db }) => {
    const out = path.join(home.top, "out");
    fs.rmSync(out, { recursive: true, force: true });
    const results = await restore(new Recordings(db), {}, out);
    const refused = results.filter((it) => it.problems.length > 0).map((it) => it.row.session_id);
    return { turns: latestTurns(db, {}, 1e6), files: snapshot(out), refused };
  });
}

beforeAll(async () => {
  home.install();
  const sessions = Array.from({ length: 24 }, (_, index) => writeSession(index));
  const prompt = {
    display: "only a prompt",
    timestamp: daysAgo(100),
    project: home.dir,
    sessionId: crypto.randomUUID(),
  };
  home.write(".claude/history.jsonl", `${JSON.stringify(prompt)}\n`);
  home.install().run("forget", sessions[7].id, "--yes");
  home.capture().run("uninstall");
  fs.rmSync(home.path(".claude"), { recursive: true });
  vi.stubEnv("HOME", home.dir);
  const pages = home.query("SELECT pageno, name, pagetype, path FROM dbstat");
  Object.assign(sound, await readBack(), { pages, folder: snapshot(home.store), bytes: fs.readFileSync(home.db) });
});

afterAll(() => {
  vi.unstubAllEnvs();
  home.remove();
});

/** Returns the state after `doctor --fix`, having checked that all that it lacks was named. */
async function afterDamage(label, damage) {
  fs.rmSync(home.store, { recursive: true });
  for (const [name, text] of Object.entries(sound.folder))
    write(path.join(home.store, name), Buffer.from(text, "latin1"));
  const bytes = Buffer.from(sound.bytes);
  damage(bytes);
  fs.writeFileSync(home.db, bytes);
  const { lost, done, namelessFiles } = await fix(await withWriter(checkStore));
  const state = await readBack();
  const problems = (await withWriter(checkStore)).filter((finding) => finding.level === "problem");
  expect(problems, `${label}: ${done}`).toEqual([]);
  for (const [name, text] of Object.entries(sound.files)) {
    if (name in state.files) expect(state.files[name] === text, `${label}: ${name} differs`).toBe(true);
    else
      expect(
        namelessFiles > 0 || lost.some((id) => name.includes(id)),
        `${label}: ${name} is gone without a word`,
      ).toBe(true);
  }
  expect(lost, label).toEqual(expect.arrayContaining(state.refused));
  return { ...state, lost, namelessFiles };
}

async function expectOnePageToCostOnlyItself(page, from, to, fill) {
  const owner = sound.pages.find(({ pageno }) => pageno === page);
  const label = `page ${page} (${owner?.name} ${owner?.pagetype}), bytes ${from} to ${to} set to ${fill}`;
  const start = (page - 1) * PAGE_BYTES;
  const { turns, lost, namelessFiles } = await afterDamage(label, (bytes) =>
    bytes.fill(fill, start + from, start + to),
  );
  expect([turns, namelessFiles], label).toEqual([sound.turns, 0]);
  if (owner?.name !== "chunks" || owner.pagetype === "internal") expect(lost, label).toEqual([]);
  else if (owner.pagetype === "overflow") expect(lost.length, label).toBeLessThanOrEqual(1);
  return lost;
}

test("the header, the pointer map, and the root of any table or index cost no turn and no byte", async () => {
  expect(sound.turns.filter((turn) => turn.prompt_only)).toHaveLength(1);
  const roots = sound.pages.filter((page) => page.path === "/").map((page) => page.pageno);
  expect(roots.length).toBeGreaterThan(20);
  for (const page of [2, ...roots]) expect(await expectOnePageToCostOnlyItself(page, 0, PAGE_BYTES, 0)).toEqual([]);
});

test("half of a root page costs no turn", async () => {
  for (const { pageno } of sound.pages.filter((page) => page.path === "/"))
    await expectOnePageToCostOnlyItself(pageno, PAGE_BYTES / 2, PAGE_BYTES, 0);
});

test("a random page costs no turn, and only the bytes that it held", { timeout: 3_600_000 }, async () => {
  const half = PAGE_BYTES / 2;
  const ways = [
    [0, PAGE_BYTES, 0],
    [0, half, 0],
    [half, PAGE_BYTES, 0],
    [0, PAGE_BYTES, 0xff],
  ];
  let losses = 0;
  for (let round = 0; round < RANDOM_ROUNDS; round++) {
    const page = 1 + Math.floor((random() * sound.bytes.length) / PAGE_BYTES);
    losses += (await expectOnePageToCostOnlyItself(page, ...ways[round % ways.length])).length;
  }
  expect(losses).toBeGreaterThan(0);
});

test("many damaged pages at once give no wrong turn, and no loss that is not named", {
  timeout: 3_600_000,
}, async () => {
  for (let round = 0; round < RANDOM_ROUNDS / 4; round++) {
    const pages = Array.from({ length: 8 }, () => Math.floor((random() * sound.bytes.length) / PAGE_BYTES));
    const label = `pages ${pages.map((page) => page + 1)}`;
    const { turns, lost } = await afterDamage(label, (bytes) => {
      for (const page of pages) bytes.fill(0, page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
    });
    for (const before of sound.turns.filter((turn) => !turn.prompt_only)) {
      const after = turns.find((turn) => turn.fingerprint === before.fingerprint);
      if (!lost.includes(before.session_id)) expect(after, label).toEqual(before);
      else expect(["", before.response], label).toContain(after?.response ?? "");
    }
  }
});
