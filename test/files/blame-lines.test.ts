import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { parseLines } from "../support/files.js";
import { Rollout } from "../support/rollout.js";
import { HEADER, SHIPPING, TAX, Workshop } from "./blame-support.js";

const TAX_LINES = [2, 3, 4, 5, 6];

function withTax() {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.commit("Add tax");
  return shop;
}

test("a line names its turn, what the bare yes agreed to, and the agent's reason", () => {
  const shop = new Workshop().write("cart.js", HEADER + TAX);
  shop.session((it) =>
    it
      .turn("totals are off", "Tax is missing. Shall I add it by region?")
      .user("yes")
      .say("Exempt items must not be taxed.")
      .edit(shop.path("cart.js"), HEADER, HEADER + TAX)
      .say("All done."),
  );
  shop.commit("Add tax");
  expect(shop.blame("cart.js:4")).toMatchObject([
    { request: "yes", role: "wrote", lines: [4], reason: "Exempt items must not be taxed." },
  ]);
  expect(shop.attempt("blame", "cart.js:4").stdout).toMatch(
    /^4 │ +const taxable.*> yes\n +agreed to Tax is missing.* Shall I add it by region\?\n +reason +Exempt.*outcome +All done.*wrote line 4, in commit \w{8} "Add tax"/s,
  );
});

test("each line goes to the turn that changed it last, committed or not, and the main author comes first", () => {
  const shop = withTax();
  shop.edit("lower the default", "cart.js", "DEFAULT_RATE", "REDUCED_RATE");
  expect(shop.blame("cart.js:1-6").map(({ request, lines }) => [request, lines])).toEqual([
    ["add tax", [2, 4, 5, 6]],
    ["lower the default", [3]],
  ]);
  expect(shop.attempt("blame", "cart.js", "--lines").stdout).toMatch(
    /^ +1 │ import.*\n\w{8} add tax +2 │ export.*\n\w{8} lower the default +3 │.*\n\w{8} add tax +4 │.*\n\w{8} +5 │/,
  );
  expect(shop.blame("cart.js:3", "--diff")[0].edits).toMatchObject([{ diff: "-DEFAULT_RATE\n+REDUCED_RATE" }]);
});

const reformatted = (text) =>
  text
    .replaceAll('"', "'")
    .replaceAll(";", "")
    .replace("(item) => !item.isExempt", "\n    item => !item.isExempt,\n  ")
    .replaceAll("\n  ", "\r\n\t");

test.each([
  ["before the commit", (shop) => shop.write("cart.js", reformatted(shop.read("cart.js"))).commit("Add tax")],
  [
    "in a later commit, after a rename",
    (shop) => {
      shop.commit("Add tax");
      shop.rename("cart.js", "basket.js");
      shop.commit("Rename");
      shop.write("basket.js", reformatted(shop.read("basket.js"))).commit("Format");
      shop.rename("basket.js", "cart.js");
      shop.commit("Rename back");
    },
  ],
  [
    "by another turn",
    (shop) => {
      shop.commit("Add tax");
      shop.overwrite("format it", "cart.js", reformatted(shop.read("cart.js")));
    },
  ],
])("it sees through reformatting %s", (_, reformat) => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  reformat(shop);
  expect(shop.writers("cart.js")).toEqual({ "add tax": [2, 3, 4, 5, 6, 7, 8] });
});

test.each([
  ["that git has seen", true, true],
  ["before the first commit", false, true],
  ["that is not committed", true, false],
])("it sees through a rename %s", (_, commitsBefore, commitsAfter) => {
  const shop = new Workshop();
  shop.overwrite("add tax", "draft.js", TAX);
  if (commitsBefore) shop.commit("Add tax");
  shop.rename("draft.js", 'täx "new".js');
  if (commitsAfter) shop.commit("Rename");
  expect(shop.writers('täx "new".js')).toEqual({ "add tax": [1, 2, 3, 4, 5] });
});

