import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { filesIn, ROOT, snapshot } from "../support/files.js";
import { Home } from "../support/home.js";
import { copyOfPackage } from "../support/package.js";
import { Transcript } from "../support/transcript.js";

const FILE = ".claude/settings.json";
const events = (home, file = FILE) => Object.keys(JSON.parse(home.read(file).trim()).hooks);
const theirs = {
  model: "opus",
  hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }], Notification: [] },
};

test.each([
  ["two spaces", `${JSON.stringify(theirs, null, 2)}\n`],
  ["tabs, CRLF and a byte order mark", `\uFEFF${JSON.stringify(theirs, null, "\t").replaceAll("\n", "\r\n")}`],
  ["one line", JSON.stringify(theirs)],
  ["odd spacing", '{ "env" : {"A":"é"},\n\n    "list": [1,2] }\n\n'],
  ["empty containers", '{\n  "hooks": {\n    "Stop": []\n  }\n}\n'],
  ["empty hooks", '{\n  "hooks": {}\n}\n'],
  ["an empty object", "{}\n"],
])("a settings file with %s is the same after installing twice and uninstalling", (_, before) => {
  const home = new Home();
  home.write(FILE, before);
  const once = home.install().read(FILE);
  expect(home.install().read(FILE)).toBe(once);
  expect(once.match(/hook\.sh/g)).toHaveLength(6);
  expect(JSON.parse(once.trim()).hooks.Stop.slice(0, -1)).toEqual(JSON.parse(before.trim()).hooks?.Stop ?? []);
  expect(new Set(once.match(/\r?\n/g)).size).toBeLessThan(2);
  home.run("uninstall");
  expect(home.read(FILE)).toBe(before);
});

test("a symlinked settings file stays a link, and keeps its mode", () => {
  const home = new Home();
  fs.chmodSync(home.write("dotfiles/claude.json", "{}"), 0o664);
  fs.mkdirSync(home.path(".claude"));
  fs.symlinkSync("../dotfiles/claude.json", home.path(FILE));
  expect(events(home.install(), "dotfiles/claude.json")).toContain("Stop");
  expect([fs.lstatSync(home.path(FILE)).isSymbolicLink(), fs.statSync(home.path(FILE)).mode & 0o777]).toEqual([
    true,
    0o664,
  ]);
});

test.each([
  ['{\n  "a": 1,\n}', "line 3"],
  ['{\n  // note\n  "a": 1\n}', "line 2"],
  ['{\n\n  "hooks": []\n}', "line 3"],
  [Buffer.from("\uFEFF{}", "utf16le"), "not UTF-8"],
])("a file that cannot be understood is left untouched, and the cause is named (%#)", (content, cause) => {
  const home = new Home();
  home.write(FILE, content);
  const before = snapshot(home.path(".claude"));
  expect(home.attempt(["install"])).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  expect(snapshot(home.path(".claude"))).toEqual(before);
});

test("hooks and the command work from a path with spaces, quotes and accents", () => {
  const home = new Home({ name: `José's "home" $HOME & co` });
  expect(home.run("install")).toContain('export PATH="$HOME/.local/bin:$PATH"');
  home.fire(new Transcript(home).turn("one").payload("Stop"));
  expect(home.stored()).toEqual(["one"]);
  expect(
    spawnSync(home.path(".local/bin/session-recorder"), ["doctor"], { env: home.env, encoding: "utf8" }).stdout,
  ).toContain("Recording works.");
});

test("hooks outlive the checkout, and the Node that installed them", () => {
  const home = new Home();
  const [checkout, node] = [copyOfPackage(home), home.path("old-node/bin/node")];
  fs.cpSync(process.execPath, node);
  // Some builds of Node find their libraries relative to the program.
  fs.symlinkSync(path.join(process.execPath, "../../lib"), home.path("old-node/lib"));
  expect(spawnSync(node, [home.bin, "install"], { env: home.env }).status).toBe(0);
  for (const it of [checkout, node]) fs.rmSync(it, { recursive: true });
  home.fire(new Transcript(home).turn("one").payload("Stop"), { env: { NODE_OPTIONS: "--require /no/such/file" } });
  expect(home.stored()).toEqual(["one"]);
});

test("a hook whose runtime is gone still exits with 0 in silence, and doctor puts it back", () => {
  const home = new Home().install();
  fs.rmSync(path.join(home.store, "runtime"), { recursive: true });
  home.fire(new Transcript(home).turn("one").payload("Stop"));
  expect(home.attempt(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("do not run") });
  expect(home.run("doctor", "--fix")).toContain("Recording works.");
  expect(home.stored()).toEqual(["one"]);
});

