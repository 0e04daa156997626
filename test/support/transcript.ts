// Writes Claude Code transcripts for the cases that no recorded scenario has. They are in the older, unmarked format.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

export const daysAgo = (days) => Date.now() - days * 86_400_000;

export class Transcript {
  constructor(home, { cwd = home.dir, id = randomUUID(), at = Date.now() - 600_000, file, common = {} } = {}) {
    Object.assign(this, { cwd, id, at, common });
    this.file = file ?? home.path(".claude/projects", cwd.replace(/[^A-Za-z0-9]/g, "-"), `${id}.jsonl`);
    this.sideFolder = this.file.replace(/\.jsonl$/, "");
  }

  line(record) {
    this.at += 1000;
    const base = {
      parentUuid: null,
      uuid: randomUUID(),
      timestamp: new Date(this.at).toISOString(),
      sessionId: this.id,
    };
    return JSON.stringify({ ...base, cwd: this.cwd, gitBranch: "main", ...this.common, ...record });
  }

  raw(bytes) {
    fs.mkdirSync(path.dirname(this.file), { recursive: true });
    fs.appendFileSync(this.file, bytes);
    return this;
  }

  add(record) {
    return this.raw(`${this.line(record)}\n`);
  }

  userLine(content, more) {
    return this.line({ type: "user", message: { role: "user", content }, ...more });
  }

  user(content, more) {
    return this.raw(`${this.userLine(content, more)}\n`);
  }

  assistant(content, message, more) {
    const usage = { input_tokens: 10, output_tokens: 5 };
    return this.add({
      type: "assistant",
      message: { id: `msg_${randomUUID()}`, model: "test-model", content, usage, ...message },
      ...more,
    });
  }

  say(text, more) {
    return this.assistant([{ type: "text", text }], { stop_reason: "end_turn" }, more);
  }

  turn(request, response = "Done.") {
    return this.user(request).say(response);
  }

  /** A call without its result. */
  call(name, input, more) {
    this.callId = `toolu_${randomUUID()}`;
    return this.assistant([{ type: "tool_use", id: this.callId, name, input }], { stop_reason: "tool_use" }, more);
  }

  tool(name, input, { output = "ok", failed = false, details, ...more } = {}) {
    this.call(name, input, more);
    return this.user([{ type: "tool_result", tool_use_id: this.callId, content: output, is_error: failed }], {
      toolUseResult: details,
      ...more,
    });
  }

  edit(file, before, after, options) {
    return this.tool("Edit", { file_path: file, old_string: before, new_string: after }, options);
  }

  /** A subagent's own file, beside the session's (2.0) or in its folder (2.1). */
  agent(agentId, layout) {
    const folder = layout === "flat" ? path.dirname(this.file) : path.join(this.sideFolder, "subagents");
    const file = path.join(folder, `agent-${agentId}.jsonl`);
    return new Transcript(undefined, {
      cwd: this.cwd,
      id: this.id,
      at: this.at,
      file,
      common: { isSidechain: true, agentId },
    });
  }

  /** A copy in a new session, marked as `/branch` marks it. */
  fork(home) {
    const fork = new Transcript(home, { cwd: this.cwd, at: this.at });
    for (const line of this.text().trim().split("\n")) {
      fork.raw(`${JSON.stringify({ ...JSON.parse(line), sessionId: fork.id, forkedFrom: { sessionId: this.id } })}\n`);
    }
    return fork;
  }

  text() {
    return fs.readFileSync(this.file, "utf8");
  }

  delete() {
    for (const it of [this.file, this.sideFolder]) fs.rmSync(it, { recursive: true, force: true });
    return this;
  }

  payload(event, more) {
    return { hook_event_name: event, session_id: this.id, transcript_path: this.file, cwd: this.cwd, ...more };
  }
}
