import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { archivedSource } from "../../lib/store/archive.js";
import { allFiles } from "../../lib/store/files.js";
import { latestTurns } from "../../lib/store/queries.js";
import { write } from "../support/files.js";
import { backfillInProcess, fireInProcess, inScratchHome } from "../support/in-process.js";
import { SCENARIOS } from "../support/scenarios.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 6);

function contents(db) {
  const files = allFiles(db).filter((file) => file.current);
  return {
    turns: latestTurns(db, {}, 1000),
    index: db.all("SELECT fingerprint, text_crc FROM turns ORDER BY 1"),
    bytes: Object.fromEntries(
      files.map((file) => [file.name, archivedSource(db, file).read(0, file.size).toString("latin1")]),
    ),
  };
}

/** Grows some file by a share of what is left of it, then fires some hook of the scenario, perhaps into the fallback. */
const steps = fc.array(
  fc.record({
    file: fc.nat(),
    share: fc.integer({ min: 0, max: 600 }),
    hook: fc.nat(),
    fallback: fc.nat(4).map((it) => it === 0),
  }),
  { minLength: 4, maxLength: 16 },
);

test.each(SCENARIOS)("$harness $name: any cuts, and hooks in any order, end as one backfill does", async (scenario) => {
  const writeAll = (dir, wanted = () => true) => {
    for (const [file, bytes] of scenario.files) if (wanted(file)) write(path.join(dir, file), bytes);
  };
  const clean = await inScratchHome((dir) => {
    writeAll(dir);
    return backfillInProcess(contents);
  });
  expect(clean.turns).toHaveLength(scenario.expected.length);
  const hooks = scenario.hooks.map((it) => it.payload).filter(scenario.fileOf);

  const property = fc.asyncProperty(steps, (plan) =>
    inScratchHome(async (dir) => {
      writeAll(dir, (file) => !scenario.transcripts.includes(file));
      const sizes = new Map();
      for (const step of plan) {
        const file = scenario.transcripts[step.file % scenario.transcripts.length];
        const [bytes, size] = [scenario.files.get(file), sizes.get(file) ?? 0];
        sizes.set(file, size + Math.floor(((bytes.length - size) * step.share) / 1000));
        write(path.join(dir, file), bytes.subarray(0, sizes.get(file)));
        // The oldest versions have no hooks, so there one is made up.
        const payload = hooks[step.hook % hooks.length] ?? {
          session_id: scenario.expected[0].session_id,
          transcript_path: file,
        };
        await fireInProcess(
          scenario.harness,
          { ...payload, transcript_path: path.join(dir, scenario.fileOf(payload)) },
          step,
        );
      }
      writeAll(dir);
      expect(await backfillInProcess(contents)).toEqual(clean);
    }),
  );
  await fc.assert(property, { seed: 20270102, numRuns: RUNS });
});