test("each harness's own variable, and the store's, are honoured", () => {
  const home = new Home();
  const variables = { CLAUDE_CONFIG_DIR: "c", CODEX_HOME: "x", GEMINI_CLI_HOME: "g", SESSION_RECORDER_HOME: "store" };
  for (const [name, folder] of Object.entries(variables)) home.env[name] = home.path(folder);
  for (const folder of ["x", "g/.gemini"]) fs.mkdirSync(home.path(folder), { recursive: true });
  new Transcript(home, { file: home.path("c/projects/p/s.jsonl") }).turn("one");
  expect(home.run("install")).toMatch(/Codex.*\n.*Hooks need review[\s\S]*Recorded 1 turn/);
  expect([events(home, "x/hooks.json"), events(home, "g/.gemini/settings.json")].map((list) => list[1])).toEqual([
    "Stop",
    "AfterAgent",
  ]);
  expect(fs.readdirSync(home.dir).sort()).toEqual([".local", "c", "g", "store", "x"]);
});

test("only the events that the installed Claude Code knows are registered", () => {
  const home = new Home();
  home.env.PATH = `${home.path("bin")}:${home.env.PATH}`;
  const installFor = (version) => {
    fs.chmodSync(home.write("bin/claude", `#!/bin/sh\necho "${version} (Claude Code)"`), 0o755);
    return events(home.install()).filter((event) => /Interrupt|StopFailure/.test(event));
  };
  expect(["2.1.358", "2.1.100", "2.0.5"].map(installFor)).toEqual([["StopFailure", "Interrupt"], ["StopFailure"], []]);
});

test("--dry-run writes nothing", () => {
  const home = new Home();
  expect(home.run("install", "--dry-run")).toContain("would update ~/.claude/settings.json");
  expect(fs.readdirSync(home.dir)).toEqual([]);
});

test("installing records what exists; after --no-backfill only later sessions; after uninstall none", () => {
  const home = new Home();
  fs.utimesSync(new Transcript(home, { at: 0 }).turn("before").file, 1000, 1000);
  home.install("--no-backfill");
  const later = new Transcript(home).turn("later");
  expect(home.requests()).toEqual(["later"]);
  expect(home.install().stored()).toEqual(["before", "later"]);
  home.run("uninstall");
  later.turn("too late");
  expect(home.requests()).toEqual(["before", "later"]);
});

test("--scope local covers only its project", () => {
  const home = new Home();
  const cwd = path.dirname(home.write("shop/README.md", ""));
  expect(home.attempt(["install", "--scope", "local"], { cwd }).status).toBe(0);
  new Transcript(home, { cwd }).turn("here");
  new Transcript(home, { cwd: "/other" }).turn("there");
  expect([home.requests(), home.requests(), events(home, "shop/.claude/settings.local.json").length]).toEqual([
    ["here"],
    ["here"],
    6,
  ]);
  expect(fs.existsSync(home.path(FILE))).toBe(false);
});

