// What the output of one of Codex's calls says: what was printed, and how it ended.

import type { ToolOutcome } from "../../model/events.js";
import { asObject, asText, type Json, parseObject } from "../../util/json.js";
import { textsOf } from "../shared/common.js";

/** The lines before a command's or a script's own output. */
const HEADER =
  /^(?:Chunk ID|Exit code|Wall time|Script (?:completed|failed|running|terminated))[\s\S]{0,300}?(?:\nOutput:\n?|$)/;
const FAILED = /^(?:apply_patch verification failed|Script failed|execution error|failed in sandbox)/;
const NOT_RUN =
  /^(?:(?:exec_command|write_stdin) failed|(?:exec command|patch) rejected|unsupported call|failed to parse function arguments)/;
/** How scripts print an exit code: within the JSON of a result, or as in `exit=1`. */
const PRINTED_EXIT_CODE = /(?<!\\)"exit_code": ?(-?\d+)|^(?:[\w #-]{0,40} )?exit=(-?\d+)$/gm;
const PRINTED_PROCESS = /(?<!\\)"session_id": ?(\d+)[,\s}]|^SESSION_ID=(\d+)/m;

export interface Output {
  text: string;
  outcome: ToolOutcome;
  /** While it runs: the name by which a later call waits for it. */
  handle?: string;
}

export const processHandle = (id: unknown): string => `process ${id}`;
export const scriptHandle = (id: unknown): string => `script ${id}`;

/** `commands` is how many commands the call is known to run. */
export function outputOf(item: Json, commands: number): Output {
  const blocks = textsOf(item.output);
  const [first = asText(asObject(item.output).content), ...rest] = blocks;
  const wrapped = first.startsWith('{"output"') ? parseObject(first) : undefined;
  if (wrapped) return { text: asText(wrapped.output), outcome: asObject(wrapped.metadata).exit_code ? "failed" : "ok" };
  const header = HEADER.exec(first)?.[0] ?? "";
  const printed = [first.slice(header.length), ...rest].filter(Boolean);
  const text = printed.map(header.startsWith("Script") ? commandOutputIn : String).join("\n");
  const [, process, script] = /running with (?:session ID (\d+)|cell ID (\S+))/.exec(header) ?? [];
  if (process || script)
    return { text, outcome: "running", handle: script ? scriptHandle(script) : processHandle(process) };
  if (FAILED.test(first) || /(?:exited with code|Exit code:) -?[1-9]/.test(header)) return { text, outcome: "failed" };
  if (NOT_RUN.test(first)) return { text, outcome: "refused" };
  if (/^(?:aborted|Script terminated)\b/.test(first)) return { text, outcome: "unknown" };
  return header.startsWith("Script") && commands > 0
    ? { text, ...endOfCommands(printed.join("\n"), commands) }
    : { text, outcome: "ok" };
}

/** A script completes whatever its commands do. Only the exit codes that it chose to print tell how they ended. */
function endOfCommands(printed: string, commands: number): Omit<Output, "text"> {
  const codes = [...printed.matchAll(PRINTED_EXIT_CODE)].map(([, inJson, inText]) => Number(inJson ?? inText));
  if (codes.some(Boolean)) return { outcome: "failed" };
  if (codes.length >= commands) return { outcome: "ok" };
  const process = PRINTED_PROCESS.exec(printed)?.slice(1).find(Boolean);
  return process ? { outcome: "running", handle: processHandle(process) } : { outcome: "unknown" };
}

/** Scripts often print a command's whole result as JSON, in which its lines are escaped. */
function commandOutputIn(block: string): string {
  const result = block.startsWith("{") && block.includes('"wall_time_seconds"') ? parseObject(block) : undefined;
  return typeof result?.output === "string" ? result.output : block;
}
