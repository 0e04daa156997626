// Damage to the copy of the program that the hooks run from.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { filesIn } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

/** Returns the runtime's own copy of the command. */
function damageRuntime(home, isHit, damage) {
  const folder = path.join(home.store, "runtime");
  const files = filesIn(folder).map((name) => path.join(folder, name));
  for (const file of files.filter((it) => isHit.test(it))) fs.writeFileSync(file, damage(fs.readFileSync(file)));
  return files.find((file) => file.endsWith("session-recorder.cjs"));
}

const zeroMiddle = (bytes) => bytes.fill(0, bytes.length >> 2, bytes.length >> 1);

test.each([["doctor", "--fix"], ["install"]])("hooks record past a damaged code cache, and %s mends it", (...cure) => {
  const home = new Home().install();
  damageRuntime(home, /\.cache$/, zeroMiddle);
  home.fire(new Transcript(home).turn("one").payload("Stop"));
  expect(home.stored()).toEqual(["one"]);
  expect(home.attempt(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("damaged") });
  home.run(...cure);
  expect(home.run("doctor")).toContain("Recording works.");
});

test.each([
  ["bundles are zeroed", /(?:stop|session-start)\.bundle\.js$/, zeroMiddle],
  [
    "bundles have one letter changed",
    /(?:stop|session-start)\.bundle\.js$/,
    (it) => `${it}`.replace("turns.db", "turns.dc"),
  ],
  ["script is zeroed", /hook\.cjs$/, zeroMiddle],
])("when the hooks' %s, the person is told, and the runtime's own command mends it", (_, isHit, damage) => {
  const home = new Home().install();
  home.bin = damageRuntime(home, isHit, damage);
  const session = new Transcript(home).turn("one");
  home.fire(session.payload("Stop"));
  expect(home.json("sessions")).toHaveLength(1);
  expect(home.attempt(["doctor"]).stdout).toContain("The hooks cannot start");
  expect(home.fire(session.payload("SessionStart")).systemMessage).toContain("doctor --fix");
  expect(home.run("doctor", "--fix")).toContain("Recording works.");
  home.fire(session.turn("two").payload("Stop"));
  expect(home.stored()).toEqual(["one", "two"]);
});
