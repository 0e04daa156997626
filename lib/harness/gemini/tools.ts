// What Gemini CLI's tool calls mean. One entry holds both the call and, once it has run, its result.
import { asList, asObject, asText, type Json } from "../../system/json.js";
import { absolutePath, targetOf, todoList } from "../common.js";
import type { Call, Edit, Result, TurnEvent } from "../events.js";

const FINISHED = ["success", "error", "cancelled"];

export function eventsOf(entry: Json, cwd: string): TurnEvent[] {
  const call = callOf(entry, cwd);
  const args = asObject(entry.args);
  const events: TurnEvent[] = [call];
  if (FINISHED.includes(asText(entry.status))) events.push(resultOf(entry, call));
  if (call.tool === "write_todos") events.push(todoList(args.todos, "description"));
  if (call.tool === "complete_task") {
    events.push({
      kind: "text",
      text: asText(args.result) || Object.values(asObject(args.result)).map(asText).join("\n"),
    });
  }
  return events;
}

function callOf(entry: Json, cwd: string): Call {
  const tool = asText(entry.name) || "unknown";
  const input = asObject(entry.args);
  const call: Call = { kind: "call", id: asText(entry.id), tool, target: targetOf(input), input };
  if (tool === "run_shell_command") return { ...call, target: asText(input.command), command: asText(input.command) };
  const file = asText(asObject(entry.resultDisplay).filePath) || asText(input.file_path) || asText(input.absolute_path);
  if (!file) return call;
  const path = absolutePath(file, cwd);
  if (tool === "read_file") return { ...call, target: path, reads: path };
  if (tool !== "write_file" && tool !== "replace") return call;
  const diff = asText(asObject(entry.resultDisplay).fileDiff);
  const edit: Edit = diff.includes("\n@@")
    ? { path, patch: diff.slice(diff.indexOf("\n@@") + 1) }
    : { path, before: asText(input.old_string), after: asText(input.new_string ?? input.content) };
  return { ...call, target: path, edits: [edit] };
}

/** A shell command that exits non-zero still has the status `success`. */
function resultOf(entry: Json, call: Call): Result {
  const responses = asList(entry.result).map((part) => asObject(asObject(asObject(part).functionResponse).response));
  const text = responses.map((response) => asText(response.output) || asText(response.error)).join("\n");
  const output = text.replace(/<\/?untrusted_context>\n?/g, "");
  const failed = entry.status !== "success" || (call.command !== undefined && /^Exit Code: -?[1-9]/m.test(output));
  return { kind: "result", id: call.id, failed, didNotRun: entry.status === "cancelled", output };
}