test("--mcp registers the server in each harness, and uninstall leaves only the store", () => {
  const home = new Home();
  home.write(".claude.json", '{\n  "numStartups": 3\n}');
  home.write(".codex/config.toml", '# mine\nmodel = "gpt"\n\n[mcp_servers.other]\ncommand = "x"\n');
  home.write(".gemini/settings.json", '{\n  // mine\n  "theme": "dark" // too\n}\n');
  fs.mkdirSync(home.path(".claude"));
  const before = snapshot(home.dir);
  home.install("--mcp").install();
  for (const file of Object.keys(before)) expect(home.read(file)).toMatch(/session-recorder[\s\S]*cli\.sh",\s+"mcp"/);
  expect(home.read(".claude/skills/rescue/SKILL.md")).toContain("disable-model-invocation: true");
  home.run("uninstall");
  expect(Object.fromEntries(Object.entries(snapshot(home.dir)).filter(([file]) => !file.startsWith(".pd")))).toEqual(
    before,
  );
  expect(fs.existsSync(home.db)).toBe(true);
});

test("a person's own /rescue skill is left alone", () => {
  const home = new Home();
  home.write(".claude/skills/rescue/SKILL.md", "mine");
  home.install().run("uninstall");
  expect(home.read(".claude/skills/rescue/SKILL.md")).toBe("mine");
});

test("everything in the store's folder is for its owner only", () => {
  const home = new Home().install();
  home.fire(new Transcript(home).turn("one").payload("Stop"), { env: { SESSION_RECORDER_STORE: "json" } });
  home.fire("", { event: "Stop" });
  const modes = new Set(filesIn(home.store).map((file) => fs.statSync(path.join(home.store, file)).mode & 0o777));
  expect([fs.statSync(home.store).mode & 0o777, [...modes]]).toEqual([0o700, [0o600]]);
});

test("the first command of a newer version brings the hooks along, and an older one leaves them", () => {
  const home = new Home().install();
  const settings = home.read(FILE);
  const runWith = (build) => {
    fs.writeFileSync(path.join(copyOfPackage(home), "dist/build.json"), JSON.stringify(build));
    home.run("tail");
    return /build-(\w+)/.exec(home.read(".pd/recorder/runtime/hook.sh"))[1];
  };
  expect([runWith({ version: "99.0.0", id: "newer" }), runWith({ version: "0.0.1", id: "older" })]).toEqual([
    "newer",
    "newer",
  ]);
  home.fire(new Transcript(home).turn("one").payload("Stop"));
  expect([home.stored(), home.read(FILE)]).toEqual([["one"], settings]);
});

test("install.ts installs from a checkout", () => {
  const home = new Home();
  new Transcript(home).turn("one");
  const { stdout } = spawnSync(process.execPath, ["--import", "tsx", "install.ts"], {
    cwd: ROOT,
    env: home.env,
    encoding: "utf8",
  });
  expect(stdout).toContain("Recorded 1 turn from 1 session in 1 project");
  home.fire(new Transcript(home, { at: Date.now() }).turn("two").payload("Stop"));
  expect(home.stored()).toEqual(["one", "two"]);
});

/** Counts up in a file as Claude Code writes its own: make `FILE.lock`, read, write aside, rename, remove the lock. */
const LOCKING_WRITER = `
const fs = require("node:fs");
const [file, stop] = process.argv.slice(1);
const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
let writes = 0;
for (; !fs.existsSync(stop); pause(10)) {
  try { fs.mkdirSync(file + ".lock"); } catch { continue; }
  const settings = JSON.parse(fs.readFileSync(file, "utf8"));
  pause(10);
  fs.writeFileSync(file + ".new", JSON.stringify({ ...settings, count: settings.count + 1 }));
  fs.renameSync(file + ".new", file);
  fs.rmdirSync(file + ".lock");
  writes++;
}
fs.writeFileSync(stop, String(writes));
`;

test.each([
  ["install", ["install", "--mcp"], true],
  ["uninstall", ["uninstall"], false],
  ["doctor --fix", ["doctor", "--fix"], true],
])("%s loses no write of a harness that is running, nor its own", async (name, command, isRegistered) => {
  const home = new Home();
  const file = home.write(".claude.json", '{"count":0}');
  if (name !== "install") home.install("--mcp");
  if (name === "doctor --fix") {
    home.write(".claude.json", '{"count":0}');
    home.write(FILE, "{}");
  }
  const writer = home.start(["-e", LOCKING_WRITER, file, home.path("stop")]);
  await expect.poll(() => JSON.parse(home.read(file)).count, { timeout: 20_000 }).toBeGreaterThan(0);
  home.run(...command);
  home.write("stop", "");
  expect(await writer.exited).toBe(0);
  const { count, mcpServers = {} } = JSON.parse(home.read(file));
  expect(count).toBe(Number(home.read("stop")));
  expect("session-recorder" in mcpServers).toBe(isRegistered);
});

test("install waits for a harness's lock, and keeps what was written under it", async () => {
  const home = new Home();
  home.write(".claude.json", "{}");
  fs.mkdirSync(home.path(".claude.json.lock"));
  const installer = home.start([home.bin, "install", "--mcp"]);
  await expect.poll(() => fs.existsSync(path.join(home.store, "runtime")), { timeout: 20_000 }).toBe(true);
  home.write(".claude.json", '{"account":"kept"}');
  fs.rmdirSync(home.path(".claude.json.lock"));
  expect(await installer.exited).toBe(0);
  expect(Object.keys(JSON.parse(home.read(".claude.json")))).toEqual(["account", "mcpServers"]);
});

test("a lock that a dead process left does not stop install, and none is left behind", () => {
  const home = new Home();
  fs.mkdirSync(home.path(".claude.json.lock"));
  fs.utimesSync(home.path(".claude.json.lock"), 0, 0);
  expect(home.install("--mcp").read(".claude.json")).toContain("session-recorder");
  expect(fs.readdirSync(home.dir, { recursive: true }).filter((name) => name.endsWith(".lock"))).toEqual([]);
});
