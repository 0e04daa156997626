// What Gemini CLI's tool calls mean. One entry holds both the call and, once it has run, its result.

import type { Call, Result, ToolOutcome } from "../../model/events.js";
import type { FileOperation } from "../../model/file-operation.js";
import { asList, asObject, asText, type Json, parseObject } from "../../util/json.js";
import { absolutePath, isPicked, targetOf, todoList } from "../shared/common.js";
import type { EventWriter, GivenAnswer } from "../shared/event-writer.js";

const OUTCOMES: Record<string, ToolOutcome> = { success: "ok", error: "failed", cancelled: "refused" };
const PLAN_FEEDBACK = /^Plan rejected\. User feedback: ([\s\S]*?)(?:\n\nThe plan is stored at[\s\S]*)?$/;
const PARTLY_READ =
  /^\s*IMPORTANT: The file content has been truncated\.[\s\S]*?lines (\d+)-[\s\S]*?--- FILE CONTENT \(truncated\) ---\n/;

export function writeToolEvents(writer: EventWriter, entry: Json, cwd: string): void {
  const call = callOf(entry, cwd);
  const args = asObject(entry.args);
  writer.call(call, cwd, absolutePath(asText(args.dir_path ?? args.directory) || ".", cwd));
  if (call.tool === "write_todos") writer.emit(todoList(args.todos, "description"));
  if (call.tool === "complete_task") {
    const text = asText(args.result) || Object.values(asObject(args.result)).map(asText).join("\n");
    writer.emit({ kind: "text", text });
  }
  const result = resultOf(entry, call);
  if (!result) return;
  writer.result(result);
  if (call.tool === "ask_user") writer.answers(call.id, answersIn(result.output, args.questions));
  const feedback = call.tool === "exit_plan_mode" && PLAN_FEEDBACK.exec(result.output)?.[1]?.trim();
  if (feedback) writer.emit({ kind: "followup", id: call.id, text: feedback });
}

function callOf(entry: Json, cwd: string): Call {
  const tool = asText(entry.name) || "unknown";
  const input = asObject(entry.args);
  const call: Call = { kind: "call", id: asText(entry.id), tool, target: targetOf(input), input };
  const command = tool === "run_shell_command" ? asText(input.command) : "";
  if (command) return { ...call, target: command, commands: [command] };
  const display = asObject(entry.resultDisplay);
  const file = asText(display.filePath) || asText(input.file_path) || asText(input.absolute_path);
  const operation = file ? operationOf(tool, input, display, absolutePath(file, cwd)) : undefined;
  return operation ? { ...call, target: operation.path, operations: [operation] } : call;
}

/** The display has the whole new content. It can differ from the call's, since the CLI mends edits that do not fit. */
function operationOf(tool: string, input: Json, display: Json, path: string): FileOperation | undefined {
  if (tool === "read_file") return { kind: "read", path };
  if (tool !== "write_file" && tool !== "replace") return undefined;
  const earlier = typeof display.originalContent === "string" ? display.originalContent : undefined;
  const original = display.isNewFile === true ? null : earlier;
  const content = display.newContent ?? (tool === "write_file" ? asText(input.content) : undefined);
  if (typeof content === "string") return { kind: "write", path, content, original };
  const all = input.allow_multiple === true || Number(input.expected_replacements) > 1;
  return { kind: "replace", path, before: asText(input.old_string), after: asText(input.new_string), all, original };
}

/** Undefined until the call has run. A shell command that exits non-zero still has the status `success`. */
function resultOf(entry: Json, call: Call): Result | undefined {
  const reported = OUTCOMES[asText(entry.status)];
  if (!reported) return undefined;
  const responses = asList(entry.result).map((part) => asObject(asObject(asObject(part).functionResponse).response));
  const text = responses.map((response) => asText(response.output) || asText(response.error)).join("\n");
  const output = text.replace(/<\/?untrusted_context>\n?/g, "");
  const outcome = reported === "ok" && call.commands && /^Exit Code: -?[1-9]/m.test(output) ? "failed" : reported;
  const diff = /^@@[\s\S]*/m.exec(asText(asObject(entry.resultDisplay).fileDiff))?.[0];
  const seen = call.tool === "read_file" ? seenIn(output, asObject(entry.args)) : undefined;
  return {
    kind: "result",
    id: call.id,
    outcome,
    output: call.commands ? output.replace(/^Output: /m, "") : output,
    diff,
    seen,
  };
}

function seenIn(output: string, args: Json): Result["seen"] {
  const [notice = "", firstLine = "1"] = PARTLY_READ.exec(output) ?? [];
  const isRange = ["offset", "limit", "start_line", "end_line"].some((name) => name in args);
  if (!output || (isRange && !notice)) return undefined;
  return { content: output.slice(notice.length), firstLine: Number(firstLine), isWhole: !notice };
}

/** The answers are keyed by their question's position. */
function answersIn(output: string, questions: unknown): GivenAnswer[] {
  return Object.entries(asObject(parseObject(output)?.answers)).map(([position, value]) => {
    const asked = asObject(asList(questions)[Number(position)]);
    const answer = asText(value);
    const options = asked.type === "yesno" ? ["Yes", "No"] : asked.options;
    return { question: asText(asked.question), answer, isTyped: !isPicked(answer, options) };
  });
}
