// Codex's tool calls. One command can show in a call, in a script, in later calls that wait for it, and in an item.

import { agentKey, type Call, type Result, type ToolOutcome, type TurnEvent } from "../../model/events.js";
import { changedPaths, type FileOperation } from "../../model/file-operation.js";
import { asList, asObject, asText, type Json, parseObject } from "../../util/json.js";
import { absolutePath, isPicked, targetOf, todoList } from "../shared/common.js";
import type { EventWriter, GivenAnswer } from "../shared/event-writer.js";
import { outputOf, processHandle, scriptHandle } from "./output.js";
import { operationsInCommand, operationsInPatch, reportedOperations } from "./patch.js";
import { readScript } from "./script.js";

/** Bounds the saved state where outputs never come. */
const MAX_REMEMBERED_CALLS = 32;
const TYPED_NOTE = "user_note: ";
const ITEM_OUTCOMES: Record<string, ToolOutcome> = { completed: "ok", declined: "refused" };

/** What is needed of a call to understand its output. */
interface Expected {
  readonly id: string;
  /** It waits for the call that has this handle, and its output is that call's. */
  readonly waitsFor?: string;
  readonly commands?: number;
  readonly isScript?: boolean;
  /** Codex has reported the script's changes by themselves. */
  readonly hasReportedChanges?: boolean;
  readonly isPatch?: boolean;
  readonly questions?: unknown;
}

export interface ToolState {
  cwd: string;
  /** The rollout has an item for each command, which says more than the script that ran it. */
  hasItems: boolean;
  expected: readonly Expected[];
}

/** A command is a string, or an argv that usually wraps one in `bash -lc`. */
function commandText(command: unknown): string {
  const words = typeof command === "string" ? [command] : asList(command).map(asText);
  return words.length === 3 && /^-\w*c$|^-Command$/.test(asText(words[1])) ? asText(words[2]) : words.join(" ");
}

function pathsOf(operations: FileOperation[]): string {
  return [...new Set(operations.flatMap(changedPaths))].join(", ");
}

export class CodexTools {
  private readonly state: ToolState;
  private readonly writer: EventWriter;

  constructor(state: ToolState, writer: EventWriter) {
    this.state = state;
    this.writer = writer;
  }

  call(item: Json): void {
    const tool = asText(item.name) || asText(item.type).replace(/_call$/, "");
    const source = asText(item.input);
    const input = parseObject(asText(item.arguments)) ?? asObject(item.action ?? item.arguments);
    const id = asText(item.call_id) || asText(item.id) || tool;
    const call: Call = { kind: "call", id, tool, target: targetOf(input), input: source || input };
    if (tool === "exec") this.scriptCall(call, source);
    else this.directCall(call, input);
    // A search that the provider runs has no call id, and no output follows.
    if (!item.call_id) this.output({ call_id: id });
  }

  private directCall(call: Call, input: Json): void {
    const { id, tool } = call;
    const runsIn = absolutePath(asText(input.workdir ?? input.working_directory) || ".", this.state.cwd);
    const command = commandText(input.cmd ?? input.command);
    const operations =
      tool === "apply_patch"
        ? operationsInPatch(asText(call.input) || asText(input.input), runsIn)
        : operationsInCommand(command.replace(/^(apply_?patch) (?=\*)/, "$1\n"), runsIn);
    const isPatch = operations.length > 0;
    const waitsFor = { write_stdin: processHandle(input.session_id), wait: scriptHandle(input.cell_id) }[tool];
    const ran = command ? { target: command, commands: [command] } : { target: call.target || (waitsFor ?? "") };
    this.writer.call(
      { ...call, ...(isPatch ? { operations, target: pathsOf(operations) } : ran) },
      this.state.cwd,
      runsIn,
    );
    if (tool === "update_plan") this.writer.emit(todoList(input.plan, "step"));
    this.expect({ id, waitsFor, isPatch, questions: tool === "request_user_input" ? input.questions : undefined });
  }

  private scriptCall(call: Call, source: string): void {
    const { cwd } = this.state;
    const { tools, commands, folders, patches, processes } = readScript(source);
    const operations = patches.flatMap((patch) => operationsInPatch(patch, cwd));
    const target = commands.join("\n") || pathsOf(operations) || tools.join(", ") || source;
    const runsIn = absolutePath(folders.find((folder) => folder !== cwd) ?? ".", cwd);
    this.writer.call({ ...call, nested: tools, target, commands, operations }, cwd, runsIn);
    if (tools.includes("update_plan")) this.writer.emit(planIn(source));
    const waitsFor = tools.length === 1 && processes[0] ? processHandle(processes[0]) : undefined;
    this.expect({ id: call.id, isScript: true, commands: waitsFor ? 1 : commands.length, waitsFor });
  }

  private expect(call: Expected): void {
    this.state.expected = [...this.state.expected.slice(1 - MAX_REMEMBERED_CALLS), call];
  }

