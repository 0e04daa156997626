import fc from "fast-check";
import { expect, test } from "vitest";
import { summarize } from "../../lib/model/summary.js";

test.each([
  [
    "Fix the login bug",
    "Perfect!\n\n## Summary\nThe login now accepts e-mail addresses. Want me to commit?",
    "The login now accepts e-mail addresses.",
  ],
  [
    "Corrija o frete",
    "Claro!\n```js\nconst a = 1;\n```\nO cálculo do frete foi corrigido. Algo mais?",
    "O cálculo do frete foi corrigido.",
  ],
  ["合计怎么算？", "好的！合计是所有商品价格之和。还需要别的吗？", "合计是所有商品价格之和。"],
])("%j is summarised by the sentence that tells the outcome", (request, response, outcome) => {
  expect(summarize({ request, response, status: "complete" })).toBe(`${request} → ${outcome}`);
});

test("the question after a pasted log is kept, and an unfinished turn says so", () => {
  const request = `The deploy stops here\n${"at some.stack.frame line 1\n".repeat(300)}Why does it time out?`;
  expect(summarize({ request, response: "", status: "open" })).toMatch(
    /^The deploy stops here.*… Why does it time out\? → \[unfinished\]$/,
  );
});

test("a summary is one well-formed line of at most 280 characters", () => {
  const text = fc.string({ unit: "grapheme", maxLength: 700, size: "max" });
  const property = fc.property(text, text, (request, response) => {
    const summary = summarize({ request, response, status: "interrupted" });
    return summary.length <= 280 && summary.isWellFormed() && !summary.includes("\n");
  });
  expect(fc.check(property, { seed: 1, numRuns: 200 }).failed).toBe(false);
});
