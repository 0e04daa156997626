// Turns Claude Code's records, from 1.0 on, into events.
import { asCount, asList, asObject, asText, asTime, type Json } from "../../system/json.js";
import { fingerprint, type Status } from "../../turn.js";
import { textsOf } from "../common.js";
import {
  agentKey,
  COPIED_FROM,
  callAlias,
  commandAlias,
  type Listener,
  promptAlias,
  type Tokens,
  type TurnEvent,
} from "../events.js";
import type { FileIdentity, Reader } from "../harness.js";
import { classify } from "./prompt.js";
import { type QueueState, queuedCommand, queueOperation } from "./queue.js";
import { AGENT_TOOLS, callOf, findingOf, intentOf, resultOf } from "./tools.js";

/** Background tasks whose notification can still find its way back to the launching turn. */
const MAX_TASKS = 64;

const BOOKKEEPING =
  /^(?:api-request.*|file-history-.*|system|summary|last-prompt|call-started|declined-call|cost-state|relocated|worktree-state|mode|permission-mode|atis-latch|tools-used|agent-(?:name|color|setting)|tag|pr-link)$/;
/** Runs that the harness starts for itself. Their files hold no work of a turn. */
const HOUSEKEEPING_AGENT = /^a(?:compact|prompt_suggestion)-/;

interface Opening {
  id: string;
  at: string | null;
  text: string;
  cwd: string;
  copied: boolean;
}

interface State {
  /** The turn, or subagent run, that records belong to now. */
  key: string | null;
  branch: string;
  /** A slash command that opens a turn if the model gets it. */
  command: Opening | null;
  /** Pairs of a call or task id and the turn that launched it. */
  tasks: [string, string][];
  queue: QueueState;
  hasCustomTitle: boolean;
  isWarmup: boolean;
}

export class ClaudeReader implements Reader {
  readonly state: State;
  private readonly file: FileIdentity;
  private readonly listener: Listener;
  private readonly agentId: string;
  private at: string | null = null;

  constructor(file: FileIdentity, state: unknown, listener: Listener) {
    this.file = file;
    this.listener = listener;
    this.agentId = file.role === "main" ? "" : asText(/agent-([^/]+?)(?:\.meta)?\.jsonl?$/.exec(file.name)?.[1]);
    this.state = (state as State | null) ?? {
      key: null,
      branch: "",
      command: null,
      tasks: [],
      queue: { waiting: [], removed: [], attached: [] },
      hasCustomTitle: false,
      isWarmup: false,
    };
  }

  read(record: Json): void {
    if (this.file.role === "side") {
      if (asText(record.toolUseId)) this.listener.link(agentKey(this.agentId), callAlias(asText(record.toolUseId)));
    } else if (record.type === "progress") {
      this.linkAgent(asObject(record.data).agentId);
    } else if (!this.state.isWarmup && !HOUSEKEEPING_AGENT.test(this.agentId)) {
      this.at = asTime(record.timestamp);
      this.dispatch(record, asText(record.type));
    }
  }

  private dispatch(record: Json, type: string): void {
    const { state } = this;
    const attachment = asObject(record.attachment);
    if (type === "user") this.user(record);
    else if (type === "assistant") this.assistant(record);
    else if (type === "queue-operation") this.emit(...queueOperation(state.queue, record));
    else if (type === "attachment") {
      if (attachment.type === "queued_command" && !this.agentId) this.emit(...queuedCommand(state.queue, attachment));
    } else if (type === "custom-title") {
      state.hasCustomTitle = true;
      this.listener.title(asText(record.customTitle));
    } else if (type === "ai-title") {
      if (!state.hasCustomTitle) this.listener.title(asText(record.aiTitle));
    } else if (record.subtype === "local_command") state.command = null;
    else if (!BOOKKEEPING.test(type)) this.listener.unknown(type);
  }

  private emit(...events: (TurnEvent | undefined)[]): void {
    for (const event of events) if (event && this.state.key) this.listener.event(this.state.key, this.at, event);
  }