test("code that a person moved to another file keeps its turn, and a copy does not", () => {
  const shop = withTax();
  shop
    .write("copy.js", TAX)
    .write("cart.js", `${HEADER + TAX}// Copied.\n`)
    .commit("Copy");
  expect(shop.writers("copy.js")).toEqual({});
  shop
    .write("cart.js", HEADER)
    .write("shipping.js", SHIPPING + SHIPPING + TAX)
    .commit("Move");
  expect(shop.writers("shipping.js")).toEqual({ "add tax": [9, 10, 11, 12, 13] });
});

test.each([
  ["a rebase", (shop) => [shop.git("checkout", "-q", "work"), shop.git("rebase", "main")]],
  ["a squash", (shop) => [shop.git("merge", "--squash", "work"), shop.commit("Squashed")]],
])("it sees through %s, days later and onto a file that has changed", (_, land) => {
  const shop = new Workshop();
  shop.write("cart.js", `// One\n\n\n\n\n${HEADER}`).commit("Comment");
  shop.git("checkout", "-qb", "work");
  shop.append("add tax", TAX);
  shop.commit("Add tax");
  shop.append("add shipping", SHIPPING);
  shop.commit("Add shipping");
  shop.git("checkout", "-q", "main");
  shop.at += 5 * 86_400_000;
  shop.write("cart.js", `// Two\n\n\n\n\n${HEADER}`).commit("Reword");
  land(shop);
  expect(shop.writers("cart.js")).toEqual({ "add tax": [7, 8, 9, 10, 11], "add shipping": [12, 13, 14, 15] });
});

test("a squashed pull request is found behind the many turns that changed the file in the meantime", () => {
  const shop = new Workshop();
  shop.write("cart.js", `// 0\n\n\n\n\n${HEADER}`).commit("Comment");
  shop.git("checkout", "-qb", "work");
  shop.append("add tax", TAX);
  shop.commit("Add tax");
  shop.git("checkout", "-q", "main");
  for (let n = 0; n < 10; n++) shop.edit("count", "cart.js", `// ${n}`, `// ${n + 1}`);
  shop.commit("Count");
  shop.git("merge", "--squash", "work");
  shop.commit("Add tax (#12)");
  expect(shop.blame("cart.js:8")).toMatchObject([{ request: "add tax" }]);
});

test("a turn that writes a whole file again does not take the lines that were there", () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.overwrite("add shipping", "cart.js", HEADER + TAX + SHIPPING);
  shop.commit("Both");
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES, "add shipping": [7, 8, 9, 10] });
});

test("a turn that indents a line does not take it from its writer", () => {
  const shop = withTax();
  const line = "  const rate = RATES[region.code] ?? DEFAULT_RATE;\n";
  shop.edit("guard it", "cart.js", line, `  if (region.isKnownToTheTaxOffice) {\n  ${line}  }\n`);
  expect(shop.writers("cart.js")).toEqual({ "add tax": [2, 4, 6, 7, 8], "guard it": [3, 5] });
});

test("a person's lines get no turn, though an agent wrote the same elsewhere, tried to, or did so later", () => {
  const shop = withTax();
  const discount = TAX.replace("taxOf", "discountOf").replace("* rate", "* (1 - rate)");
  shop.session((it) => it.user("failed").edit(shop.path("cart.js"), "}\n", `}\n${discount}`, { failed: true }));
  shop.write("cart.js", HEADER + TAX + discount).commit("By hand");
  shop.session((it) => it.user("later").edit(shop.path("cart.js"), "}\n", `}\n${discount}`));
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES });
});

test("a person's change to an agent's line takes it from the turn", () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.write("cart.js", shop.read("cart.js").replace("!item", "item"));
  expect(shop.writers("cart.js")).toEqual({ "add tax": [2, 3, 5, 6] });
});

