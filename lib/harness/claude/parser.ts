// Turns Claude Code's records, from 1.0 on, into events.

import { crc32 } from "node:zlib";
import {
  agentKey,
  COPIED_FROM,
  callAlias,
  commandAlias,
  type Listener,
  messageAlias,
  originalAlias,
  promptAlias,
  type Request,
  type Tokens,
  type ToolOutcome,
} from "../../model/events.js";
import type { FileIdentity } from "../../model/file.js";
import { fingerprint } from "../../model/fingerprint.js";
import type { Status } from "../../model/turn.js";
import { asCount, asList, asObject, asText, asTime, type Json } from "../../util/json.js";
import type { Parser, Reader } from "../harness.js";
import { textsOf } from "../shared/common.js";
import { EventWriter, NO_TURN_YET, type WriterState } from "../shared/event-writer.js";
import { backupLinks } from "./backups.js";
import { answersIn, approvalComment, rejectionComment, sideQuestion } from "./comments.js";
import { readProgress } from "./progress.js";
import { classify, classifyText, type Prompt } from "./prompt.js";
import { type QueueEvents, type QueueState, queuedCommand, queueOperation, requestArrived } from "./queue.js";
import { AGENT_TOOLS, backgroundTask, callOf, eventInResult, intentOf, resultOf } from "./tools.js";

const BOOKKEEPING =
  /^(?:api-request.*|system|summary|last-prompt|call-started|declined-call|cost-state|relocated|worktree-state|mode|permission-mode|atis-latch|tools-used|agent-(?:name|color|setting)|tag|bridge-session)$/;
/** Runs that the harness starts for itself. Their files hold no work of a turn. */
const HOUSEKEEPING_AGENT = /^a(?:compact|prompt_suggestion)-/;
/** The end of a message's id tells it from the session's others. */
const MESSAGE_ID_CHARACTERS = 12;
const RECAP_HINT = /\s*\(disable recaps in \/config\)\s*$/;
const TASK_OUTCOMES: Record<string, ToolOutcome> = { completed: "ok", failed: "failed", killed: "unknown" };

/** A record that opens a turn if the model then works: a slash command, or a message that no person typed. */
interface Opening {
  readonly id: string;
  readonly at: string | null;
  readonly request: Omit<Request, "kind">;
  readonly promptId: string;
  /** The command has printed its own output. */
  readonly isLocal?: boolean;
  /** The message of another agent or a schedule. */
  readonly note?: string;
}

interface State extends WriterState {
  queue: QueueState["queue"];
  opening: Opening | null;
  /** The last turn has ended, so whatever makes the model work next begins another. */
  isOver: boolean;
  /** No model message has come since the last prompt. */
  awaitsReply: boolean;
  hasCustomTitle: boolean;
  isHousekeeping: boolean;
  /** The link to a pull request is logged again and again. */
  pullRequest: string;
}

const START: State = {
  ...NO_TURN_YET,
  queue: [],
  opening: null,
  isOver: true,
  awaitsReply: true,
  hasCustomTitle: false,
  isHousekeeping: false,
  pullRequest: "",
};

const workflowAlias = (runId: string): string => `workflow:${runId}`;

class ClaudeReader implements Reader {
  readonly state: State;
  private readonly file: FileIdentity;
  private readonly listener: Listener;
  private readonly writer: EventWriter;
  /** In a subagent's file, its id. Two runs of a workflow can give their agents the same one. */
  private readonly agentId: string;
  private readonly workflow: string;