  private setStatus(status: Status): void {
    this.emit({ kind: "status", status });
  }

  private linkAgent(id: unknown): void {
    if (asText(id) && this.state.key) this.listener.link(agentKey(asText(id)), this.state.key);
  }

  private rememberTask(id: string): void {
    const { tasks, key } = this.state;
    if (id && key && tasks.push([id, key]) > MAX_TASKS) tasks.shift();
  }

  private switchTo(key: string): void {
    if (key === this.state.key) return;
    this.emit({ kind: "superseded" });
    this.state.key = key;
    this.state.branch = "";
  }

  private noteBranch(record: Json): void {
    const name = asText(record.gitBranch);
    if (!name || name === this.state.branch) return;
    this.state.branch = name;
    this.emit({ kind: "branch", name });
  }

  /** The session that a fork copied this record from. `session_id` will not do: it also survives `/clear`. */
  private noteSource(record: Json): boolean {
    const source = asText(asObject(record.forkedFrom).sessionId ?? record.requestSessionId ?? record.sessionId);
    const copied = source !== "" && source !== this.file.session_id;
    if (copied) this.listener.link(COPIED_FROM + source, source);
    return copied;
  }

  private open({ id, at, text, cwd, copied }: Opening): void {
    const key = fingerprint("claude", id);
    this.switchTo(key);
    this.state.command = null;
    this.state.queue.removed = [];
    this.state.queue.attached = [];
    this.listener.event(key, at, { kind: "request", text, cwd, copied });
  }

  private user(record: Json): void {
    const { content } = asObject(record.message);
    const results = asList(content)
      .map(asObject)
      .filter((block) => block.type === "tool_result");
    for (const block of results) this.result(record, block);
    if (results.length > 0) return;
    if (this.agentId) this.assignment(record, textsOf(content).join("\n"));
    else if (!record.isSidechain) this.prompt(record, content);
  }

  private prompt(record: Json, content: unknown): void {
    const { state } = this;
    const prompt = classify(record, content);
    const fromAnotherSession = this.noteSource(record);
    if (prompt.kind === "request" || prompt.kind === "command") {
      const { text } = prompt;
      const rewrittenByFork =
        Boolean(record.turnPromptId && record.promptId) && record.turnPromptId !== record.promptId;
      const id = asText(record.uuid) || `${this.file.session_id}\n${this.at}\n${text}`;
      const opening = { id, at: this.at, text, cwd: asText(record.cwd), copied: fromAnotherSession || rewrittenByFork };
      if (prompt.kind === "command") {
        state.command = opening;
        // Marks where the turn's records begin, should it become one.
        this.listener.event(fingerprint("claude", id), this.at, { kind: "status", status: "open" });
        return;
      }
      this.open(opening);
      this.noteBranch(record);
    } else if (prompt.kind === "notification") {
      this.switchTo(state.tasks.findLast(([id]) => id === prompt.callId)?.[1] ?? state.key ?? "");
    } else if (prompt.kind === "local-output") state.command = null;
    else if (prompt.kind === "interruption") this.setStatus("interrupted");
    // Before `turnOrigin` existed, the model did not answer a shell escape.
    else if (prompt.kind === "shell-output") this.setStatus(record.turnOrigin ? "open" : "complete");
    else if (record.hookFeedback) this.setStatus("open");
    else if (state.command && record.isMeta && !/^(?:Caveat:|<local-command)/.test(textsOf(content)[0] ?? "")) {
      this.open(state.command);
    }
    const promptId = asText(record.turnPromptId) || (prompt.kind === "request" ? asText(record.promptId) : "");
    if (promptId && state.key) this.listener.link(promptAlias(promptId), state.key);
  }

