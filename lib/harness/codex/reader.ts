// Turns Codex's rollout records, from 0.46 on, into events.
import { asCount, asObject, asText, asTime, type Json } from "../../system/json.js";
import { fingerprint, type Status } from "../../turn.js";
import { textsOf } from "../common.js";
import { agentKey, CONTINUES, type Listener, promptAlias, type Tokens, type TurnEvent } from "../events.js";
import type { FileIdentity, Reader } from "../harness.js";
import { callOf, commandText, editsOf, planOf, resultOf } from "./tools.js";

const BOOKKEEPING = ["world_state", "token_usage_record", "compacted", "inter_agent_communication_metadata"];
/** Calls whose output may still come. Bounds the saved state when outputs never do. */
const MAX_OPEN_CALLS = 64;

interface State {
  thread: string;
  /** A subagent's records below this ordinal copy its parent's history. */
  firstOwnOrdinal: number;
  /** The turn between `task_started` and its end. Before 0.130 there are no such records. */
  turnId: string;
  /** The turn that has the latest request. */
  key: string | null;
  openCalls: string[];
  cwd: string;
  branch: string;
  model: string;
  totalTokens: number;
}

export class CodexReader implements Reader {
  readonly state: State;
  private readonly file: FileIdentity;
  private readonly listener: Listener;
  private at: string | null = null;
  /** Every record names its turn, and hashing each would take a fifth of the reading time. */
  private hashed = { turnId: "", key: "" };
  /** Where the current record's events go. */
  private key: string | null = null;

  constructor(file: FileIdentity, state: unknown, listener: Listener) {
    this.file = file;
    this.listener = listener;
    this.state = (state as State | null) ?? {
      thread: "",
      firstOwnOrdinal: 0,
      turnId: "",
      key: null,
      openCalls: [],
      cwd: file.cwd ?? "",
      branch: "",
      model: "",
      totalTokens: 0,
    };
  }

  read(record: Json): void {
    const { state } = this;
    const payload = asObject(record.payload);
    if (typeof record.ordinal === "number" && record.ordinal < state.firstOwnOrdinal) return;
    // Items can arrive after their turn has ended, so their own id comes first.
    const turnId = asText(payload.turn_id) || state.turnId;
    this.key = turnId ? this.keyOf(turnId) : state.key;
    this.at = asTime(record.timestamp);
    if (record.type === "session_meta") this.sessionMeta(payload);
    else if (record.type === "event_msg") this.event(payload);
    else if (record.type === "response_item") this.responseItem(payload);
    else if (record.type === "turn_context") {
      state.cwd = asText(payload.cwd) || state.cwd;
      state.model = asText(payload.model) || state.model;
    } else if (!BOOKKEEPING.includes(asText(record.type))) this.listener.unknown(asText(record.type));
  }

  private keyOf(turnId: string): string {
    if (this.file.role === "agent") return agentKey(`run:${turnId}`);
    if (this.hashed.turnId !== turnId) this.hashed = { turnId, key: fingerprint("codex", turnId) };
    return this.hashed.key;
  }

  private emit(...events: (TurnEvent | undefined)[]): void {
    for (const event of events) if (event && this.key) this.listener.event(this.key, this.at, event);
  }

  private setStatus(status: Status): void {
    this.emit({ kind: "status", status });
  }

  private sessionMeta(meta: Json): void {
    const { state } = this;
    if (state.thread) return;
    state.thread = asText(meta.id);
    state.firstOwnOrdinal = asCount(meta.subagent_history_start_ordinal);
    state.branch = asText(asObject(meta.git).branch);
    const parent = asText(meta.forked_from_id);
    if (parent && parent !== this.file.session_id) this.listener.link(CONTINUES + parent, parent);
  }

  private event(event: Json): void {
    const { state } = this;
    if (event.type === "task_started") this.taskStarted(event);
    else if (event.type === "item_completed") this.item(asObject(event.item));
    else if (event.type === "user_message") this.userMessage(asText(event.message));
    else if (event.type === "agent_message") this.agentMessage(asText(event.message), event.phase);
    else if (event.type === "patch_apply_end") this.fileChange(event, asText(event.call_id), event.success === true);
    else if (event.type === "token_count") this.tokenCount(asObject(event.info));
    else if (event.type === "task_complete" || event.type === "turn_aborted") {
      this.setStatus(event.type === "turn_aborted" ? "interrupted" : event.error ? "error" : "complete");
      state.turnId = "";
    }
  }

