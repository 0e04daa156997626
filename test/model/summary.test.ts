import fc from "fast-check";
import { expect, test } from "vitest";
import { gistOf, subjectOf, summarize } from "../../lib/model/summary.js";

const summaryOf = (request, response, more, subject) =>
  summarize({ request, response, status: "complete", commits: [], ...more }, subject);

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
  ["Is it safe?", "Good question. Yes. The lock is held.", "Yes. The lock is held."],
  [
    "Tidy up",
    "Two steps landed:\n\n- **Cache** keyed by tree\n- Old `flag` removed",
    "Two steps landed: Cache keyed by tree; Old flag removed",
  ],
])("%j is summarised by what tells the outcome", (request, response, outcome) => {
  expect(summaryOf(request, response)).toBe(`${request} → ${outcome}`);
});

test("a long explanation is followed to its point", () => {
  expect(summaryOf("Why?", `${"The first caller reads the index. ".repeat(20)}So the hook must go.`)).toMatch(
    /^Why\? → The first.*So the hook must go\.$/,
  );
});

test("a commit comes with its title, and a bare reply with its subject", () => {
  const commits = [{ hash: "8e4c21c", title: "Round half up", branch: "main" }];
  const subject = subjectOf("do B", "Two ways:\n\nA. Truncate\nB. **Round** at the end\n\nWhich?");
  expect(summaryOf("do B", "Committed.", { commits }, subject)).toBe(
    "do B (Round at the end) → Committed. [8e4c21c: Round half up]",
  );
  expect(subjectOf("yes", "It leaks. Shall I add the lock?")).toBe("Shall I add the lock?");
  expect(subjectOf("2", "1. a\n2. b\n\nOr:\n1. c\n2. d\n\nWhich one?")).toBe("Which one?");
});

test("the question after a pasted log is kept, and an unfinished turn says so", () => {
  const request = `The deploy stops here\n${"at some.stack.frame line 1\n".repeat(300)}Why does it time out?`;
  expect(summaryOf(request, "", { status: "open" })).toMatch(
    /^The deploy stops here.*… Why does it time out\? → \[unfinished\]$/,
  );
});

test("a summary is one well-formed line of at most 280 characters", () => {
  const text = fc.string({ unit: "grapheme", maxLength: 700, size: "max" });
  const property = fc.property(text, text, (request, response) => {
    const summary = summaryOf(request, response, { status: "interrupted" });
    return summary.length <= 280 && summary.isWellFormed() && !summary.includes("\n");
  });
  expect(fc.check(property, { seed: 1, numRuns: 200 }).failed).toBe(false);
});

test("a long address leaves room for what is asked", () => {
  const request = `Following https://example.com/${"docs/".repeat(30)}guide.md, add compact transcripts`;
  expect(gistOf(request, 90)).toBe("Following example.com/…, add compact transcripts");
});