test("a Codex patch, a here-document and a script each count, and a search does not", () => {
  const shop = new Workshop();
  const [fee, note] = ["export const FEE = centsOf(250, currency);", "// Amounts are in cents throughout."];
  const patch = `*** Begin Patch\n*** Update File: cart.js\n@@\n ${HEADER}${TAX.replace(/^(?=.)/gm, "+")}*** End Patch`;
  new Rollout(shop.home, { cwd: shop.dir })
    .ask("patch")
    .tool("apply_patch", patch, "Success. Updated the following files:\nM cart.js")
    .end();
  shop.session((it) => {
    it.user("append").tool("Bash", { command: `cat >> cart.js <<'END'\n${SHIPPING}END` });
    it.user("script").tool("Bash", { command: `sed -i '$a ${fee}' cart.js` });
    it.user("search").tool("Bash", { command: `grep -F '${note}' cart.js > /dev/null` });
  });
  shop.write("cart.js", `${HEADER}${TAX}${SHIPPING}${fee}\n${note}\n`);
  expect(shop.writers("cart.js")).toEqual({ patch: TAX_LINES, append: [7, 8, 9, 10], script: [11] });
});

test("work in a checkout that was removed before it was recorded is found", () => {
  const shop = new Workshop();
  const gone = shop.home.path("gone");
  shop.session((it) => it.user("add tax").edit(`${gone}/cart.js`, HEADER, HEADER + TAX), gone);
  shop.write("cart.js", HEADER + TAX).commit("Add tax");
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES });
});

test("a long file that repeats itself is traced through a reformatting", () => {
  const shop = new Workshop();
  const content = Array.from({ length: 2000 }, (_, n) => TAX.replace("taxOf", `tax${n}`)).join("");
  shop.overwrite("add many", "many.js", content);
  shop.commit("Add many");
  shop.write("many.js", content.replaceAll("  ", "\t")).commit("Tabs");
  expect(shop.writers("many.js")["add many"]).toHaveLength(10_000);
});

test("it works from a subfolder of a worktree, through a link, in a shallow clone and before the first commit", () => {
  const shop = withTax();
  const requestsAt = (cwd, target) =>
    parseLines(shop.home.capture().attempt(["blame", target, "--json"], { cwd }).stdout).map((turn) => turn.request);
  shop.git("worktree", "add", "-q", "../tree");
  shop.home.write("tree/docs/a.md", "");
  fs.symlinkSync("../cart.js", shop.home.path("tree/docs/link.js"));
  for (const target of ["../cart.js:3", "link.js:3:14"])
    expect(requestsAt(shop.home.path("tree/docs"), target)).toEqual(["add tax"]);
  shop.write(".git/shallow", `${shop.git("rev-parse", "HEAD")}\n`);
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES });
  shop.git("checkout", "-q", "--orphan", "fresh");
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES });
});

test("a setting that names a missing list of revisions to ignore does not stop it", () => {
  const shop = withTax();
  shop.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs");
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES });
});