  private taskStarted(event: Json): void {
    this.state.turnId = asText(event.turn_id);
    if (!this.key || !this.state.turnId) return;
    // Marks where the turn's records begin. It becomes a turn only with a request: `!command` and /compact have none.
    this.setStatus("open");
    if (this.file.role === "main") this.listener.link(promptAlias(this.state.turnId), this.key);
    else {
      this.emit({ kind: "assignment", text: "" });
      if (asText(event.root_turn_id)) this.listener.link(this.key, fingerprint("codex", asText(event.root_turn_id)));
    }
  }

  private userMessage(message: string): void {
    const { state } = this;
    const text = withoutEditorContext(message) || "[Image]";
    if (this.file.role === "agent") {
      this.emit({ kind: "assignment", text });
    } else if (state.turnId && this.key === state.key) {
      this.emit({ kind: "followup", text });
    } else {
      if (state.key) this.listener.event(state.key, this.at, { kind: "superseded" });
      if (this.key === state.key) this.key = fingerprint("codex", `${this.file.session_id}\n${this.at}\n${text}`);
      state.key = this.key;
      this.emit(
        { kind: "request", text, cwd: state.cwd },
        state.branch ? { kind: "branch", name: state.branch } : undefined,
      );
    }
  }

  /** Stop fires before `task_complete` is written, so the final answer itself ends the turn. */
  private agentMessage(text: string, phase: unknown): void {
    if (!text.trim()) return;
    this.emit({ kind: "text", text });
    this.setStatus(phase === "commentary" ? "open" : "complete");
  }

  private item(item: Json): void {
    const id = asText(item.id);
    if (item.type === "UserMessage") this.userMessage(textsOf(item.content).join("\n"));
    else if (item.type === "AgentMessage") this.agentMessage(textsOf(item.content).join(""), item.phase);
    else if (item.type === "FileChange") this.fileChange(item, id, item.status === "completed");
    else if (item.type === "Plan") this.emit({ kind: "plan", text: asText(item.text) });
    else if (item.type === "SubAgentActivity" && this.key)
      this.listener.link(agentKey(asText(item.agent_thread_id)), this.key);
    else if (item.type === "CommandExecution" && item.source !== "user_shell") {
      const command = commandText(item.command);
      if (!this.state.openCalls.includes(id)) {
        this.emit({ kind: "call", id, tool: "exec_command", target: command, command, input: { command } });
      }
      this.emit({ kind: "result", id, failed: item.status !== "completed", output: asText(item.aggregated_output) });
    }
  }

  private fileChange(change: Json, id: string, succeeded: boolean): void {
    const edits = editsOf(change.changes);
    if (!this.state.openCalls.includes(id)) {
      const target = edits.map((edit) => edit.path).join(", ");
      this.emit({ kind: "call", id, tool: "apply_patch", target, input: {}, edits });
    }
    this.emit({ kind: "result", id, failed: !succeeded, output: asText(change.stdout) + asText(change.stderr), edits });
  }

  private responseItem(item: Json): void {
    const { openCalls } = this.state;
    const type = asText(item.type);
    if (type.endsWith("_call_output")) {
      this.emit(resultOf(item));
      this.state.openCalls = openCalls.filter((id) => id !== item.call_id);
    } else if (type.endsWith("_call")) {
      const call = callOf(item, this.state.cwd);
      this.emit(call, planOf(call));
      // A search that the provider runs has no id, and no output follows.
      if (!call.id) this.emit({ kind: "result", id: "", failed: false, output: "" });
      else if (openCalls.push(call.id) > MAX_OPEN_CALLS) openCalls.shift();
      this.setStatus("open");
    }
  }

  /** The count is repeated whenever rate limits change, so only a new total is a new message. */
  private tokenCount(info: Json): void {
    const total = asCount(asObject(info.total_token_usage).total_tokens);
    if (!total || total === this.state.totalTokens) return;
    this.state.totalTokens = total;
    const usage = asObject(info.last_token_usage);
    const [cached, written] = [asCount(usage.cached_input_tokens), asCount(usage.cache_write_input_tokens)];
    const tokens: Tokens = [
      asCount(asCount(usage.input_tokens) - cached - written),
      asCount(usage.output_tokens),
      cached,
      written,
    ];
    this.emit({ kind: "usage", message: String(total), model: this.state.model, tokens });
  }
}

/** The editor extension puts its open tabs and selection before the request. */
function withoutEditorContext(message: string): string {
  const marker = "## My request for Codex:";
  const start = message.startsWith("# Context from my IDE setup") ? message.indexOf(marker) : -1;
  return (start < 0 ? message : message.slice(start + marker.length)).trim();
}