  output(item: Json): void {
    const { state, writer } = this;
    const id = asText(item.call_id);
    // The harness gives the model a goal's objective as the output of no call.
    if (!id) return;
    const expected = state.expected.findLast((it) => it.id === id) ?? { id };
    const awaited = writer.openCall(expected.waitsFor ?? "");
    const original = state.expected.findLast((it) => it.id === awaited?.name) ?? expected;
    const { text, outcome, handle } = outputOf(item, state.hasItems ? 0 : (original.commands ?? 0));
    const result: Result = { kind: "result", id, outcome, output: text };
    // A script that waits for a process can itself be waited for.
    const isSettled = (it: Expected): boolean =>
      it === expected && (awaited || !handle) ? true : it === original && !handle;
    if (outcome !== "refused" || !awaited) state.expected = state.expected.filter((it) => !isSettled(it));
    if (awaited && outcome !== "refused") {
      writer.result({ ...result, outcome: "ok", output: "" });
      writer.output(awaited, text);
      writer.result({ ...this.withoutReported(result, original), id: awaited.name, output: "" }, { handle });
    } else if (handle) {
      const running = writer.openCall(id);
      if (running) writer.output(running, text);
      writer.result({ ...this.withoutReported(result, expected), output: running ? "" : text }, { handle });
    } else writer.result(this.withoutReported(result, expected));
    if (expected.questions) writer.answers(id, answersIn(text, expected.questions));
    const spawned = text.startsWith('{"agent_id"') && asText(parseObject(text)?.agent_id);
    if (spawned) writer.link(agentKey(spawned));
  }

  /** What Codex has reported by itself must not count again for the script, and a patch only if it says that it applied. */
  private withoutReported(result: Result, { isScript, isPatch, hasReportedChanges }: Expected): Result {
    if (isScript && this.state.hasItems)
      return { ...result, operations: [], commands: result.outcome === "running" ? undefined : [] };
    const isUnproven = isPatch && !/Success\. Updated the following files|^Done!/.test(result.output);
    return hasReportedChanges || isUnproven ? { ...result, operations: [] } : result;
  }

  /** Codex's own report of a command that has ended. `key` is its turn. */
  commandEnded(report: Json, id: string, key: string | null): void {
    const command = commandText(report.command);
    const runsIn = decodeURIComponent(
      asText(report.cwd)
        .replace(/^file:\/\/(?:\/(?=\w:))?/, "")
        .replace(/%(?![0-9a-f]{2})/gi, "%25"),
    );
    const call: Call = {
      kind: "call",
      id,
      tool: "exec_command",
      target: command,
      commands: [command],
      input: { command },
    };
    const outcome = ITEM_OUTCOMES[asText(report.status)] ?? (report.status || report.exit_code ? "failed" : "ok");
    this.report(call, { kind: "result", id, outcome, output: asText(report.aggregated_output) }, runsIn, key);
  }

  /** The same for a patch. */
  filesChanged(report: Json, id: string, key: string | null): void {
    const operations = reportedOperations(report.changes);
    const outcome = report.success === true ? "ok" : (ITEM_OUTCOMES[asText(report.status)] ?? "failed");
    const call: Call = { kind: "call", id, tool: "apply_patch", target: pathsOf(operations), input: {}, operations };
    const output = asText(report.stdout) + asText(report.stderr);
    // The oldest reports list no changes, which leaves the call's own patch to tell.
    this.report(
      call,
      { kind: "result", id, outcome, output, operations: report.changes ? operations : undefined },
      "",
      key,
    );
    this.state.expected = this.state.expected.map((it) => (it.isScript ? { ...it, hasReportedChanges: true } : it));
  }

  /** A report for a call that was logged is its result. One from within a script stands for a call too. */
  private report(call: Call, result: Result, runsIn: string, key: string | null): void {
    const isLogged = this.writer.openCall(call.id) !== undefined;
    if (!isLogged) this.writer.call({ ...call, isImplied: true }, this.state.cwd, runsIn || this.state.cwd, key);
    this.writer.result(result, { isRepeated: isLogged });
  }
}

function planIn(script: string): TurnEvent {
  const steps = [...script.matchAll(/\bstep"?\s*:\s*"([^"\n]*)"\s*,\s*"?status"?\s*:\s*"(\w+)"/g)];
  return todoList(
    steps.map(([, step, status]) => ({ step, status })),
    "step",
  );
}

/** Each question's answers are the option that was picked and, behind a mark, what was typed. */
function answersIn(output: string, questions: unknown): GivenAnswer[] {
  return Object.entries(asObject(parseObject(output)?.answers)).flatMap(([id, given]) => {
    const asked = asList(questions)
      .map(asObject)
      .find((it) => it.id === id);
    const question = asText(asked?.question) || id;
    return asList(asObject(given).answers)
      .map(asText)
      .map((answer) =>
        answer.startsWith(TYPED_NOTE)
          ? { question, answer: answer.slice(TYPED_NOTE.length), isTyped: true }
          : { question, answer, isTyped: answer !== "None of the above" && !isPicked(answer, asked?.options) },
      );
  });
}
