// What Codex's tool calls, their outputs and its completed items mean.
import { asList, asObject, asText, type Json, parseObject } from "../../system/json.js";
import { absolutePath, targetOf, textsOf, todoList } from "../common.js";
import type { Call, Edit, Result, TurnEvent } from "../events.js";

const FAILED =
  /^(?:Process exited with code|Exit code:) -?[1-9]|^apply_patch verification failed|^Script failed|^aborted by user/m;
/** The exit status stands in the lines before a command's own output. */
const OUTPUT_HEADER = /^[\s\S]{0,300}?(?:\nOutput:|$)|^.{0,300}/;

/** A command is a string, or an argv that usually wraps one in `bash -lc`. */
export function commandText(command: unknown): string {
  const words = typeof command === "string" ? [command] : asList(command).map(asText);
  return words.length === 3 && /^-\w*c$|^-Command$/.test(asText(words[1])) ? asText(words[2]) : words.join(" ");
}

export function callOf(item: Json, cwd: string): Call {
  const tool = asText(item.name) || asText(item.type).replace(/_call$/, "");
  const source = asText(item.input);
  const input = parseObject(asText(item.arguments)) ?? asObject(item.action);
  const call: Call = { kind: "call", id: asText(item.call_id), tool, target: targetOf(input), input: source || input };
  if (tool === "exec") {
    const nested = [...source.matchAll(/\btools\.(\w+)\s*\(/g)].map(([, name]) => asText(name));
    return { ...call, nested, target: scriptTarget(source) };
  }
  const command = commandText(input.cmd ?? input.command);
  const patch = tool === "apply_patch" ? source || asText(input.input) : /^apply_patch/.test(command) ? command : "";
  const edits = editsInPatch(patch, absolutePath(asText(input.workdir) || ".", cwd));
  if (edits.length > 0) return { ...call, edits, target: edits.map((edit) => edit.path).join(", ") };
  return command ? { ...call, command, target: command } : call;
}

/** What an `exec` script is about. Its commands and changes are recorded from their own items. */
function scriptTarget(source: string): string {
  const literal = /\bcmd"?\s*:\s*("(?:[^"\\]|\\.){0,2000}")/.exec(source)?.[1];
  const command = literal && asText(parseObject(`{"cmd":${literal}}`)?.cmd);
  return command || /\*\*\* (?:Add|Update|Delete) File: [^\\\n"`]+/.exec(source)?.[0].slice(4) || source;
}

/** Before 0.130, the patch's own text is the only record of what changed. */
function editsInPatch(patch: string, cwd: string): Edit[] {
  return patch
    .split(/^\*\*\* (?:Add|Update|Delete) File: /m)
    .slice(1)
    .flatMap((section) => {
      const [file = "", ...lines] = section.split("\n");
      const moved = lines[0]?.startsWith("*** Move to: ") ? lines[0].slice("*** Move to: ".length) : "";
      const body = lines.filter((line) => /^[-+ @]/.test(line)).join("\n");
      return [file, moved].filter(Boolean).map((name) => ({ path: absolutePath(name.trim(), cwd), patch: body }));
    });
}

export function planOf(call: Call): TurnEvent | undefined {
  if (call.tool === "update_plan") return todoList(asObject(call.input).plan, "step");
  if (!call.nested?.includes("update_plan")) return undefined;
  const steps = [...asText(call.input).matchAll(/\bstep"?\s*:\s*"([^"\n]*)"\s*,\s*"?status"?\s*:\s*"(\w+)"/g)];
  return todoList(
    steps.map(([, step, status]) => ({ step, status })),
    "step",
  );
}

export function resultOf(item: Json): Result {
  const text = textsOf(item.output).join("\n") || asText(asObject(item.output).content);
  const wrapped = text.startsWith('{"output"') ? parseObject(text) : undefined;
  const output = wrapped ? asText(wrapped.output) : text;
  const failed = wrapped
    ? Boolean(asObject(wrapped.metadata).exit_code)
    : FAILED.test(OUTPUT_HEADER.exec(text)?.[0] ?? "");
  const result: Result = { kind: "result", id: asText(item.call_id), failed, output };
  return output.includes("Success. Updated the following files") ? result : { ...result, edits: [] };
}

/** The `changes` of a FileChange item. A move changes both paths. */
export function editsOf(changes: unknown): Edit[] {
  return Object.entries(asObject(changes))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, value]): Edit[] => {
      const change = asObject(value);
      if (change.type === "add") return [{ path, before: "", after: asText(change.content) }];
      if (change.type === "delete") return [{ path, before: asText(change.content), after: "" }];
      const paths = [path, asText(change.move_path)].filter(Boolean);
      return paths.map((changed) => ({ path: changed, patch: asText(change.unified_diff) }));
    });
}
