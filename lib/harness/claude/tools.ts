// What Claude Code's tool calls and results mean.
import { asCount, asList, asObject, asText, type Json } from "../../system/json.js";
import { absolutePath, targetOf, textsOf, todoList } from "../common.js";
import type { Call, Edit, Result, TurnEvent } from "../events.js";

export const AGENT_TOOLS = ["Agent", "Task"];
const NOT_RUN = /^(?:<tool_use_error>|The user doesn't want to|\[Request interrupted)/;

export function callOf(block: Json, cwd: string): Call {
  const tool = asText(block.name) || "unknown";
  const input = asObject(block.input);
  const call: Call = { kind: "call", id: asText(block.id), tool, target: targetOf(input), input };
  if (tool === "Bash" || tool === "PowerShell") {
    return { ...call, target: asText(input.command), command: asText(input.command) };
  }
  const file = asText(input.file_path) || asText(input.notebook_path);
  if (!file) return call;
  const path = absolutePath(file, cwd);
  if (tool === "Read" || tool === "NotebookRead") return { ...call, target: path, reads: path };
  const edits = editsOf(tool, input, path);
  return edits ? { ...call, target: path, edits } : call;
}

/** Only these tools write. Others, such as MCP tools, can have a `file_path` too. */
function editsOf(tool: string, input: Json, path: string): Edit[] | undefined {
  const replacement = (edit: Json): Edit => ({ path, before: asText(edit.old_string), after: asText(edit.new_string) });
  if (tool === "Edit") return [replacement(input)];
  if (tool === "MultiEdit") return asList(input.edits).map(asObject).map(replacement);
  if (tool === "Write") return [{ path, before: "", after: asText(input.content) }];
  if (tool === "NotebookEdit") return [{ path, before: "", after: asText(input.new_source) }];
  return undefined;
}

/** To-dos and plans, which a call states in its input. */
export function intentOf(call: Call): TurnEvent | undefined {
  const input = asObject(call.input);
  if (call.tool === "TodoWrite") return todoList(input.todos, "content");
  if (call.tool === "TaskUpdate" && asText(input.status)) {
    return { kind: "todos", whole: false, items: { [`#${asText(input.taskId)}`]: { status: asText(input.status) } } };
  }
  return /^exit_?plan_?mode$/i.test(call.tool) && asText(input.plan)
    ? { kind: "plan", text: asText(input.plan) }
    : undefined;
}

/** `details` is the record's `toolUseResult`. */
export function resultOf(block: Json, details: Json, cwd: string): Result {
  const output = textsOf(block.content).join("\n");
  const result: Result = { kind: "result", id: asText(block.tool_use_id), failed: block.is_error === true, output };
  if (result.failed) return { ...result, didNotRun: NOT_RUN.test(output) };
  const hunks = asList(details.structuredPatch).map(asObject);
  if (hunks.length === 0 || !asText(details.filePath)) return result;
  return {
    ...result,
    edits: [{ path: absolutePath(asText(details.filePath), cwd), patch: hunks.map(hunkText).join("\n") }],
  };
}

function hunkText(hunk: Json): string {
  const range = (start: unknown, lines: unknown): string => `${asCount(start)},${asCount(lines)}`;
  const header = `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`;
  return [header, ...asList(hunk.lines).map(asText)].join("\n");
}

/** What only a result tells: a new task's id, an approved plan, a person's answers, a subagent's report. */
export function findingOf(details: Json, result: Result): TurnEvent | undefined {
  const task = asObject(details.task);
  if (asText(task.subject)) {
    const item = { text: asText(task.subject), status: asText(task.status) || "pending" };
    return { kind: "todos", whole: false, items: { [`#${asText(task.id)}`]: item } };
  }
  if (asText(details.plan)) return { kind: "plan", text: asText(details.plan) };
  if (details.answers) return { kind: "note", text: result.output };
  const report = details.totalToolUseCount === undefined ? "" : textsOf(details.content).join("\n");
  return report ? { kind: "note", text: report } : undefined;
}