  constructor(file: FileIdentity, state: unknown, listener: Listener) {
    this.file = file;
    this.listener = listener;
    this.state = (state as State | null) ?? { ...START };
    this.writer = new EventWriter(this.state, listener);
    const agent = file.role === "main" ? "" : asText(/agent-([^/]+?)(?:\.meta)?\.jsonl?$/.exec(file.name)?.[1]);
    this.workflow = asText(/\/workflows\/([^/]+)\//.exec(file.name)?.[1]);
    this.agentId = agent && this.workflow ? `${this.workflow}/${agent}` : agent;
  }

  read(record: Json): void {
    if (this.file.role === "side") {
      if (asText(record.toolUseId)) this.listener.link(agentKey(this.agentId), callAlias(asText(record.toolUseId)));
    } else if (record.type === "progress") {
      this.linkAgent(asObject(record.data).agentId);
      readProgress(record, this.state.key, this.listener);
    } else if (!this.state.isHousekeeping) {
      this.writer.at = asTime(record.timestamp);
      this.writer.recordId = asText(record.uuid) || `${this.writer.at}`;
      if (HOUSEKEEPING_AGENT.test(this.agentId)) this.startHousekeeping();
      else this.dispatch(record, asText(record.type));
    }
  }

  private dispatch(record: Json, type: string): void {
    const { state, writer } = this;
    const attachment = asObject(record.attachment);
    if (type === "user") this.user(record);
    else if (type === "assistant") this.assistant(record);
    else if (type === "queue-operation") {
      this.emitQueue(queueOperation(state, record, `${writer.recordId} ${crc32(asText(record.content))}`));
    } else if (type === "attachment") {
      if (attachment.type === "queued_command" && !this.agentId) this.queuedCommand(attachment);
    } else if (type.startsWith("file-history-")) {
      for (const [alias, name] of backupLinks(record, this.file.session_id)) this.listener.link(alias, name);
    } else if (type === "custom-title") {
      state.hasCustomTitle = true;
      this.listener.title(asText(record.customTitle));
    } else if (type === "ai-title") {
      if (!state.hasCustomTitle) this.listener.title(asText(record.aiTitle));
    } else if (type === "pr-link") {
      const url = asText(record.prUrl);
      if (url && url !== state.pullRequest) writer.addAfterwards({ kind: "pull-request", url });
      state.pullRequest = url;
    } else if (record.subtype === "away_summary") {
      writer.addAfterwards({ kind: "recap", text: asText(record.content).replace(RECAP_HINT, ""), at: writer.at });
    } else if (record.subtype === "local_command") {
      const prompt = classifyText(asText(record.content));
      if (!this.agentId && (prompt.kind === "command" || prompt.kind === "local-output")) this.prompt(record, prompt);
      if (state.opening && !state.opening.isLocal) this.markLocal();
    } else if (!BOOKKEEPING.test(type)) this.listener.unknown(type);
  }

  private emitQueue(events: QueueEvents): void {
    for (const [key, event] of events) this.writer.emitTo(key, event);
  }

  private queuedCommand(attachment: Json): void {
    const prompt = classifyText(asText(attachment.prompt));
    if (prompt.kind === "notification") this.taskEnded(prompt);
    else this.emitQueue(queuedCommand(this.state, attachment, this.writer.recordId));
  }

  private setStatus(status: Status, details: { isAssumed?: boolean; error?: string } = {}): void {
    this.state.isOver = status !== "open";
    this.writer.emit({ kind: "status", status, ...details });
  }

  private linkAgent(id: unknown): void {
    if (asText(id)) this.writer.link(agentKey(asText(id)));
  }

  /** Whether a fork copied this record from another session. `session_id` cannot tell: it also survives `/clear`. */
  private isCopied(record: Json): boolean {
    const source = asText(asObject(record.forkedFrom).sessionId ?? record.requestSessionId ?? record.sessionId);
    const isFromElsewhere = source !== "" && source !== this.file.session_id;
    if (isFromElsewhere) this.listener.link(COPIED_FROM + source, source);
    return (
      isFromElsewhere || (Boolean(record.turnPromptId && record.promptId) && record.turnPromptId !== record.promptId)
    );
  }

  private openingOf(record: Json, text: string): Opening {
    const { at } = this.writer;
    const request = {
      text,
      cwd: asText(record.cwd),
      copied: this.isCopied(record),
      follows: asText(record.parentUuid),
    };
    const id = asText(record.uuid) || `${this.file.session_id}\n${at}\n${text}`;
    return { id, at, request, promptId: asText(record.turnPromptId) || asText(record.promptId) };
  }

  /** The event marks where the turn's records begin, should it become one. */
  private prepare(opening: Opening): void {
    this.state.opening = opening;
    this.writer.emitTo(fingerprint("claude", opening.id), { kind: "status", status: "open" });
  }

  private open({ id, at, request, promptId, note }: Opening, record: Json): void {
    const { state, writer } = this;
    this.emitQueue(requestArrived(state, request.text));
    writer.openTurn(fingerprint("claude", id), request, at);
    writer.stateBranch(asText(record.gitBranch), true);
    if (note) writer.emit({ kind: "note", text: note });
    if (promptId) writer.link(promptAlias(promptId));
    state.opening = null;
    state.isOver = false;
  }

  /** A local command in the middle of a turn only interrupts its records. After a turn, it may set the model off. */
  private markLocal(): void {
    const { opening, isOver } = this.state;
    this.state.opening = opening && isOver ? { ...opening, isLocal: true } : null;
  }

  private user(record: Json): void {
    const { content } = asObject(record.message);
    const blocks = asList(content).map(asObject);
    const results = blocks.filter((block) => block.type === "tool_result");
    if (results.length > 0) {
      for (const block of results) this.result(record, block);
      const text = approvalComment(record, blocks);
      if (text) this.writer.emit({ kind: "followup", id: this.writer.recordId, text });
      return;
    }
    this.state.awaitsReply = true;
    if (record.isCompactSummary && !record.isSidechain)
      this.writer.addAfterwards({
        kind: "recap",
        text: textsOf(content).join("\n"),
        at: this.writer.at,
        isCompaction: true,
      });
    if (this.agentId) this.assignment(record, textsOf(content).join("\n"));
    else if (!record.isSidechain) this.prompt(record, classify(record, content));
  }

  private prompt(record: Json, prompt: Prompt): void {
    const { state, writer } = this;
    this.isCopied(record);
    switch (prompt.kind) {
      case "request":
        this.open(this.openingOf(record, prompt.text), record);
        break;
      case "command":
        this.prepare(this.openingOf(record, prompt.text));
        break;
      case "local-output":
        // A session can be killed before the model's first word, so a command that is known to set it off opens now.
        if (state.opening && (prompt.setsGoal || record.turnOrigin)) this.open(state.opening, record);
        else this.markLocal();
        break;
      case "notification": {
        const launcher = this.taskEnded(prompt) ?? state.key;
        if (launcher) writer.switchTo(launcher);
        state.opening = null;
        state.isOver = false;
        break;
      }
      case "interruption":
        this.setStatus("interrupted");
        break;
      case "shell-output":
        // Before `turnOrigin` existed, the model did not answer a shell escape.
        this.setStatus(record.turnOrigin ? "open" : "complete");
        break;
      case "hook-feedback":
        state.opening = null;
        state.isOver = false;
        if (record.hookFeedback) this.setStatus("open");
        break;
      default:
        this.untyped(record, prompt.kind === "foreign");
    }
    if (asText(record.turnPromptId) && !state.opening) writer.link(promptAlias(asText(record.turnPromptId)));
  }

  /** A message that no person typed: a command's expansion, a reminder, or something from elsewhere. */
  private untyped(record: Json, isForeign: boolean): void {
    const { opening, isOver } = this.state;
    const text = textsOf(asObject(record.message).content).join("\n");
    if (
      record.isCompactSummary ||
      !(isForeign || record.isMeta) ||
      /^(?:Caveat:|<local-command|<system-reminder>)/.test(text)
    )
      return;
    const isPartOfOpening = opening && !isForeign && (asText(record.promptId) || opening.promptId) === opening.promptId;
    if (isPartOfOpening && opening.request.text && !opening.isLocal) this.open(opening, record);
    else if (isOver && !isPartOfOpening) this.prepare({ ...this.openingOf(record, ""), note: text });
    else if (isForeign) this.writer.emit({ kind: "note", text });
  }

  /** Returns the turn that launched the task, if that is known. */
  private taskEnded({ task, status, summary }: Prompt & { kind: "notification" }): string | null | undefined {
    const call = this.writer.openCall(task);
    const outcome = TASK_OUTCOMES[status];
    // It stays known, since a subagent that is continued reports again.
    if (call && outcome)
      this.writer.result({ kind: "result", id: task, outcome, output: summary }, { isRepeated: true });
    return call?.key;
  }

  private startHousekeeping(isWholeFile = true): void {
    this.state.isHousekeeping = isWholeFile;
    this.writer.emitTo(agentKey(this.agentId), { kind: "assignment", text: "", isHousekeeping: true });
  }

  /** A subagent that is continued later starts a new run, which belongs to the turn that continued it. */
  private assignment(record: Json, text: string): void {
    if (record.isMeta || record.isCompactSummary || /^(?:\[Request interrupted|<task-notification>)/.test(text)) return;
    if (this.state.key === null && text === "Warmup") this.startHousekeeping();
    else this.startRun(text, record);
  }

  private startRun(assignment: string, record: Json): void {
    const { state, writer } = this;
    state.key = agentKey(state.key === null ? this.agentId : `${this.agentId}:${writer.recordId}`);
    if (this.workflow) this.listener.link(state.key, workflowAlias(this.workflow));
    writer.emit({ kind: "assignment", text: assignment, cwd: asText(record.cwd) });
    writer.stateBranch(asText(record.gitBranch), true);
    const question = sideQuestion(assignment);
    if (question) writer.emit({ kind: "followup", id: writer.recordId, text: `/btw ${question}` });
  }

  /** The model is at work, so there is a turn or a run, whatever set it off. */
  private ensureTurn(record: Json): void {
    const { state } = this;
    if (this.agentId) {
      if (!state.key) this.startRun("", record);
    } else if (state.opening || !state.key) this.open(state.opening ?? this.openingOf(record, ""), record);
    else this.isCopied(record);
  }

  private result(record: Json, block: Json): void {
    const { writer } = this;
    // A resume writes this result for the call that a kill cut off, perhaps days later.
    if (record.toolCallEnded === "end_unknown") return;
    const details = asObject(record.toolUseResult);
    const result = resultOf(block, details, asText(record.cwd), this.listener.wantsContents);
    const comment = result.outcome === "refused" ? rejectionComment(result.output) : "";
    // A result that precedes its call shows work. A bare refusal is left over from the session before a `/clear`.
    if (!writer.openCall(result.id) && (result.outcome !== "refused" || comment)) this.ensureTurn(record);
    writer.result(result, { handle: backgroundTask(details) || undefined });
    if (!record.isSidechain || details.task) writer.emit(eventInResult(details));
    if (details.answers) writer.answers(writer.recordId, answersIn(details));
    if (comment) writer.emit({ kind: "followup", id: `${writer.recordId} ${result.id}`, text: comment });
    this.linkAgent(details.agentId);
    if (asText(details.runId)) writer.link(workflowAlias(asText(details.runId)));
  }

  private assistant(record: Json): void {
    const { writer } = this;
    const message = asObject(record.message);
    // In 1.0, a subagent's records sit in the session's own file.
    const bySubagent = Boolean(record.isSidechain) && !this.agentId;
    if (message.model === "<synthetic>" && !record.isApiErrorMessage) return;
    if (record.isApiErrorMessage) {
      if (this.state.opening?.request.text) this.ensureTurn(record);
      if (!bySubagent) this.setStatus("error", { error: textsOf(message.content).join("\n") });
      return;
    }
    // Some versions log only the greeting that answers a warm-up. Real work would go on in further records.
    const isGreeting = this.agentId && !this.state.key && record.parentUuid === null && !hasCall(message);
    if (isGreeting) {
      this.startHousekeeping(false);
      return;
    }
    this.ensureTurn(record);
    const id = (asText(message.id) || writer.recordId).slice(-MESSAGE_ID_CHARACTERS);
    this.linkFirstReply(id);
    if (!bySubagent) writer.stateBranch(asText(record.gitBranch));
    const blocks: Json[] =
      typeof message.content === "string" ? [{ text: message.content }] : asList(message.content).map(asObject);
    for (const block of blocks) {
      if (block.type === "tool_use") this.call(block, asText(record.cwd), bySubagent);
      else if (asText(block.text).trim()) writer.emit({ kind: bySubagent ? "note" : "text", text: asText(block.text) });
    }
    this.usage(id, message, bySubagent);
    if (bySubagent) return;
    const status = record.isAbortedMidStream ? "interrupted" : statusAfter(blocks, asText(message.stop_reason));
    this.setStatus(status, { isAssumed: status === "complete" && !message.stop_reason });
  }

  /** A side question or a forked subagent replays the conversation. A run's first message shows which turn it repeats. */
  private linkFirstReply(messageId: string): void {
    const { state } = this;
    if (!state.awaitsReply || !state.key) return;
    state.awaitsReply = false;
    if (this.agentId) this.listener.link(originalAlias(state.key), messageAlias(messageId));
    else this.writer.link(messageAlias(messageId));
  }

  /** The totals cover only the plain iterations. An advisor's and a compaction's are billed beside them. */
  private usage(id: string, message: Json, bySubagent: boolean): void {
    const [usage, model] = [asObject(message.usage), asText(message.model)];
    this.writer.emit({ kind: "usage", message: id, model, tokens: tokensOf(usage), bySubagent });
    for (const [index, iteration] of asList(usage.iterations).map(asObject).entries()) {
      if (iteration.type !== "advisor_message" && iteration.type !== "compaction") continue;
      const own = { message: `${id}.${index}`, model: asText(iteration.model) || model, tokens: tokensOf(iteration) };
      this.writer.emit({ kind: "usage", ...own, bySubagent: true });
    }
  }

  private call(block: Json, cwd: string, bySubagent: boolean): void {
    const { writer } = this;
    const call = callOf(block, cwd);
    const id = writer.call(bySubagent ? { ...call, bySubagent } : call, cwd);
    if (!bySubagent) writer.emit(intentOf({ ...call, id }));
    if (AGENT_TOOLS.includes(call.tool)) writer.link(callAlias(call.id));
    const input = asObject(call.input);
    const invoked = ["Skill", "SlashCommand"].includes(call.tool) && asText(input.skill ?? input.command).split(" ")[0];
    if (invoked) writer.link(commandAlias(invoked));
  }
}

function hasCall(message: Json): boolean {
  return asList(message.content).some((block) => asObject(block).type === "tool_use");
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

function tokensOf(usage: Json): Tokens {
  return [
    asCount(usage.input_tokens),
    asCount(usage.output_tokens),
    asCount(usage.cache_read_input_tokens),
    asCount(usage.cache_creation_input_tokens),
  ];
}

export function isRecord(value: Json): boolean {
  return typeof value.type === "string" && ("sessionId" in value || "parentUuid" in value || "leafUuid" in value);
}

export const parser: Parser = {
  isRecord,
  isEcho: (record) => !record.uuid || record.type === "progress" || record.isCompactSummary === true,
  timeOf: (record) => record.timestamp,
  folderOf: (record) => record.cwd,
  reader: (file, state, listener) => new ClaudeReader(file, state, listener),
};
