// A repository in which made-up sessions work. Each edit is both recorded and done on the disk.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parseLines, write } from "../support/files.js";
import { Home } from "../support/home.js";
import { exited, Rollout } from "../support/rollout.js";
import { daysAgo, Transcript } from "../support/transcript.js";

const shown = (text: string): string => text.replaceAll("\r\n", "\n");

export class Workshop {
  readonly home = new Home();
  readonly dir: string = this.home.path("shop");
  claude = new Transcript(this.home, { cwd: this.dir });
  private backups = 0;

  /** With `files`, it is a repository that has had them committed for a long time. */
  constructor(files?: Record<string, string | Buffer>) {
    fs.mkdirSync(this.dir);
    if (!files) return;
    for (const [name, content] of Object.entries({ "README.md": "# Shop\n", ...files })) this.put(name, content);
    this.git("init", "-q");
    this.commit(daysAgo(30));
  }

  path(name: string): string {
    return path.join(this.dir, name);
  }

  put(name: string, content: string | Buffer): void {
    write(this.path(name), content);
  }

  read(name: string): string {
    return fs.readFileSync(this.path(name), "utf8");
  }

  git(...args: string[]): string {
    return this.gitAt(Date.now(), args);
  }

  private gitAt(time: number, args: string[]): string {
    const env = { ...this.home.env, GIT_COMMITTER_DATE: new Date(time).toISOString() };
    const identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
    return execFileSync("git", [...identity, ...args], { cwd: this.dir, env, encoding: "utf8", stdio: "pipe" });
  }

  commit(time: number = Date.now()): void {
    this.git("add", "-A");
    this.gitAt(time, ["commit", "-qm", "Work"]);
  }

  wipe(): void {
    this.git("reset", "-q", "--hard");
    this.git("clean", "-qfd");
  }

  write(name: string, content: string): void {
    const [filePath, isNew] = [this.path(name), !fs.existsSync(this.path(name))];
    const originalFile = isNew ? null : shown(this.read(name));
    const details = { type: isNew ? "create" : "update", filePath, content, structuredPatch: [], originalFile };
    this.claude.tool("Write", { file_path: filePath, content }, { details });
    this.put(name, content);
  }

  /** A subagent's result, and that for a long file, lack the original. */
  edit(name: string, oldString: string, newString: string, { withOriginal = true } = {}): void {
    const [filePath, text] = [this.path(name), this.read(name)];
    const details = {
      filePath,
      oldString,
      newString,
      structuredPatch: [],
      originalFile: withOriginal ? shown(text) : null,
    };
    this.claude.edit(filePath, oldString, newString, { details });
    const edited = shown(text).replace(oldString, () => newString);
    this.put(name, text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited);
  }

  look(name: string, startLine = 1, count?: number): void {
    const lines = shown(this.read(name)).split("\n");
    const part = lines.slice(startLine - 1, count && startLine - 1 + count);
    const file = {
      filePath: this.path(name),
      content: part.join("\n"),
      startLine,
      numLines: part.length,
      totalLines: lines.length,
    };
    this.claude.tool("Read", { file_path: file.filePath }, { details: { type: "text", file } });
  }

  /** It is only recorded. */
  shell(command: string, output = ""): void {
    this.claude.tool("Bash", { command }, { output });
  }

  backUp(name: string): void {
    const backupFileName = `abc@v${++this.backups}`;
    this.home.write(`.claude/file-history/${this.claude.id}/${backupFileName}`, fs.readFileSync(this.path(name)));
    const backup = { backupFileName, backupTime: new Date(this.claude.at + 500).toISOString() };
    this.claude.raw(
      `${JSON.stringify({ type: "file-history-snapshot", snapshot: { trackedFileBackups: { [name]: backup } } })}\n`,
    );
  }

  /** A Codex turn that applies patches and runs commands. It is only recorded. */
  codex(request: string, ...work: string[]): Rollout {
    const rollout = new Rollout(this.home, { cwd: this.dir }).ask(request);
    for (const text of work) {
      if (!text.startsWith("***")) rollout.tool("exec_command", { cmd: text }, exited(0));
      else
        rollout.tool("apply_patch", `*** Begin Patch\n${text}\n*** End Patch`, "Success. Updated the following files:");
    }
    return rollout.end();
  }

  attempt(...args: string[]): ReturnType<Home["attempt"]> {
    return this.home.capture().attempt(["recover", ...args], { cwd: this.dir });
  }

  /** What `recover` lists, by the files' names. */
  preview(...args: string[]): Record<string, Record<string, unknown>> {
    const { status, stdout, stderr } = this.attempt(...args, "--json");
    if (status !== 0) throw new Error(stderr);
    return Object.fromEntries(parseLines(stdout).map((it) => [path.relative(this.dir, it.path), it]));
  }

  /** What `recover --to` writes of one file, and its row. */
  recovered(name: string, ...args: string[]): Record<string, unknown> {
    const out = fs.mkdtempSync(this.home.path("out-"));
    const row = this.preview(name, "--to", out, ...args)[name];
    return row ? { ...row, text: fs.readFileSync(path.join(out, name), "utf8") } : {};
  }

  turnId(request: string): string {
    return this.home
      .capture()
      .turns()
      .find((turn) => turn.request === request).fingerprint;
  }
}
