// Loses one chunk after another of real transcripts that are gone from disk.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { rebuildInParallel } from "../../lib/capture/parallel.js";
import { homeFolder } from "../../lib/home/places.js";
import { fix } from "../../lib/setup/doctor/fix.js";
import { checkStore } from "../../lib/setup/doctor/store-checks.js";
import { latestTurns } from "../../lib/store/queries.js";
import { ROOT, write } from "../support/files.js";
import { backfillInProcess, inScratchHome, withWriter } from "../support/in-process.js";
import { scenario } from "../support/scenarios.js";
import { IS_FULL } from "./world.js";

const CHUNKS_PER_FILE = 3;
const scenarios = ["claude", "codex", "gemini"].flatMap((harness) =>
  fs
    .readdirSync(path.join(ROOT, "fixtures", harness))
    // A turn that a fork holds whole moves to the fork when the original is lost.
    .filter((name) =>
      IS_FULL ? !/^(?:fork|branch-command)$/.test(name) : /^(?:subagent|fork-rewind|legacy-0.47)/.test(name),
    )
    .map((name) => [harness, name]),
);

/** A subagent's tools may come later in the list, since the times of their calls are lost with its file. */
const turnsIn = (db) =>
  Object.fromEntries(latestTurns(db, {}, 1e6).map((turn) => [turn.fingerprint, { ...turn, tools: turn.tools.sort() }]));

test.each(scenarios)("%s, %s: every turn reads as before, whichever chunk is lost", (harness, name) =>
  inScratchHome(async (dir) => {
    const { files } = scenario(harness, name);
    for (let step = 1; step <= CHUNKS_PER_FILE; step++) {
      for (const [file, bytes] of files) {
        const share = file.endsWith(".jsonl") ? step / CHUNKS_PER_FILE : 1;
        write(path.join(dir, file), bytes.subarray(0, Math.ceil(bytes.length * share)));
      }
      await backfillInProcess(() => {});
    }
    for (const file of files.keys()) fs.rmSync(path.join(dir, file));
    const [turns, chunks] = await withWriter(({ db }) => [
      turnsIn(db),
      db.all("SELECT rowid, file, start FROM chunks"),
    ]);
    expect(Object.keys(turns)).not.toEqual([]);
    const saved = path.join(dir, "saved");
    fs.renameSync(homeFolder(), saved);
    for (const { rowid, file, start } of chunks) {
      fs.rmSync(homeFolder(), { recursive: true, force: true });
      fs.cpSync(saved, homeFolder(), { recursive: true });
      await withWriter(({ db }) => db.run("UPDATE chunks SET data = zeroblob(9) WHERE rowid = ?", rowid));
      const { lost } = await fix(await withWriter(checkStore));
      const label = `file ${file}, from byte ${start}`;
      expect(lost, label).toHaveLength(1);
      await withWriter(async ({ db }) => {
        expect(turnsIn(db), label).toEqual(turns);
        await rebuildInParallel(db);
        expect(turnsIn(db), `${label}, rebuilt`).toEqual(turns);
      });
    }
  }),
);
