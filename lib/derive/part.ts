// Events to parts. A part is what one file says about one turn, or about one run of a subagent.
import type { Answer, Todo, Tokens, TypedMessage } from "../harness/events.js";
import { applyToolEvent, slotOf, type ToolUses } from "../harness/tool-use.js";
import { distinct } from "../system/text.js";
import type { Status } from "../turn.js";
import type { Entry } from "./batch.js";

export interface Todos {
  /** The items replace the list. Otherwise they amend it by id. */
  whole: boolean;
  items: Record<string, Todo>;
}

/** No text in it is cut short, because a secret must be whole to be recognised and masked. */
export interface Part {
  /** Its lines lie within these bytes of the file. */
  start: number;
  end: number;
  /** The reader's state at `start`. */
  readerState: unknown;
  started_at: string | null;
  ended_at: string | null;
  /** Without a request, a part opens no turn. */
  request?: string;
  assignment?: string;
  copied?: boolean;
  follows?: string;
  /** Set where the part comes from no transcript, so that no file names its project. */
  recovered?: { project: string | null; isPromptOnly: boolean };
  cwd?: string;
  branch?: string;
  model?: string;
  status: Status;
  isEndAssumed?: boolean;
  superseded?: boolean;
  typed: Record<string, TypedMessage>;
  answers: Answer[];
  /** Each text once, in the place where it was said last. */
  texts: string[];
  /** Where the line of the last text starts. */
  spokeAt?: number;
  notes: string[];
  /** Without the calls' input, the contents of files, or the output of what succeeded. */
  toolUses: ToolUses;
  /** When each tool was first used. */
  tools: [name: string, at: string][];
  /** By model message. */
  usage: Record<string, [model: string, tokens: Tokens]>;
  todos?: Todos;
  plan?: string;
}

export function emptyPart(start: number, readerState: unknown = null): Part {
  const lists = { typed: {}, answers: [], texts: [], notes: [], toolUses: {}, tools: [], usage: {} };
  return { start, end: start, readerState, started_at: null, ended_at: null, status: "open", ...lists };
}

/** What the person typed during a part and that is now `queued` or a `followup`. */
export function typedIn(part: Part, kind: TypedMessage["kind"]): TypedMessage[] {
  return Object.values(part.typed).filter((message) => message.kind === kind);
}

/** Whether the model did anything in it. */
export function hasWork(part: Part): boolean {
  return part.texts.length + part.tools.length + Object.keys(part.usage).length > 0;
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
  part.texts = distinct(part.texts.reverse()).reverse();
  part.notes = distinct(part.notes);
  return changed;
}

function apply(part: Part, { event, start, at }: Entry): void {
  switch (event.kind) {
    case "request":
      part.request ??= event.text;
      part.cwd ??= event.cwd || undefined;
      part.copied ??= event.copied || undefined;
      part.follows ??= event.follows || undefined;
      break;
    case "assignment":
      part.assignment ||= event.text;
      part.cwd ??= event.cwd || undefined;
      break;
    case "queued":
    case "followup":
    case "withdrawn":
      part.typed[slotOf(event.id)] = event;
      break;
    case "answer": {
      const { question, answer } = event;
      if (!part.answers.some((it) => it.question === question && it.answer === answer))
        part.answers.push({ question, answer });
      break;
    }
    case "text":
      part.texts.push(event.text);
      part.spokeAt = start;
      break;
    case "note":
      part.notes.push(event.text);
      break;
    case "call":
      for (const name of [event.tool, ...(event.nested ?? [])]) {
        const isLogged = event.isImplied && part.toolUses[slotOf(event.id)]?.call;
        if (!isLogged && !part.tools.some(([used]) => used === name)) part.tools.push([name, at ?? ""]);
      }
      applyToolEvent(part.toolUses, event);
      break;
    case "result":
    case "output": {
      applyToolEvent(part.toolUses, event);
      const use = part.toolUses[slotOf(event.id)];
      if (use?.result?.outcome === "ok" || use?.result?.outcome === "unknown") use.pieces = undefined;
      break;
    }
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
      const [, before] = part.usage[slotOf(event.message)] ?? [];
      const tokens = event.tokens.map((count, index) => Math.max(count, before?.[index] ?? 0)) as Tokens;
      part.usage[slotOf(event.message)] = [event.model, tokens];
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

export function amendTodos(todos: Todos | undefined, change: Todos): Todos {
  if (change.whole || !todos) return { whole: change.whole, items: { ...change.items } };
  const amended = Object.entries(change.items).map(([id, item]) => [id, { ...todos.items[id], ...item }]);
  return { whole: todos.whole, items: { ...todos.items, ...Object.fromEntries(amended) } };
}
