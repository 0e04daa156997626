import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

const client = new Client({ name: "test", version: "0" });
let home: Home;
let here: Transcript;
let elsewhere: Transcript;

async function call(name, input, caller = client) {
  const { content, isError } = await caller.callTool({ name, arguments: input });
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
    ["recover", true],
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

test("show begins a long session with its outline, and names a turn's neighbours", async () => {
  const [, turn] = /## Outline\n\n(?:- turn .*\n){3}- turn (\w+): step 2/.exec(await call("show", { id: here.id }));
  expect(await call("show", { id: turn })).toMatch(/- before: turn \w+: step 1 .*\n- after: turn \w+: step 3 /);
});

test("grep and sessions keep to the project unless asked, masked", async () => {
  const found = await call("grep", { pattern: "LEMUR", ignore_case: true });
  expect(found).toMatch(new RegExp(`session ${here.id}[\\s\\S]*Match: .*DB_PASSWORD=\\[masked\\]`));
  expect(found).not.toContain(elsewhere.id);
  expect(await call("grep", { pattern: "LEMUR" })).toBe("Nothing in the archive matches.");
  const listed = await call("sessions", {});
  expect(listed).toMatch(new RegExp(`session ${here.id} .* 13 turns .*main.*: Add the lemur .*\\[masked\\]`));
  expect(listed).not.toContain(elsewhere.id);
  expect(await call("sessions", { all_projects: true })).toContain(elsewhere.id);
  expect(await call("sessions", { until: "2020-01-01" })).toBe("No recorded session fits.");
});

test("lookup narrows to a file or a session, and says what that left out", async () => {
  expect(await call("lookup", { query: "lemur step", file: "src/cache.js" })).toMatch(
    /lemur[\s\S]*by file: 12 matching/,
  );
  expect(await call("lookup", { query: "step", session: here.id })).toMatch(/4 not shown.*page 2/);
  expect(await call("lookup", { query: "lemur", session: elsewhere.id })).toMatch(/^ERROR .*all_projects/);
});

async function connect(caller: Client, { bin, env, dir }: Home, ...args: string[]): Promise<Client> {
  await caller.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin, "mcp", ...args], env, cwd: dir }),
  );
  onTestFinished(() => caller.close());
  return caller;
}

test("lookup and grep pass over the running turn, and find its session's earlier ones", async () => {
  const own = new Home();
  new Transcript(own).turn("Add coupons", "Added. The coupon code is ZEBRA10.").user("What was the coupon code?");
  const caller = await connect(new Client({ name: "test", version: "0" }), own.capture());
  for (const answer of [
    await call("lookup", { query: "coupon code", source: "transcripts" }, caller),
    await call("grep", { pattern: "coupon code" }, caller),
  ]) {
    expect(answer).toContain("ZEBRA10");
    expect(answer).not.toContain("What was");
  }
});

test("the project is the one that the client names, as it changes, unless the command line names one", async () => {
  const own = new Home();
  for (const name of ["shop", "blog"]) {
    own.write(`${name}/STATE.md`, `The plan of the ${name}.`);
    new Transcript(own, { cwd: own.path(name) })
      .user(`Build the ${name}`)
      .edit(own.path(name, "a.js"), "a", "b")
      .say("Built.");
  }
  let root = "shop";
  const editor = (): Client => {
    const caller = new Client({ name: "test", version: "0" }, { capabilities: { roots: { listChanged: true } } });
    caller.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(own.path(root)).href }] }));
    return caller;
  };
  const caller = await connect(editor(), own.capture());
  expect(await call("sessions", {}, caller)).toContain("Build the shop");
  expect(await call("lookup", { query: "plan" }, caller)).toContain("The plan of the shop");
  root = "blog";
  await caller.sendRootsListChanged();
  expect(await call("blame", { file: "a.js" }, caller)).toContain("Build the blog");
  expect(await call("rescue", {}, caller)).toContain("Build the blog");
  expect(await call("sessions", {}, await connect(editor(), own, "--project", "shop"))).toContain("Build the shop");
});

test("recover lists lost files and shows one masked, and writes nothing", async () => {
  const content = "API_TOKEN=hunter2hunter2\nPORT=80\n";
  new Transcript(home).user("Add settings").tool("Write", { file_path: home.path("app.env"), content });
  home.capture();
  expect(await call("recover", {})).toMatch(/`app.env` · lost · exact[\s\S]*Add settings/);
  expect(await call("recover", { file: "app.env" })).toContain("API_TOKEN=[masked]\nPORT=80");
  expect(await call("recover", { file: "/elsewhere/app.env" })).toMatch(/^ERROR .*lies outside/);
  expect(fs.existsSync(home.path("app.env"))).toBe(false);
});
