// Helpers that more than one harness needs.

import path from "node:path";
import type { Todo, TurnEvent } from "../../model/events.js";
import { isAbsoluteAnywhere, readText } from "../../platform/files.js";
import { asList, asObject, asText, type Json, parseObject } from "../../util/json.js";
import type { HookCall } from "../harness.js";

export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

/** A hook is far quicker. This only bounds a stuck disk. */
export const HOOK_TIMEOUT_SECONDS = 10;

const TARGET_FIELDS = ["file_path", "path", "pattern", "query", "url", "skill", "description", "subject", "prompt"];

/** A tool's path argument as an absolute path, in the style of the system that wrote it. */
export function absolutePath(file: string, cwd: string): string {
  const style = /^[A-Za-z]:|^\\\\/.test(isAbsoluteAnywhere(file) ? file : cwd) ? path.win32 : path.posix;
  return isAbsoluteAnywhere(file) ? style.normalize(file) : style.join(cwd, file);
}

/** The texts of a message's content, which is a string or a list of blocks. */
export function textsOf(content: unknown): string[] {
  if (typeof content === "string") return [content];
  return asList(content).flatMap((block) => asText(asObject(block).text) || []);
}

/** The argument that says most about a call to a tool that has no special handling. */
export function targetOf(input: Json): string {
  return asText(input[TARGET_FIELDS.find((field) => asText(input[field])) ?? ""]);
}

/** A whole to-do list, whose items hold their text in `textField`. */
export function todoList(list: unknown, textField: string): TurnEvent {
  const items = asList(list).map((item): Todo => {
    return { text: asText(asObject(item)[textField]), status: asText(asObject(item).status) };
  });
  return { kind: "todos", whole: true, items: Object.fromEntries(items.map((item, index) => [`#${index}`, item])) };
}

/** The payload fields that all three harnesses share. */
export function basicHookCall(payload: Json): HookCall {
  return {
    sessionId: asText(payload.session_id),
    transcriptPath: asText(payload.transcript_path),
    cwd: asText(payload.cwd),
    continuing: payload.source === "compact",
  };
}

/** The first record of a file that passes `test`. */
export function findRecord(records: Iterable<Json>, test: (record: Json) => unknown): Json {
  for (const record of records) if (test(record)) return record;
  return {};
}

export function segmentsOf(file: string): string[] {
  return file.split(path.sep);
}

/** Whether an answer is nothing but the labels of offered options, one or several. */
export function isPicked(answer: string, options: unknown): boolean {
  const labels = asList(options).map((option) => asText(asObject(option).label ?? option));
  const rest = labels.sort((a, b) => b.length - a.length).reduce((text, label) => text.replace(label, ""), answer);
  return rest !== answer && !/[^,\s]/.test(rest);
}

/** A harness's own settings. Those that are missing or broken read as empty. */
export function readSettings(file: string): Json {
  return parseObject(readText(file)?.trim() ?? "") ?? {};
}
