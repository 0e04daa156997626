// A scratch home in which the built product runs as it would for a person.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { BIN, cleanEnvironment, filesIn, hookCommandIn, parseLines, write } from "./files.js";

export class Home {
  /** It is removed when the test ends, unless `keep` is set for a `beforeAll`. */
  constructor({ name = "home", keep = false } = {}) {
    this.top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "recorder-test-")));
    this.dir = path.join(this.top, name);
    this.store = this.path(".pd/recorder");
    this.db = path.join(this.store, "turns.db");
    this.env = cleanEnvironment(this.dir);
    this.bin = BIN;
    this.children = [];
    fs.mkdirSync(this.dir);
    if (!keep) onTestFinished(() => this.remove());
  }

  remove() {
    for (const child of this.children) child.kill("SIGKILL");
    fs.rmSync(this.top, { recursive: true, force: true, maxRetries: 5 });
  }

  path(...names) {
    return path.join(this.dir, ...names);
  }

  write(name, content) {
    return write(this.path(name), content);
  }

  read(name) {
    return fs.readFileSync(path.resolve(this.dir, name), "utf8");
  }

  configure(config) {
    fs.mkdirSync(this.store, { recursive: true, mode: 0o700 });
    this.write(".pd/recorder/config.json", JSON.stringify(config));
  }

  attempt(args, { env, ...options } = {}) {
    const defaults = { cwd: this.dir, env: { ...this.env, ...env }, encoding: "utf8", maxBuffer: 2 ** 30 };
    return spawnSync(process.execPath, [this.bin, ...args], { ...defaults, ...options });
  }

  /** Runs a command that must succeed, and returns its stdout. */
  run(...args) {
    const { status, stdout, stderr } = this.attempt(args);
    expect(status, `${args.join(" ")}: ${stderr}`).toBe(0);
    return stdout;
  }

  json(...args) {
    return parseLines(this.run(...args, "--json"));
  }

  install(...args) {
    this.run("install", ...args);
    return this;
  }

  capture() {
    this.run("capture", "--all-projects");
    return this;
  }

  turns() {
    return this.json("tail", "--all-projects", "--limit", "1000000");
  }

  requests() {
    return this.turns().map((turn) => turn.request);
  }

  /** Reads the store directly, so that no catch-up hides what a hook missed. */
  query(sql, ...values) {
    const db = new Sqlite(this.db);
    try {
      const statement = db.prepare(sql);
      return statement.reader ? statement.all(...values) : statement.run(...values);
    } finally {
      db.close();
    }
  }

  stored(column = "request") {
    return this.query(`SELECT ${column} AS value FROM turns ORDER BY started_at, doc`).map((row) => row.value);
  }

  /** Holds the store's write lock until the returned function is called. */
  lock() {
    const db = new Sqlite(this.db);
    db.exec("BEGIN IMMEDIATE");
    return () => db.close();
  }

  fallbackFiles() {
    return filesIn(path.join(this.store, "fallback"));
  }

  /** The names of the store's files that hold a text. */
  filesHolding(text) {
    return filesIn(this.store).filter((name) => fs.readFileSync(path.join(this.store, name)).includes(text));
  }

  hookCommand(event, harness = "claude") {
    return hookCommandIn(this.dir, harness, event);
  }

  /** Fires a registered hook as the harness would. It must exit with 0, and be silent except at SessionStart. */
  fire(payload, { harness = "claude", event = payload.hook_event_name, env } = {}) {
    const input = typeof payload === "string" ? payload : JSON.stringify(payload);
    const options = { cwd: this.dir, env: { ...this.env, ...env }, input, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync("/bin/sh", ["-c", this.hookCommand(event, harness)], options);
    expect({ status, noise: stderr + (event === "SessionStart" ? "" : stdout) }).toEqual({ status: 0, noise: "" });
    return stdout ? JSON.parse(stdout) : undefined;
  }

  /** Starts Node without waiting for it. `exited` resolves to its exit code. */
  start(args, { env, input = "", stdout = "ignore" } = {}) {
    const child = spawn(process.execPath, args, {
      cwd: this.dir,
      env: { ...this.env, ...env },
      stdio: ["pipe", stdout, "ignore"],
    });
    child.stdin.on("error", () => {}).end(input);
    this.children.push(child);
    return Object.assign(child, { exited: once(child, "exit").then(([code]) => code) });
  }

  startStopHook(payload, env) {
    return this.start([path.join(path.dirname(this.bin), "hook.cjs"), "stop", "claude"], {
      env,
      input: JSON.stringify(payload),
    });
  }

  /** A process that stands in for the harness, with the variable that names it to hooks. */
  harnessProcess() {
    const child = this.start(["-e", "setTimeout(() => {}, 600000)"]);
    const kill = () => child.kill("SIGKILL") && child.exited;
    return { env: { CLAUDE_PID: String(child.pid) }, kill };
  }
}
