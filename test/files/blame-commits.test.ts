import fs from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { parseLines } from "../support/files.js";
import { HEADER, SHIPPING, TAX, Workshop } from "./blame-support.js";

const requestsOf = (shop, revision) => shop.blame("--commit", revision).map((turn) => turn.request);

/** A turn that commits what is there. Returns the hash. */
function commitByAgent(shop, title, { isQuiet = false } = {}) {
  let hash = "";
  shop.session((it) => {
    it.user("commit it").call("Bash", { command: `git commit -am "${title}"` });
    hash = shop.commit(title);
    it.at = shop.at;
    const content = isQuiet ? "" : `[main ${hash.slice(0, 7)}] ${title}\n 1 file changed`;
    it.user([{ type: "tool_result", tool_use_id: it.callId, content }]).say("Committed.");
  });
  return hash;
}

test("a commit names its writers, the main one first, and then the turn that made it", () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.overwrite("add shipping", "shipping.js", SHIPPING);
  const hash = commitByAgent(shop, "Add tax and shipping");
  expect(shop.blame("--commit", hash)).toMatchObject([
    { request: "add tax", role: "wrote", lines_added: 5, changed: [shop.path("cart.js")], committed: false },
    { request: "add shipping", lines_added: 4 },
    { request: "commit it", role: "committed", lines_added: 0, committed: true },
  ]);
  expect(shop.attempt("blame", "--commit", "HEAD").stdout).toContain("wrote 5 of 9 changed lines: cart.js");
});

test("a turn that commits a person's work is not the writer of its lines", () => {
  const shop = new Workshop().write("cart.js", HEADER + TAX);
  commitByAgent(shop, "Add tax");
  expect(shop.blame("--commit", "HEAD")).toMatchObject([{ request: "commit it", role: "committed" }]);
  expect(shop.blame("cart.js:2")).toEqual([]);
  expect(shop.attempt("blame", "cart.js:2").stderr).toMatch(/Turn \w{8} made the commit, but no recorded edit/);
});

test("a commit that only removes lines names the turn that removed them", () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.commit("Add tax");
  shop.edit("drop tax", "cart.js", TAX, "");
  expect(shop.blame("--commit", shop.commit("Drop tax"))).toMatchObject([{ request: "drop tax", lines_removed: 5 }]);
});

test("a commit that reformats or copies an agent's code is not the agent's", () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.commit("Add tax");
  expect(requestsOf(shop, shop.write("cart.js", HEADER + TAX.replaceAll("  ", "\t")).commit("Tabs"))).toEqual([]);
  expect(requestsOf(shop, shop.write("cart.js", shop.read("cart.js") + TAX).commit("Copy"))).toEqual([]);
  expect(shop.attempt("blame", "--commit", "HEAD").stderr).toMatch(
    /^No turn for commit \w{8} "Copy".*none of their edits/,
  );
});

test("writers and committer are known after an amendment and a quiet commit, and a merge has its branch's", () => {
  const shop = new Workshop();
  shop.git("checkout", "-qb", "work");
  shop.append("add tax", TAX);
  commitByAgent(shop, "Add tax", { isQuiet: true });
  shop.append("add shipping", SHIPPING);
  const authored = shop.git("log", "-1", "--format=%aI");
  shop.git("commit", "-qa", "--amend", "--no-edit", `--date=${authored}`);
  expect(requestsOf(shop, "work")).toEqual(["add tax", "add shipping", "commit it"]);
  shop.git("checkout", "-q", "main");
  shop.git("merge", "--no-ff", "--no-edit", "work");
  expect(requestsOf(shop, "HEAD")).toEqual(["add tax", "add shipping"]);
});

test("a stray line in a person's large commit is not enough, but a small file beside a generated one is", () => {
  const shop = new Workshop();
  const bulk = (word) => Array.from({ length: 50 }, (_, n) => `${word} ${n}\n`).join("");
  shop.append("one line", "export const LIMIT = 10;\n");
  shop.write("cart.js", shop.read("cart.js") + bulk("typed")).commit("Mostly by hand");
  expect(shop.attempt("blame", "--commit", "HEAD").stderr).toContain("match only 1 of its 51 changed lines");
  shop.overwrite("add tax", "tax.js", TAX);
  expect(requestsOf(shop, shop.write("lock.txt", bulk("generated")).commit("Add tax"))).toEqual(["add tax"]);
});

test("a file that a partial clone lacks costs only its own lines", () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  shop.write("big.txt", "large").commit("Add tax");
  const blob = shop.git("rev-parse", "HEAD:big.txt");
  fs.rmSync(shop.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
  expect(requestsOf(shop, "HEAD")).toEqual(["add tax"]);
});

test.each(["nothing", "HEAD~9", "HEAD:cart.js", "HEAD..main", "--all", ""])(
  "the revision %j is unknown",
  (revision) => {
    expect(new Workshop().attempt("blame", `--commit=${revision}`)).toMatchObject({
      status: 1,
      stderr: `Git knows no commit "${revision}" in ~/shop.\n`,
    });
  },
);

test("a folder without git has no commits", () => {
  expect(new Workshop({ hasGit: false }).attempt("blame", "--commit", "HEAD")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("~/shop is not a git repository"),
  });
});

test("show takes a commit's hash: the turn that made it from anywhere, and else its main writer", () => {
  const shop = new Workshop();
  const shown = (hash) => parseLines(shop.attempt("show", hash, "--json").stdout).map((turn) => turn.request);
  shop.append("add tax", TAX);
  expect(shown(shop.commit("Add tax").slice(0, 9))).toEqual(["add tax"]);
  shop.append("add shipping", SHIPPING);
  const hash = commitByAgent(shop, "Add shipping");
  expect(shown(hash)).toEqual(["commit it"]);
  expect(shop.home.json("show", hash.slice(0, 7))).toMatchObject([{ request: "commit it" }]);
  expect(shop.attempt("show", shop.git("rev-parse", "HEAD~2"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("older than this project's first recorded turn"),
  });
  expect(shop.attempt("show", "abcdef99").stderr).toContain('No session or turn has the id "abcdef99"');
});

test("a model gets the line and commit answers, and only for its own project", async () => {
  const shop = new Workshop();
  shop.append("add tax", TAX);
  const hash = shop.commit("Add tax");
  const outside = shop.home.write("other/a.js", TAX);
  const { bin, env } = shop.home.capture();
  const client = new Client({ name: "test", version: "0" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [bin, "mcp"], env, cwd: shop.dir }));
  onTestFinished(() => client.close());
  const call = async (input, name = "blame") => (await client.callTool({ name, arguments: input })).content[0].text;
  expect(await call({ file: "cart.js:1-3" })).toMatch(
    /It wrote lines 2-3.*> add tax.*No turn for line 1, from commit/s,
  );
  expect(await call({ commit: "HEAD" })).toMatch(/"Add tax".*It wrote 5 of 5 changed lines: cart.js.*> add tax/s);
  expect(await call({ id: hash }, "show")).toContain("> add tax");
  expect(await call({ file: `${outside}:1` })).toContain("another project");
  expect(await call({})).toContain("Give either file or commit");
});
