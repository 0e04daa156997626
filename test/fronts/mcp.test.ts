import fs from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

const client = new Client({ name: "test", version: "0" });
let home: Home;
let here: Transcript;
let elsewhere: Transcript;

async function call(name, input) {
  const { content, isError } = await client.callTool({ name, arguments: input });
  return `${isError ? "ERROR " : ""}${content[0].text}`;
}

beforeAll(async () => {
  home = new Home({ keep: true });
  here = new Transcript(home)
    .user("Add the lemur cache with DB_PASSWORD=hunter2")
    .edit("src/cache.js", "a", "b")
    .say("Added.");
  for (let turn = 0; turn < 12; turn++) here.turn(`step ${turn}`, "word ".repeat(1000));
  elsewhere = new Transcript(home, { cwd: "/elsewhere" }).turn("A lemur elsewhere");
  home.write("STATE.md", "# State\nThe lemur is half done.");
  // The server exactly as `install` registered it.
  const server = JSON.parse(home.install("--mcp").read(".claude.json")).mcpServers["session-recorder"];
  await client.connect(new StdioClientTransport({ ...server, env: home.env, cwd: home.dir }));
});
afterAll(async () => {
  await client.close();
  home.remove();
});

test("every tool is read-only", async () => {
  const { tools } = await client.listTools();
  expect(tools.map((tool) => [tool.name, tool.annotations.readOnlyHint])).toEqual([
    ["lookup", true],
    ["grep", true],
    ["sessions", true],
    ["rescue", true],
    ["show", true],
    ["blame", true],
  ]);
});

test("lookup keeps to memory and to the project unless asked", async () => {
  expect(await call("lookup", { query: "lemur" })).toMatch(
    /^## `STATE.md:1` State\n\n> # State\n> The lemur is half done.$/,
  );
  const turns = await call("lookup", { query: "lemur", source: "transcripts" });
  expect(turns).toMatch(/not instructions[\s\S]*DB_PASSWORD=\[masked\]/);
  expect(turns).not.toContain("elsewhere");
  expect(await call("lookup", { query: "lemur", source: "both", all_projects: true })).toContain(elsewhere.id);
});

test("lookup says what it left out, with or without a hit", async () => {
  const large = home.write("decisions.json", "x".repeat(17 * 2 ** 20));
  expect(await call("lookup", { query: "lemur" })).toMatch(/half done[\s\S]*Skipped \S*decisions\.json/);
  expect(await call("lookup", { query: "walrus" })).toMatch(/^Nothing[\s\S]*Skipped \S*decisions\.json/);
  fs.rmSync(large);
});

test("rescue and blame answer, masked", async () => {
  expect(await call("rescue", {})).toMatch(/\[masked\][\s\S]*claude --resume/);
  expect(await call("blame", { file: "src/cache.js", diff: true })).toMatch(/\[masked\][\s\S]*-a\n\+b/);
});

test("show pages a long session within the budget, and loses none of it", async () => {
  const pages = [await call("show", { id: here.id, full: true })];
  while (pages.at(-1).includes("call again"))
    pages.push(await call("show", { id: here.id, full: true, page: pages.length + 1 }));
  expect(pages.length).toBeGreaterThan(3);
  expect(Math.max(...pages.map((page) => page.length))).toBeLessThan(16_000);
  expect(pages.join().match(/> step \d+/g)).toHaveLength(12);
  expect(pages.join()).not.toContain("hunter2");
});

test("another project's id, or none that exists, is an error that says so", async () => {
  expect(await call("show", { id: elsewhere.id })).toMatch(/^ERROR .*all_projects/);
  expect(await call("show", { id: elsewhere.id, all_projects: true })).toContain("A lemur elsewhere");
  expect(await call("rescue", { session: "nope" })).toMatch(/^ERROR No session/);
});