test("it says which silence it is", () => {
  const shop = new Workshop();
  const why = (...args) => {
    const { status, stdout, stderr } = shop.attempt("blame", ...args, "--json");
    expect([status, stdout]).toEqual([0, ""]);
    return stderr;
  };
  expect(why("cart.js:1")).toContain("No turn is recorded for this project");
  shop.append("add tax", TAX);
  shop.commit("Add tax");
  expect(why("cart.js:1")).toMatch(/from commit \w{8} "Start".*older than this project's first recorded turn/);
  expect(why("cart.js:2", "--harness", "codex")).toContain("A recorded turn wrote it, but");
  shop.write("cart.js", `${HEADER}${TAX}\n${SHIPPING}`).write("notes.md", "Written by hand.\n");
  expect(why("cart.js:7")).toContain("no text to trace");
  expect(why("cart.js:8-9")).toMatch(/lines 8-9, not committed yet.*none of their edits has this text/);
  expect(why("notes.md:1")).toContain("No recorded turn had edited the file");
  shop.at += 3 * 86_400_000;
  shop.commit("Later");
  expect(why("notes.md:1")).toContain("No turn is recorded in the day before the commit");
});

test("a line from the time of a lost transcript says so", () => {
  const shop = new Workshop().write("cart.js", HEADER + TAX);
  const prompt = { display: "add tax", timestamp: shop.at, project: shop.dir, sessionId: randomUUID() };
  shop.home.write(".claude/history.jsonl", `${JSON.stringify(prompt)}\n`);
  shop.commit("Add tax");
  expect(shop.attempt("blame", "cart.js:2").stderr).toContain("only the request is left");
});

test("without git the record still answers, and says so", () => {
  const shop = new Workshop({ hasGit: false });
  shop.append("add tax", TAX);
  expect(shop.writers("cart.js")).toEqual({ "add tax": TAX_LINES });
  expect(shop.attempt("blame", "cart.js:2").stderr).toContain("not in a git repository");
  shop.write("src/deep.js", SHIPPING);
  expect(shop.attempt("blame", "src/deep.js:1").stderr).toContain("No recorded turn had edited the file");
});

test.each([
  [["logo.png:1"], 2, "is a binary file"],
  [["logo.png", "--lines"], 2, "is a binary file"],
  [["cart.js:2"], 2, "has 1 line, so there is no line 2"],
  [["cart.js:0"], 2, "count from 1"],
  [["cart.js:3-2"], 2, "lower number comes first"],
  [["gone.js:1"], 1, "There is no file"],
  [[".", "--lines"], 2, "is not a file"],
  [[], 2, "Give one of"],
  [["cart.js", "--commit", "HEAD"], 2, "Give one of"],
])("blame %j is refused clearly", (args, status, message) => {
  const shop = new Workshop().write("logo.png", Buffer.from([137, 80, 0, 1]));
  expect(shop.attempt("blame", ...args)).toMatchObject({
    status,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("a file whose name ends like a line number is that file", () => {
  const shop = new Workshop();
  shop.overwrite("odd name", "log:12", TAX);
  expect([shop.blame("log:12")[0].lines, shop.blame("log:12:3")[0].lines]).toEqual([undefined, [3]]);
});

test("secrets are masked in the code, the reason and the commit's title, and lines keep their numbers", () => {
  const shop = new Workshop();
  const body = Array.from(
    { length: 4 },
    (_, n) => `MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cK${n}`,
  );
  const content = `DB_PASSWORD=hunter2\n-----BEGIN PRIVATE KEY-----\n${body.join("\n")}\n-----END PRIVATE KEY-----\nPORT=80\n`;
  shop.write(".env", content);
  shop.session((it) =>
    it
      .user("set up")
      .say("With DB_PASSWORD=hunter2")
      .tool("Write", { file_path: shop.path(".env"), content }),
  );
  shop.commit("Use DB_PASSWORD=hunter2");
  const outputs = [[".env", "--lines"], [".env:4"], [".env:1", "--json"], ["--commit", "HEAD"]].map(
    (args) => shop.attempt("blame", ...args).stdout,
  );
  for (const output of outputs)
    expect([/hunter2|MIIE/.test(output), output.includes("[masked]")]).toEqual([false, true]);
  expect(outputs[0]).toContain("8 │ PORT=80");
});

test("a folder lists the turns that changed anything below it, also once it is gone", () => {
  const shop = new Workshop();
  shop.overwrite("inside", "src/deep/tax.js", TAX);
  shop.overwrite("beside", "src2/tax.js", TAX);
  expect(shop.blame(".").map((turn) => turn.request)).toEqual(["beside", "inside"]);
  const expected = [{ request: "inside", changed: [shop.path("src/deep/tax.js")] }];
  expect(shop.blame("src/")).toMatchObject(expected);
  fs.rmSync(shop.path("src"), { recursive: true });
  expect(shop.blame("src")).toMatchObject(expected);
});
