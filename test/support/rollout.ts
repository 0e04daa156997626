// Writes Codex rollouts for the cases that no recorded scenario has. They are in the format without items.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

let clock = Date.now() - 3_600_000;

/** Codex's ids begin with the time that they were made. */
export function timedId() {
  clock += 1000;
  const time = clock.toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

export const addingPatch = (file, line = "x") => `*** Begin Patch\n*** Add File: ${file}\n+${line}\n*** End Patch`;
export const exited = (code, output = "") =>
  `Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code ${code}\nOutput:\n${output}`;
export const running = (id, output = "") =>
  `Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID ${id}\nOutput:\n${output}`;
export const scriptOutput = (...texts) =>
  ["Script completed\nWall time 1 seconds\nOutput:\n", ...texts].map((text) => ({ type: "input_text", text }));

export class Rollout {
  constructor(home, meta = {}) {
    this.id = timedId();
    this.file = home.path(`.codex/sessions/2026/07/01/rollout-2026-07-01T10-00-00-${this.id}.jsonl`);
    this.records = [];
    this.total = 0;
    fs.mkdirSync(path.dirname(this.file), { recursive: true });
    this.meta(meta);
  }

  add(type, payload) {
    clock += 1000;
    this.records.push([type, payload]);
    fs.appendFileSync(this.file, `${JSON.stringify({ timestamp: new Date(clock).toISOString(), type, payload })}\n`);
    return this;
  }

  meta(more) {
    return this.add("session_meta", { id: this.id, timestamp: new Date(clock).toISOString(), cwd: "/p", ...more });
  }

  /** Repeats another rollout's records with new times, as a fork does. */
  copy(other) {
    for (const [type, payload] of other.records) this.add(type, payload);
    this.total = other.total;
    return this;
  }

  event(type, more) {
    return this.add("event_msg", { type, ...more });
  }

  item(type, more) {
    return this.add("response_item", { type, ...more });
  }

  start(turn_id = timedId(), more = {}) {
    this.task = turn_id;
    return this.event("task_started", { turn_id, ...more });
  }

  ask(message) {
    return this.start().event("user_message", { message });
  }

  end(message = "Done.") {
    return this.event("agent_message", { message, phase: "final_answer" }).event("task_complete", {
      turn_id: this.task,
    });
  }

  tokens(count) {
    this.total += count;
    const info = { last_token_usage: { input_tokens: count }, total_token_usage: { total_tokens: this.total } };
    return this.event("token_count", { info });
  }

  /** A text as `input` makes it a freeform call. Without `output`, it is cut off. */
  tool(name, input, output, call_id = `call_${randomUUID()}`) {
    const type = typeof input === "string" ? "custom_tool_call" : "function_call";
    this.item(type, {
      name,
      call_id,
      ...(typeof input === "string" ? { input } : { arguments: JSON.stringify(input) }),
    });
    return output === undefined ? this : this.item(`${type}_output`, { call_id, output });
  }

  patch(file) {
    return this.tool("apply_patch", addingPatch(file), `Success. Updated the following files:\nA ${file}`);
  }
}
