import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { Home } from "../support/home.js";
import { essentials, SCENARIOS } from "../support/scenarios.js";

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

  test("the hooks alone record each reply when its turn ends", () => {
    const { harness } = scenario;
    const home = new Home().install("--harness", harness);
    for (const [file, bytes] of scenario.files) if (!scenario.transcripts.includes(file)) home.write(file, bytes);
    for (const { transcript_bytes: size, payload } of scenario.hooks) {
      const file = scenario.fileOf(payload);
      if (file && size !== null)
        home.write(file, scenario.files.get(file).subarray(0, file.endsWith(".json") ? undefined : size));
      home.fire({ ...payload, transcript_path: home.path(file ?? "missing.jsonl") }, { harness });
      if (payload.hook_event_name === "Stop") expect(home.stored("response")).toContain(payload.last_assistant_message);
    }
    expect(scenario.copyTo(home).turns().map(essentials)).toEqual(scenario.expected.map(essentials));
  });
});
