// Events to parts. A part is what one file says about one turn, or about one run of a subagent.
import type { Call, Result, Todo, Tokens } from "../harness/events.js";
import { clip, distinct } from "../system/text.js";
import type { Status } from "../turn.js";
import type { Entry } from "./batch.js";

/** Enough of a failed tool's output to search for its error. The archive has the rest. */
const FAILURE_CHARACTERS = 600;
const TARGET_CHARACTERS = 400;
/** The end of a message id tells it from the others in its turn. */
const MESSAGE_ID_CHARACTERS = 12;

/** A call that has no result yet. */
export interface PendingCall {
  tool: string;
  target: string;
  isCommand?: boolean;
  reads?: string;
  writes?: string[];
}

export interface Failure {
  tool: string;
  target: string;
  isCommand?: boolean;
  output: string;
  /** A later run of the same command in this turn succeeded. */
  mended?: boolean;
  /** Other commands of this turn that succeeded after it. */
  successesSince?: number;
}

export interface Part {
  /** Its lines lie within these bytes of the file. */
  start: number;
  end: number;
  started_at: string | null;
  ended_at: string | null;
  /** Without a request, a part opens no turn. */
  request?: string;
  assignment?: string;
  copied?: boolean;
  /** Set where the part comes from no transcript, so that no file names its project. */
  recovered?: { project: string | null; isPromptOnly: boolean };
  cwd?: string;
  branch?: string;
  model?: string;
  status: Status;
  isEndAssumed?: boolean;
  superseded?: boolean;
  followups: string[];
  queued: string[];
  texts: string[];
  /** Where the line of the last text starts. */
  spokeAt?: number;
  notes: string[];
  /** Each with the time of its first use. */
  tools: [name: string, at: string][];
  files: string[];
  files_read: string[];
  commands: string[];
  failures: Failure[];
  pending: Record<string, PendingCall>;
  /** Keyed by `<message> <model>`. */
  usage: Record<string, Tokens>;
  todos?: { whole: boolean; items: Record<string, Todo> };
  plan?: string;
}

export function emptyPart(start: number): Part {
  const lists = { followups: [], queued: [], texts: [], notes: [], tools: [], files: [], files_read: [], commands: [] };
  return {
    start,
    end: start,
    started_at: null,
    ended_at: null,
    status: "open",
    ...lists,
    failures: [],
    pending: {},
    usage: {},
  };
}

/** Applies entries in order. Returns false where they leave the part as it was. */
export function applyEntries(part: Part, entries: readonly Entry[]): boolean {
  let changed = false;
  for (const entry of entries) {
    if (entry.event.kind === "superseded") {
      if (part.status !== "open") continue;
      part.superseded = true;
    } else {
      part.end = Math.max(part.end, entry.end);
      part.started_at ??= entry.at;
      if (entry.at && entry.at > (part.ended_at ?? "")) part.ended_at = entry.at;
      apply(part, entry);
    }
    changed = true;
  }
  part.files = distinct(part.files);
  part.files_read = distinct(part.files_read);
  part.commands = distinct(part.commands);
  return changed;
}

function apply(part: Part, { event, start }: Entry): void {
  switch (event.kind) {
    case "request":
      part.request ??= event.text;
      part.cwd ??= event.cwd || undefined;
      part.copied ??= event.copied || undefined;
      break;
    case "assignment":
      part.assignment ||= event.text;
      break;
    case "queued":
      part.queued.push(event.text);
      break;
    case "followup":
      remove(part.queued, event.text);
      part.followups.push(event.text);
      break;
    case "withdrawn":
      if (!remove(part.queued, event.text)) remove(part.followups, event.text);
      break;
    case "text":
      if (part.texts.at(-1) !== event.text) part.texts.push(event.text);
      part.spokeAt = start;
      break;
    case "note":
      if (part.notes.at(-1) !== event.text) part.notes.push(event.text);
      break;
    case "call":
      applyCall(part, event);
      break;
    case "result":
      applyResult(part, event);
      break;
    case "status":
      part.status = event.status;
      part.isEndAssumed = event.isAssumed || undefined;
      part.superseded = undefined;
      break;
    case "branch":
      part.branch = event.name;
      break;
    case "usage": {
      // One message spans several records, whose counts repeat or grow.
      const key = `${event.message.slice(-MESSAGE_ID_CHARACTERS)} ${event.model}`;
      const before = part.usage[key];
      part.usage[key] = before
        ? (event.tokens.map((count, at) => Math.max(count, before[at] ?? 0)) as Tokens)
        : event.tokens;
      if (event.model && !event.bySubagent) part.model = event.model;
      break;
    }
    case "todos":
      part.todos = amendTodos(part.todos, event);
      break;
    case "plan":
      part.plan = event.text;
      break;
  }
}

export function amendTodos(todos: Part["todos"], change: NonNullable<Part["todos"]>): NonNullable<Part["todos"]> {
  if (change.whole || !todos) return { whole: change.whole, items: { ...change.items } };
  for (const [id, item] of Object.entries(change.items)) todos.items[id] = { ...todos.items[id], ...item };
  return todos;
}

function applyCall(part: Part, call: Call): void {
  for (const name of [call.tool, ...(call.nested ?? [])]) {
    if (!part.tools.some(([used]) => used === name)) part.tools.push([name, part.ended_at ?? ""]);
  }
  if (call.command) part.commands.push(call.command);
  part.pending[`#${call.id}`] = {
    tool: call.tool,
    target: clip(call.target, TARGET_CHARACTERS),
    isCommand: call.command ? true : undefined,
    reads: call.reads,
    writes: call.edits?.map((edit) => edit.path),
  };
}

/** A call alone proves nothing: a file counts as read or changed only with a result that is no error. */
function applyResult(part: Part, result: Result): void {
  const call = part.pending[`#${result.id}`];
  if (!call) return;
  delete part.pending[`#${result.id}`];
  const { tool, target, isCommand } = call;
  if (result.failed) {
    const output = clip(result.output.trim(), FAILURE_CHARACTERS);
    part.failures.push({ tool, target, isCommand: isCommand && !result.didNotRun, output });
    return;
  }
  if (call.reads) part.files_read.push(call.reads);
  for (const path of changedPaths(call.writes, result)) part.files.push(path);
  const lastFailure = isCommand ? part.failures.findLast((failure) => failure.isCommand) : undefined;
  if (lastFailure?.target === target) lastFailure.mended = true;
  else if (lastFailure) lastFailure.successesSince = (lastFailure.successesSince ?? 0) + 1;
}

function changedPaths(intended: string[] | undefined, result: Result): string[] {
  return result.edits?.map((edit) => edit.path) ?? intended ?? [];
}

function remove(list: string[], text: string): boolean {
  const index = list.lastIndexOf(text);
  return index >= 0 && list.splice(index, 1).length > 0;
}
