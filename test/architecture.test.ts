import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { HARNESSES } from "../lib/harness/index.js";
import { filesIn, ROOT } from "./support/files.js";

/** From the bottom up. A layer imports only from itself and from those before it. */
const LAYERS = [
  "util",
  "model",
  "platform",
  "home",
  "harness",
  "derive",
  "store",
  "capture",
  "read",
  "search",
  "rescue",
  "files",
  "retention",
  "setup/install",
  "recorder",
  "opener",
  "setup/doctor",
  "fronts",
];
const LIB = path.join(ROOT, "lib");
const sources = filesIn(LIB)
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => ({ name, text: fs.readFileSync(path.join(LIB, name), "utf8") }));
const layerOf = (name) => LAYERS.findIndex((layer) => name.replaceAll("\\", "/").startsWith(layer));
const namesWhere = (isOffending) => sources.filter(isOffending).map(({ name }) => name);
const imports = sources.flatMap(({ name, text }) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, target]) => ({
    name,
    target: path.join(path.dirname(name), target),
  })),
);

test("imports point one way", () => {
  expect(imports.filter(({ name, target }) => layerOf(name) < 0 || layerOf(target) > layerOf(name))).toEqual([]);
});

test("fronts read only through the door", () => {
  const behindTheDoor = /^(?:store|derive|read.(?:mask|secrets|events))/;
  expect(imports.filter(({ name, target }) => name.startsWith("fronts") && behindTheDoor.test(target))).toEqual([]);
  expect(
    namesWhere(({ name, text }) => name.startsWith("fronts") && /(?<![-\w])\w+\.(?:db|rawEvents)\b|\{ db\b/.test(text)),
  ).toEqual([]);
});

test("only the door says that a turn is masked", () => {
  expect(namesWhere(({ text }) => /\bas Turn\b/.test(text))).toEqual([path.join("read", "recordings.ts")]);
});

test("the rules for what a turn is touch neither the disk nor a clock", () => {
  const isImpure = ({ text }) => /"node:(?:fs|os|child_process)"|platform\/|Date\.now|new Date\(\)/.test(text);
  expect(namesWhere((source) => /^(?:model|derive)/.test(source.name) && isImpure(source))).toEqual([]);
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