  /** A subagent that is continued later starts a new run, which belongs to the turn that continued it. */
  private assignment(record: Json, text: string): void {
    const { state } = this;
    if (record.isMeta || record.isCompactSummary || /^(?:\[Request interrupted|<task-notification>)/.test(text)) return;
    state.isWarmup = state.key === null && text === "Warmup";
    if (state.isWarmup) return;
    state.key = agentKey(state.key === null ? this.agentId : `${this.agentId}:${asText(record.uuid)}`);
    this.emit({ kind: "assignment", text });
  }

  private result(record: Json, block: Json): void {
    const details = asObject(record.toolUseResult);
    const result = resultOf(block, details, asText(record.cwd));
    // A resume writes this result for the call that a kill cut off, perhaps days later.
    if (record.toolCallEnded === "end_unknown") return;
    this.emit(result, record.isSidechain && !details.task ? undefined : findingOf(details, result));
    this.linkAgent(details.agentId);
    const taskId = asText(details.backgroundTaskId) || (details.isAsync ? asText(details.agentId) : "");
    if (!taskId) return;
    this.rememberTask(result.id);
    this.rememberTask(taskId);
  }

  private assistant(record: Json): void {
    const { state } = this;
    const message = asObject(record.message);
    // In 1.0, a subagent's records sit in the session's own file.
    const bySubagent = Boolean(record.isSidechain) && !this.agentId;
    if (this.agentId) state.key ??= agentKey(this.agentId);
    else this.noteSource(record);
    if (state.command && (message.model !== "<synthetic>" || record.isApiErrorMessage)) this.open(state.command);
    if (message.model === "<synthetic>" || record.isApiErrorMessage) {
      if (record.isApiErrorMessage && !bySubagent) this.setStatus("error");
      return;
    }
    const blocks: Json[] =
      typeof message.content === "string" ? [{ text: message.content }] : asList(message.content).map(asObject);
    for (const block of blocks) {
      if (block.type === "tool_use") this.call(block, asText(record.cwd), bySubagent);
      else if (asText(block.text).trim()) this.emit({ kind: bySubagent ? "note" : "text", text: asText(block.text) });
    }
    const id = asText(message.id) || asText(record.uuid);
    this.emit({ kind: "usage", message: id, model: asText(message.model), tokens: tokensOf(message), bySubagent });
    if (bySubagent) return;
    this.noteBranch(record);
    const status = record.isAbortedMidStream ? "interrupted" : statusAfter(blocks, asText(message.stop_reason));
    this.emit({ kind: "status", status, isAssumed: status === "complete" && !message.stop_reason });
  }

  private call(block: Json, cwd: string, bySubagent: boolean): void {
    const call = callOf(block, cwd);
    this.emit({ ...call, bySubagent }, bySubagent ? undefined : intentOf(call));
    if (!this.state.key) return;
    if (AGENT_TOOLS.includes(call.tool)) this.listener.link(callAlias(call.id), this.state.key);
    const input = asObject(call.input);
    const invoked = ["Skill", "SlashCommand"].includes(call.tool) && asText(input.skill ?? input.command).split(" ")[0];
    if (invoked) this.listener.link(commandAlias(invoked), this.state.key);
  }
}

/** Older versions leave `stop_reason` null, so there a text is the end until more follows, unless it ends in a colon. */
function statusAfter(blocks: Json[], stopReason: string): Status {
  if (["tool_use", "max_tokens", "pause_turn"].includes(stopReason)) return "open";
  if (blocks.some((block) => block.type === "tool_use")) return "open";
  // A thinking record carries `end_turn` before the text is written.
  const last = blocks.at(-1)?.text;
  if (blocks.length > 0 && typeof last !== "string") return "open";
  return stopReason || /[^:\s]$/.test(asText(last).trimEnd().slice(-1)) ? "complete" : "open";
}

function tokensOf(message: Json): Tokens {
  const usage = asObject(message.usage);
  return [
    asCount(usage.input_tokens),
    asCount(usage.output_tokens),
    asCount(usage.cache_read_input_tokens),
    asCount(usage.cache_creation_input_tokens),
  ];
}
