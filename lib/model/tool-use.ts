// A call and its result. Either may be logged first, and either may be logged again.
import type { Call, Result, ToolEvent } from "./events.js";
import type { FileOperation } from "./file-operation.js";

export interface ToolUse {
  call?: Call;
  result?: Result;
  /** The output so far, by piece, of a command that was collected while it ran. */
  pieces?: Record<string, string>;
}

/** By call id, in the order that they were first heard of. */
export type ToolUses = Record<string, ToolUse>;

/** An object orders keys that look like numbers by their value, so ids get a prefix. */
export function slotOf(id: string): string {
  return `#${id}`;
}

/** The first result that says how a call ended stands. */
export function applyToolEvent(uses: ToolUses, event: ToolEvent): void {
  const use = uses[slotOf(event.id)] ?? {};
  uses[slotOf(event.id)] = use;
  if (event.kind === "call") use.call = (event.isImplied && use.call) || event;
  else if (use.result && use.result.outcome !== "running") return;
  else if (event.kind === "result") use.result = event;
  else use.pieces = { ...use.pieces, [slotOf(event.piece)]: event.text };
}

export function outputOf({ result, pieces = {} }: ToolUse): string {
  return result?.output || Object.values(pieces).join("");
}

export function commandsOf({ call, result }: ToolUse): string[] {
  return result?.commands ?? call?.commands ?? [];
}

/** What a shell, or whatever guards it, says when it cannot start or cannot write. */
const COULD_NOT_WRITE =
  /denied|approv|blocked|reject|not permitted|read-only|no space|sh(?::| -c).*(?:error|EOF)|no such file|(?:is|not) a directory/i;

/** What it did to files. A call alone proves nothing, and neither does one that still runs. */
export function operationsOf({ call, result }: ToolUse): FileOperation[] {
  if (call?.operations && result?.outcome === "failed" && !result.operations && !COULD_NOT_WRITE.test(result.output))
    return call.operations.filter((it) => it.comesFirst);
  if (!call || (result?.outcome !== "ok" && result?.outcome !== "unknown")) return [];
  return result.operations ?? call.operations?.map((it) => (it.kind === "read" ? { ...it, ...result.seen } : it)) ?? [];
}

/** The same in a copy of the call, as when a forked subagent repeats its parent's history. */
export function identityOf({ id, tool, target }: Call): string {
  return `${id} ${tool} ${target}`;
}
