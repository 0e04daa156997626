import { createPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdit } from "../../lib/files/recover/edits.js";

const piece = fc.constantFrom("a\n", "b\n", "\n", "\tc \n", "d\r\n", "@@\n", "\\\n", "-e\n", "f");
const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));

test("a unified diff of any two texts leads exactly from the one to the other", () => {
  const property = fc.property(text, text, fc.integer({ min: 0, max: 3 }), (before, after, context) => {
    fc.pre(before !== after);
    const patch = createPatch("file", before, after, "", "", { context });
    const hunks = patch.slice(patch.indexOf("\n@@") + 1);
    expect(applyEdit(before, { kind: "patch", hunks })).toEqual({ text: after, fit: "exact" });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ["one\ntwo\nthree\n", "two", "", "one\nthree\n", "exact"],
  ["x = 1\nx = 1\n", "x = 1", "y", "y\nx = 1\n", "loose"],
  ["if (a) {\n    b();\n}\n", "if(a){\n  b();", "if (c) {\n  b();", "if (c) {\n  b();\n}\n", "loose"],
  ["one\n", "two", "2", "one\n", "failed"],
])("in %j, replacing %j by %j gives %j, which is %s", (given, before, after, result, fit) => {
  expect(applyEdit(given, { kind: "replace", before, after, all: false })).toEqual({ text: result, fit });
});
