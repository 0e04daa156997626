// Turns Codex's rollout records, from 0.39 on, into events. Codex logs a "task" from `task_started` to its end. Most
// tasks are turns, but a shell escape or a compaction is none, and a goal takes many tasks for one turn.

import { crc32 } from "node:zlib";
import { agentKey, CONTINUES, type Listener, originalAlias, promptAlias, type Tokens } from "../../model/events.js";
import type { FileIdentity } from "../../model/file.js";
import { fingerprint } from "../../model/fingerprint.js";
import type { Status } from "../../model/turn.js";
import { asCount, asObject, asText, asTime, isObject, type Json } from "../../util/json.js";
import type { Parser, Reader } from "../harness.js";
import { textsOf } from "../shared/common.js";
import { EventWriter, NO_TURN_YET, type WriterState } from "../shared/event-writer.js";
import { goalNews, promptOf, reportOf } from "./prompt.js";
import { CodexTools, type ToolState } from "./tools.js";

const BOOKKEEPING = ["world_state", "token_usage_record", "inter_agent_communication_metadata"];
/** Real task ids are UUIDs. `/import` numbers its tasks from 1 in every thread, as early versions did. */
const UNIQUE_ID = /[0-9a-f]{8}-?[0-9a-f]{4}/i;
const IMPORTED_TASK = /^external-import-/;
const NOT_A_REPLY = /^(?:<EXTERNAL SESSION IMPORTED>|Compact task completed)$/;
const IMPORTED_TOOL_USE = /^\[external_agent_tool_(?:call|result)/;
/** An item can arrive after its task has ended, but not long after. */
const MAX_JOINED_TASKS = 16;

interface Task {
  readonly id: string;
  /** The key of the turn that it is or would be. */
  readonly key: string;
  /** A request or some work has made it part of a turn. */
  readonly isOpened?: boolean;
  /** What set it off, where that was no request. */
  readonly cause?: "goal" | "subagent";
  /** When it really took place, if it was imported from another agent. */
  readonly importedAt?: string | null;
}

interface State extends WriterState, ToolState {
  thread: string;
  /** Where this thread began as a copy of another: when it was made. */
  forkedAt: string | null;
  /** A subagent's records below this ordinal copy its parent's history. */
  firstOwnOrdinal: number;
  /** Before 0.130 there are no tasks. */
  task: Task | null;
  /** Ids of recent tasks that joined an earlier turn, each with that turn. */
  joined: readonly (readonly [id: string, key: string])[];
  /** The thread's objective, and the turn that pursues it. */
  goal: { readonly objective: string; readonly key?: string };
  /** A review has an id beside its task's, and logs its request twice. `asked` is that request's checksum. */
  review: { readonly id: string; readonly request: string; readonly asked?: number } | null;
  /** Earlier versions report an API error by itself, and then end the task as usual. */
  error?: string;
  model: string;
  totalTokens: number;
}

class CodexReader implements Reader {
  readonly state: State;
  private readonly file: FileIdentity;
  private readonly listener: Listener;
  private readonly writer: EventWriter;
  private readonly tools: CodexTools;

  constructor(file: FileIdentity, state: unknown, listener: Listener) {
    this.file = file;
    this.listener = listener;
    this.state = (state as State | null) ?? {
      ...NO_TURN_YET,
      cwd: file.cwd ?? "",
      hasItems: false,
      expected: [],
      thread: "",
      forkedAt: null,
      firstOwnOrdinal: 0,
      task: null,
      joined: [],
      goal: { objective: "" },
      review: null,
      model: "",
      totalTokens: 0,
    };
    this.writer = new EventWriter(this.state, listener);
    this.tools = new CodexTools(this.state, this.writer);
  }

  read(record: Json): void {
    const { state, writer } = this;
    const payload = asObject(record.payload);
    if (typeof record.ordinal === "number" && record.ordinal < state.firstOwnOrdinal) return;
    writer.at = state.task?.importedAt ?? asTime(record.timestamp);
    writer.recordId = `${record.timestamp} ${record.ordinal ?? asText(payload.call_id)}`;
    if (record.type === "session_meta") this.sessionMeta(payload);
    else if (record.type === "event_msg") this.event(payload, record);
    else if (record.type === "response_item") this.responseItem(payload);
    else if (record.type === "compacted")
      writer.addAfterwards({ kind: "recap", text: asText(payload.message), at: writer.at, isCompaction: true });
    else if (record.type === "turn_context") {
      state.cwd = asText(payload.cwd) || state.cwd;
      state.model = asText(payload.model) || state.model;
    } else if (!BOOKKEEPING.includes(asText(record.type))) this.listener.unknown(asText(record.type));
  }

  /** A thread's own comes again when it is resumed. A fork's is followed by a copy of its parent's. */
  private sessionMeta(meta: Json): void {
    const { state } = this;
    const branch = asText(asObject(meta.git).branch);
    if (state.thread && meta.id !== state.thread) return;
    // It is for the turn that comes next. A resume repeats the old name unless Codex has looked again.
    if (branch && branch !== state.statedBranch) [state.branch, state.statedBranch] = [branch, branch];
    if (state.thread) return;
    state.thread = asText(meta.id);
    state.hasItems = meta.history_mode === "paginated";
    state.firstOwnOrdinal = asCount(meta.subagent_history_start_ordinal);
    const parent = asText(meta.forked_from_id);
    if (parent) state.forkedAt = asTime(meta.timestamp);
    if (parent && parent !== this.file.session_id) this.listener.link(CONTINUES + parent, parent);
  }

  private event(event: Json, record: Json): void {
    const { state, writer } = this;
    switch (event.type) {
      case "task_started":
        writer.at = asTime(record.timestamp);
        this.taskStarted(event);
        break;
      case "task_complete":
        this.taskEnded(event, event.error || (state.error && !event.last_agent_message) ? "error" : "complete");
        break;
      case "turn_aborted":
        this.taskEnded(event, "interrupted");
        break;
      case "error":
        state.error = asText(event.message);
        break;
      case "thread_rolled_back":
        writer.rewind(asCount(event.num_turns));
        break;
      case "item_completed":
        this.item(asObject(event.item), event);
        break;
      case "user_message":
        this.userMessage(asText(event.message));
        break;
      case "agent_message":
        this.agentMessage(asText(event.message), event);
        break;
      case "exec_command_end":
        if (event.source !== "user_shell") this.tools.commandEnded(event, asText(event.call_id), this.turnOf(event));
        break;
      case "patch_apply_end":
        this.tools.filesChanged(event, asText(event.call_id), this.turnOf(event));
        break;
      case "token_count":
        this.tokenCount(asObject(event.info));
        break;
      case "entered_review_mode":
        state.review = { id: asText(event.turn_id), request: `/review ${asText(event.user_facing_hint)}`.trim() };
        break;
      case "thread_goal_updated":
        this.setGoal(asText(asObject(event.goal).objective));
        break;
      case "thread_name_updated":
        if (this.file.role === "main") this.listener.title(asText(event.thread_name));
        break;
      case "sub_agent_activity":
        writer.link(agentKey(asText(event.agent_thread_id)));
        break;
    }
  }

  private item(item: Json, event: Json): void {
    const { writer } = this;
    const id = asText(item.id);
    if (item.type === "UserMessage") this.userMessage(textsOf(item.content).join("\n"));
    else if (item.type === "AgentMessage") this.agentMessage(textsOf(item.content).join(""), { ...item, ...event });
    else if (item.type === "FileChange") this.tools.filesChanged(item, id, this.turnOf(event));
    else if (item.type === "CommandExecution") {
      if (item.source !== "user_shell") this.tools.commandEnded(item, id, this.turnOf(event));
    } else if (item.type === "Plan") writer.emitTo(this.turnOf(event), { kind: "plan", text: asText(item.text) });
    else if (item.type === "SubAgentActivity") writer.link(agentKey(asText(item.agent_thread_id)));
    else if (item.type === "EnteredReviewMode") this.event({ ...item, ...event, type: "entered_review_mode" }, {});
  }

  private responseItem(item: Json): void {
    const type = asText(item.type);
    if (type.endsWith("_call")) {
      this.ensureTurn();
      this.tools.call(item);
      this.writer.setStatus("open");
    } else if (type.endsWith("_output")) {
      if (item.call_id && !this.writer.openCall(asText(item.call_id))) this.ensureTurn();
      this.tools.output(item);
    } else if (type === "agent_message") this.subagentSaid(reportOf(textsOf(item.content).join("\n")));
    else if (type === "message" && item.role === "user") this.harnessMessage(textsOf(item.content)[0] ?? "");
  }

  private keyOf(taskId: string, startedAt: unknown): string {
    const id = UNIQUE_ID.test(taskId) ? taskId : `${this.state.thread}\n${taskId}\n${startedAt}`;
    return this.file.role === "agent" ? agentKey(`run:${id}`) : fingerprint("codex", id);
  }

  /** The turn of some work that names its task, which may have ended by now. */
  private turnOf(event: Json): string | null {
    const { task, review, joined } = this.state;
    const id = asText(event.turn_id);
    if (UNIQUE_ID.test(id) && id !== task?.id && id !== review?.id)
      return joined.find(([it]) => it === id)?.[1] ?? this.keyOf(id, "");
    this.ensureTurn();
    return this.state.key;
  }

  private taskStarted(event: Json): void {
    const { state, writer, listener } = this;
    const id = asText(event.turn_id);
    if (!id) return;
    const importedAt =
      IMPORTED_TASK.test(id) && event.started_at ? asTime(asCount(event.started_at) * 1000) : undefined;
    const key = this.keyOf(id, event.started_at ?? writer.at);
    const isForGoal = asObject(event.turn_attribution).turn_trigger === "goal";
    writer.at = importedAt ?? writer.at;
    state.error = undefined;
    state.task = { id, key, importedAt, cause: isForGoal ? "goal" : undefined };
    if (this.file.role === "agent") {
      // A forked subagent's file begins with its parent's tasks.
      listener.link(originalAlias(key), promptAlias(id));
      if (event.root_turn_id) listener.link(key, promptAlias(asText(event.root_turn_id)));
      this.openRun(key, "");
    } else if (isForGoal) this.ensureTurn();
    // This marks where the turn's records begin, should the task become one.
    else writer.emitTo(key, { kind: "status", status: "open" });
  }

  private taskEnded(event: Json, status: Status): void {
    const { state } = this;
    const id = asText(event.turn_id);
    const isEarlier = UNIQUE_ID.test(id) && id !== state.task?.id && id !== state.review?.id;
    const error = status === "error" ? asText(asObject(event.error).message) || state.error : undefined;
    if (isEarlier) this.writer.emitTo(this.turnOf(event), { kind: "status", status, error });
    else if (!state.task || state.task.isOpened) this.writer.setStatus(status, error);
    if (!isEarlier) [state.task, state.review] = [null, null];
  }

  private openRun(key: string, text: string): void {
    const { state } = this;
    state.key = key;
    state.task &&= { ...state.task, isOpened: true };
    this.writer.emit({ kind: "assignment", text, cwd: state.cwd });
    if (state.branch) this.writer.emit({ kind: "branch", name: state.branch });
  }

  private openTurn(text: string): void {
    const { state, writer } = this;
    const { task, forkedAt } = state;
    const key = task?.key ?? fingerprint("codex", `${this.file.session_id}\n${writer.at}\n${text}`);
    writer.openTurn(key, { text, cwd: state.cwd, copied: Boolean(task && forkedAt && timeOfId(task.id) < forkedAt) });
    this.enterTurn();
  }

  /** Makes the running task part of the current turn. */
  private enterTurn(): void {
    const { state, writer } = this;
    const { task, key } = state;
    if (!task || !key) return;
    state.task = { ...task, isOpened: true };
    writer.link(promptAlias(task.id));
    if (key === task.key) return;
    state.joined = [...state.joined.slice(1 - MAX_JOINED_TASKS), [task.id, key]];
    writer.setStatus("open");
  }

  /** The model is at work, so there is a turn or a run, whatever set it off. */
  private ensureTurn(): void {
    const { state } = this;
    const { task, goal, review, key } = state;
    if (task ? task.isOpened : key && !(review && review.asked === undefined)) return;
    if (this.file.role === "agent") {
      // What comes before a forked subagent's first task is the end of one of its parent's.
      if (!state.forkedAt) this.openRun(agentKey(state.thread), "");
    } else if (review) {
      this.openTurn(review.request);
      state.review = { ...review, asked: 0 };
    } else if (key && (task?.cause === "subagent" || (goal.objective && goal.key === key))) this.enterTurn();
    else {
      this.openTurn(goal.objective && `/goal ${goal.objective}`);
      state.goal = { ...goal, key: state.key ?? undefined };
    }
  }

  /** A goal that is set while a turn runs, by the person or by the model, carries that turn on. */
  private setGoal(objective: string): void {
    const { state } = this;
    if (objective === state.goal.objective) return;
    state.goal = { objective, key: (state.task?.isOpened && state.key) || undefined };
  }

  /** Typed requests are logged as such messages too, so only those that concern a goal are read. */
  private harnessMessage(text: string): void {
    const { state, writer } = this;
    const { isPursued, isTyped, objective } = goalNews(text);
    if (objective !== undefined) this.setGoal(objective);
    if (isPursued && state.task) state.task = { ...state.task, cause: "goal" };
    const typed = isTyped && state.task?.isOpened && /User set the goal: "([\s\S]*)"\nUser set/.exec(text)?.[1];
    if (typed) writer.emit({ kind: "followup", id: writer.recordId, text: `/goal ${typed}` });
  }

  /** Like a task notification, a subagent's report can wake the model, which then goes on with the last turn. */
  private subagentSaid(report: string): void {
    const { state } = this;
    if (state.task && !state.task.isOpened) state.task = { ...state.task, cause: "subagent" };
    if (!report) return;
    if (!state.key) this.ensureTurn();
    this.writer.emit({ kind: "note", text: report });
  }

  private userMessage(message: string): void {
    const { state, writer } = this;
    const { text, note, answers = [] } = promptOf(message);
    if (text === undefined) return void (note && this.subagentSaid(note));
    const asked = crc32(text);
    if (asked === state.review?.asked) return;
    state.review &&= { ...state.review, asked };
    if (this.file.role === "agent") this.openRun(state.task?.key ?? agentKey(`${state.thread}:${writer.at}`), text);
    else if (state.task?.isOpened) writer.emit({ kind: "followup", id: `${writer.recordId} ${asked}`, text });
    else this.openTurn(text);
    if (note) writer.emit({ kind: "note", text: note });
    for (const answer of answers) writer.emit({ kind: "answer", ...answer });
  }

  /** Stop fires before `task_complete` is written, so the final answer itself ends the turn. */
  private agentMessage(text: string, event: Json): void {
    if (!text.trim() || NOT_A_REPLY.test(text)) return;
    const key = this.turnOf(event);
    const status = event.phase === "commentary" || event.delivery === "async" ? "open" : "complete";
    if (IMPORTED_TOOL_USE.test(text)) this.writer.emitTo(key, { kind: "note", text });
    else this.writer.emitTo(key, { kind: "text", text }, { kind: "status", status });
  }

  /** The count is repeated whenever rate limits change, so only a new total is a new message. */
  private tokenCount(info: Json): void {
    const { state } = this;
    const total = asCount(asObject(info.total_token_usage).total_tokens);
    if (!total || total === state.totalTokens) return;
    state.totalTokens = total;
    const usage = asObject(info.last_token_usage);
    const [cached, written] = [asCount(usage.cached_input_tokens), asCount(usage.cache_write_input_tokens)];
    const input = asCount(asCount(usage.input_tokens) - cached - written);
    const tokens: Tokens = [input, asCount(usage.output_tokens), cached, written];
    const message = `${state.task?.id.slice(-6) ?? ""}:${total}`;
    const key = state.task && !state.task.isOpened ? state.task.key : state.key;
    this.writer.emitTo(key, { kind: "usage", message, model: state.model, tokens });
  }
}

/** A task's id is a UUID of version 7, which begins with the time that it was made. */
function timeOfId(id: string): string {
  return asTime(Number.parseInt(id.replace("-", "").slice(0, 12), 16)) ?? "never";
}

export const parser: Parser = {
  isRecord: (value) => typeof value.type === "string" && "timestamp" in value && isObject(value.payload),
  isEcho: (record) => record.type !== "event_msg" && record.type !== "response_item",
  timeOf: (record) => record.timestamp,
  folderOf: (record) => (record.type === "turn_context" ? asObject(record.payload).cwd : undefined),
  reader: (file, state, listener) => new CodexReader(file, state, listener),
};
