import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { HARNESSES } from "../lib/harness/index.js";
import { filesIn, ROOT } from "./support/files.js";

/** From the bottom up. A layer imports only from itself and from those before it. */
const LAYERS = [
  "system",
  "turn",
  "home",
  "harness",
  "derive",
  "store",
  "capture",
  "recall",
  "install",
  "retention",
  "recorder",
  "doctor",
  "hook",
  "mcp",
  "viewer",
  "cli",
];
const LIB = path.join(ROOT, "lib");
const sources = filesIn(LIB)
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => ({ name, text: fs.readFileSync(path.join(LIB, name), "utf8") }));
const layerOf = (name) => LAYERS.indexOf(name.split(/[\\/.]/)[0]);
const namesWhere = (isOffending) => sources.filter(isOffending).map(({ name }) => name);

test("imports point one way", () => {
  const upward = sources.flatMap(({ name, text }) =>
    [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, target]) => path.join(path.dirname(name), target))
      .filter((target) => layerOf(name) < 0 || layerOf(target) > layerOf(name))
      .map((target) => `${name} -> ${target}`),
  );
  expect(upward).toEqual([]);
});

test("only the store has SQL", () => {
  expect(
    namesWhere(
      ({ name, text }) =>
        !name.startsWith("store") && /\b(?:SELECT .* FROM|INSERT INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b/.test(text),
    ),
  ).toEqual([]);
});

test("only a harness's own folder, and the list, know its name", () => {
  const mention = new RegExp(
    `"(?:${HARNESSES.map((harness) => harness.name).join("|")})["/]|harness/(?:${HARNESSES.map((harness) => harness.name).join("|")})`,
  );
  expect(namesWhere(({ name, text }) => !name.startsWith("harness") && mention.test(text))).toEqual([]);
});
