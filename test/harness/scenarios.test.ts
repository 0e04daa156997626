import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { HARNESSES } from "../../lib/harness/index.js";
import { Home } from "../support/home.js";
import { essentials, SCENARIOS } from "../support/scenarios.js";

const TURN_END = { claude: "Stop", codex: "Stop", gemini: "AfterAgent" };

describe.each(SCENARIOS)("$harness $name", (scenario) => {
  test("a backfill gives the recorded turns, and the archive gives back every byte", () => {
    const home = scenario.copyTo(new Home()).capture();
    expect(home.turns().map(essentials)).toEqual(scenario.expected.map(essentials));
    for (const file of scenario.transcripts) fs.rmSync(home.path(file));
    home.run("restore", "--all", "--all-projects", "--to", "out");
    for (const file of scenario.transcripts) {
      expect(fs.readFileSync(home.path("out", file.replace(/^[^/]+/, ""))).equals(scenario.files.get(file)), file).toBe(
        true,
      );
    }
  });

  // Only turn-end hooks fire, and the store is read directly: SessionStart and queries would catch up by themselves.
  test("the hooks alone record each turn when it ends", () => {
    const { harness } = scenario;
    const home = new Home().install("--harness", harness);
    for (const [file, bytes] of scenario.files) if (!scenario.transcripts.includes(file)) home.write(file, bytes);
    let turnsEnded = 0;
    for (const { transcript_bytes: size, payload } of scenario.hooks) {
      const file = scenario.fileOf(payload);
      if (!file || size === null) continue;
      const bytes = scenario.files.get(file).subarray(0, file.endsWith(".json") ? undefined : size);
      home.write(file, bytes);
      if (payload.hook_event_name !== TURN_END[harness]) continue;
      home.fire({ ...payload, transcript_path: home.path(file) }, { harness });
      expect(home.query("SELECT size FROM files WHERE path = ? AND current", home.path(file))).toEqual([
        { size: bytes.length },
      ]);
      if (payload.last_assistant_message) expect(home.stored("response")).toContain(payload.last_assistant_message);
      else expect(home.stored().length).toBeGreaterThanOrEqual(++turnsEnded);
    }
    expect(scenario.copyTo(home).turns().map(essentials)).toEqual(scenario.expected.map(essentials));
  });
});

test.each(HARNESSES.map((harness) => harness.name))("%s has scenarios in which its turn-end hook fires", (harness) => {
  const hooks = SCENARIOS.filter((it) => it.harness === harness).flatMap((it) => it.hooks);
  expect(hooks.filter(({ payload }) => payload.hook_event_name === TURN_END[harness]).length).toBeGreaterThan(5);
});
