// Feeds mutated fixtures through capture and everything that reads a turn. FUZZ_SECONDS=600 is the long form.
import path from "node:path";
import { expect, test } from "vitest";
import { Recordings } from "../../lib/read/recordings.js";
import { briefOf } from "../../lib/rescue/brief.js";
import { handoffOf } from "../../lib/rescue/gather.js";
import { archivedSource } from "../../lib/store/archive.js";
import { fileAt } from "../../lib/store/files.js";
import { latestTurns, sessionsIn } from "../../lib/store/queries.js";
import { seeded, write } from "../support/files.js";
import { backfillInProcess, inScratchHome } from "../support/in-process.js";
import { SCENARIOS } from "../support/scenarios.js";
import { SEED } from "./world.js";

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SHORT_RUNS = 150;
const ODD_VALUES = [
  null,
  true,
  0,
  -1,
  1e308,
  "",
  "\ud800",
  "\0",
  "__proto__",
  "constructor",
  "../..",
  "agent:x",
  "9999-99-99T00:00:00.000Z",
  [],
  [null],
  [[]],
  {},
  { type: {} },
];
ODD_VALUES.push(
  ...["<system-reminder>", "</ide_x>", "{", '{"', " ", "\n", "a", "aB", "```", "password=", "*** Add File: "].map(
    (text) => text.repeat(20_000),
  ),
);

function mutator(random) {
  const below = (count) => Math.floor(random() * count);
  const pick = (list) => list[below(list.length)];
  const slots = (value) =>
    value && typeof value === "object" ? Object.keys(value).flatMap((key) => [[value, key], ...slots(value[key])]) : [];
  const changeAValue = (line) => {
    try {
      const record = JSON.parse(line);
      const [[holder, key], [other, otherKey]] = [pick(slots(record)), pick(slots(record))];
      holder[key] = pick([undefined, pick(ODD_VALUES), pick(ODD_VALUES), structuredClone(other[otherKey])]);
      return JSON.stringify(record);
    } catch {
      return line;
    }
  };
  const onLines = (change) => (bytes) => {
    const lines = bytes.toString().split("\n");
    change(lines, below(lines.length));
    return Buffer.from(lines.join("\n"));
  };
  const mutations = [
    ...Array(6).fill(onLines((lines, at) => lines.splice(at, 1, changeAValue(lines[at])))),
    onLines((lines, at) => lines.splice(at, 1)),
    onLines((lines, at) => lines.splice(at, 0, pick(lines))),
    onLines((lines, at) => lines.splice(at, 2, lines[at].slice(0, below(lines[at].length + 1)) + pick(lines))),
    onLines((lines, at) => lines.splice(at, 0, String(pick(ODD_VALUES)))),
    (bytes) => bytes.subarray(0, below(bytes.length)),
    (bytes, at = below(bytes.length)) =>
      Buffer.from(bytes).fill(below(256), at, Math.min(bytes.length, at + pick([1, 1, 50]))),
  ];
  return {
    pick,
    mutate: (bytes) => Array.from({ length: 1 + below(12) }).reduce((result) => pick(mutations)(result), bytes),
  };
}

test("mutated transcripts never crash or hang the recorder, and the archive gives back its input", {
  timeout: (SECONDS + 120) * 1000,
}, async () => {
  let runs = 0;
  for (const end = Date.now() + SECONDS * 1000; runs < SHORT_RUNS || Date.now() < end; runs++) {
    const { pick, mutate } = mutator(seeded(SEED * 1e6 + runs));
    const scenario = pick(SCENARIOS);
    const files = [...scenario.files].map(([name, bytes]) => [
      name,
      scenario.transcripts.includes(name) ? mutate(bytes) : bytes,
    ]);
    const started = Date.now();
    await inScratchHome((dir) => {
      for (const [name, bytes] of files) write(path.join(dir, name), bytes);
      return backfillInProcess(async (db) => {
        for (const [name, bytes] of files.filter(([it]) => scenario.transcripts.includes(it))) {
          const file = fileAt(db, path.join(dir, name));
          expect(archivedSource(db, file).read(0, file.size).equals(bytes)).toBe(true);
        }
        for (const turn of latestTurns(db, {}, 100)) await new Recordings(db).timeline(turn.fingerprint);
        for (const row of sessionsIn(db, {})) briefOf(await handoffOf(new Recordings(db), row));
      });
    }).catch((error) => {
      throw new Error(`run ${runs} of seed ${SEED}`, { cause: error });
    });
    if (SECONDS > 0 && Date.now() - started > 1500) console.log(`run ${runs} took ${Date.now() - started} ms`);
  }
  if (SECONDS > 0) console.log(`${runs} runs`);
});
