// What Claude Code's tool calls and results mean.

import type { Call, Result, TurnEvent } from "../../model/events.js";
import { asObject, asText, type Json } from "../../util/json.js";
import { targetOf, textsOf, todoList } from "../shared/common.js";
import { intendedOperations, numberedText, reportedDiff, reportedOperations } from "./files.js";

export const AGENT_TOOLS = ["Agent", "Task", "Workflow"];
const NOT_RUN =
  /^(?:<tool_use_error>|The user doesn't want to|\[Request interrupted|Permission (?:to use|for this)|PreToolUse:)/;

export function callOf(block: Json, cwd: string): Call {
  const tool = asText(block.name) || "unknown";
  const input = asObject(block.input);
  const call: Call = { kind: "call", id: asText(block.id), tool, target: targetOf(input), input };
  const command = tool === "Bash" || tool === "PowerShell" ? asText(input.command) : "";
  if (command) return { ...call, target: command, commands: [command] };
  const operations = intendedOperations(tool, input, cwd);
  return operations?.[0] ? { ...call, target: operations[0].path, operations } : call;
}

/** To-dos and plans, which a call states in its input. */
export function intentOf(call: Call): TurnEvent | undefined {
  const input = asObject(call.input);
  if (call.tool === "TodoWrite") return todoList(input.todos, "content");
  if (call.tool === "TaskUpdate" && asText(input.status)) {
    return { kind: "todos", whole: false, items: { [`#${asText(input.taskId)}`]: { status: asText(input.status) } } };
  }
  return /^exit_?plan_?mode$/i.test(call.tool) && asText(input.plan)
    ? { kind: "plan", text: asText(input.plan), call: call.id }
    : undefined;
}

/** The id by which a notification will name the task that a call left running, or "". */
export function backgroundTask(details: Json): string {
  if (details.isAsync) return asText(details.agentId);
  return asText(details.backgroundTaskId) || (details.runId || details.timeoutMs ? asText(details.taskId) : "");
}

/** `details` is the record's `toolUseResult`. */
export function resultOf(block: Json, details: Json, cwd: string, wantsContents: boolean): Result {
  const output = textsOf(block.content).join("\n");
  const result: Result = { kind: "result", id: asText(block.tool_use_id), outcome: "ok", output };
  if (block.is_error === true) return { ...result, outcome: NOT_RUN.test(output) ? "refused" : "failed" };
  if (backgroundTask(details)) return { ...result, outcome: "running" };
  if (details.interrupted === true) return { ...result, outcome: "unknown" };
  const operations = reportedOperations(details, cwd);
  if (!wantsContents) return { ...result, operations };
  return { ...result, operations, diff: reportedDiff(details), seen: operations ? undefined : numberedText(output) };
}

/** What only a result tells: a new task's id, an approved plan, a subagent's report. */
export function eventInResult(details: Json): TurnEvent | undefined {
  const task = asObject(details.task);
  if (asText(task.subject)) {
    const item = { text: asText(task.subject), status: asText(task.status) || "pending" };
    return { kind: "todos", whole: false, items: { [`#${asText(task.id)}`]: item } };
  }
  if (asText(details.plan)) return { kind: "plan", text: asText(details.plan), isApproved: true };
  const report = details.totalToolUseCount === undefined ? "" : textsOf(details.content).join("\n");
  return report ? { kind: "note", text: report } : undefined;
}
