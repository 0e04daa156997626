// Events to drafts. A draft is what one file says about one turn, or about one run of a subagent.

import type { Answer, Recap, Todo, Tokens, TypedMessage } from "../model/events.js";
import { applyToolEvent, slotOf, type ToolUses } from "../model/tool-use.js";
import type { GitCommit, Status } from "../model/turn.js";
import { distinct } from "../util/lists.js";
import type { LoggedEvent } from "./batch.js";

export interface Todos {
  /** The items replace the list. Otherwise they amend it by id. */
  whole: boolean;
  items: Record<string, Todo>;
}

/** No text in it is cut short, because a secret must be whole to be recognised and masked. */
export interface TurnDraft {
  /** Its lines lie within these bytes of the file. */
  start: number;
  end: number;
  /** The reader's state at `start`. */
  readerState: unknown;
  started_at: string | null;
  ended_at: string | null;
  /** Without a request, a draft opens no turn. */
  request?: string;
  assignment?: string;
  copied?: boolean;
  follows?: string;
  /** Set where the draft comes from no transcript, so that no file names its project. */
  recovered?: { project: string | null; isPromptOnly: boolean };
  cwd?: string;
  branch?: string;
  model?: string;
  status: Status;
  isEndAssumed?: boolean;
  /** What the API said, if the status is `error`. */
  error?: string;
  superseded?: boolean;
  typed: Record<string, TypedMessage>;
  answers: Answer[];
  /** Each text once, in the place where it was said last. */
  texts: string[];
  /** Where the line of the last text starts. */
  spokeAt?: number;
  /** How many calls came before the last text. */
  callsBeforeText?: number;
  notes: string[];
  /** Without the calls' input, the contents of files, or the output of what succeeded. */
  toolUses: ToolUses;
  /** When each tool was first used. */
  tools: [name: string, at: string][];
  /** By model message. */
  usage: Record<string, [model: string, tokens: Tokens]>;
  todos?: Todos;
  todosAt?: string | null;
  plan?: string;
  /** The call that asked the person to approve the plan. */
  planCall?: string;
  isPlanApproved?: boolean;
  recaps?: Recap[];
  /** By hash. */
  commits?: Record<string, GitCommit & { isUncertain?: boolean; at: string | null }>;
  pullRequests?: string[];
}

export function emptyDraft(start: number, readerState: unknown = null): TurnDraft {
  const lists = { typed: {}, answers: [], texts: [], notes: [], toolUses: {}, tools: [], usage: {} };
  return { start, end: start, readerState, started_at: null, ended_at: null, status: "open", ...lists };
}

/** What the person typed during a draft and that is now `queued` or a `followup`. */
export function typedIn(draft: TurnDraft, kind: TypedMessage["kind"]): TypedMessage[] {
  return Object.values(draft.typed).filter((message) => message.kind === kind);
}

/** Whether the model did anything in it. */
export function hasWork(draft: TurnDraft): boolean {
  return draft.texts.length + draft.tools.length + Object.keys(draft.usage).length > 0;
}

/** Applies events in order. Returns false where they leave the draft as it was. */
export function applyEvents(draft: TurnDraft, events: readonly LoggedEvent[]): boolean {
  let changed = false;
  for (const entry of events) {
    if (entry.event.kind === "superseded") {
      if (draft.status !== "open") continue;
      draft.superseded = true;
    } else {
      draft.end = Math.max(draft.end, entry.end);
      draft.started_at ??= entry.at;
      if (entry.at && entry.at > (draft.ended_at ?? "")) draft.ended_at = entry.at;
      apply(draft, entry);
    }
    changed = true;
  }
  draft.texts = distinct(draft.texts.reverse()).reverse();
  draft.notes = distinct(draft.notes);
  return changed;
}

function apply(draft: TurnDraft, { event, start, at }: LoggedEvent): void {
  switch (event.kind) {
    case "request":
      draft.request ??= event.text;
      draft.superseded = undefined;
      draft.cwd ??= event.cwd || undefined;
      draft.copied ??= event.copied || undefined;
      draft.follows ??= event.follows || undefined;
      break;
    case "assignment":
      draft.assignment ||= event.text;
      draft.cwd ??= event.cwd || undefined;
      break;
    case "queued":
    case "followup":
    case "withdrawn":
      draft.typed[slotOf(event.id)] = event;
      break;
    case "answer": {
      const { question, answer } = event;
      if (!draft.answers.some((it) => it.question === question && it.answer === answer))
        draft.answers.push({ question, answer });
      break;
    }
    case "text":
      if (event.text !== draft.texts.at(-1)) draft.callsBeforeText = Object.keys(draft.toolUses).length;
      draft.texts.push(event.text);
      draft.spokeAt = start;
      break;
    case "note":
      draft.notes.push(event.text);
      break;
    case "call":
      for (const name of [event.tool, ...(event.nested ?? [])]) {
        const isLogged = event.isImplied && draft.toolUses[slotOf(event.id)]?.call;
        if (!isLogged && !draft.tools.some(([used]) => used === name)) draft.tools.push([name, at ?? ""]);
      }
      applyToolEvent(draft.toolUses, event);
      break;
    case "result":
    case "output": {
      applyToolEvent(draft.toolUses, event);
      const use = draft.toolUses[slotOf(event.id)];
      if (use?.result?.outcome === "ok" || use?.result?.outcome === "unknown") use.pieces = undefined;
      break;
    }
    case "status":
      draft.status = event.status;
      draft.isEndAssumed = event.isAssumed || undefined;
      draft.error = event.error || undefined;
      draft.superseded = undefined;
      break;
    case "branch":
      draft.branch = event.name;
      break;
    case "usage": {
      // One message spans several records, whose counts repeat or grow.
      const [, before] = draft.usage[slotOf(event.message)] ?? [];
      const tokens = event.tokens.map((count, index) => Math.max(count, before?.[index] ?? 0)) as Tokens;
      draft.usage[slotOf(event.message)] = [event.model, tokens];
      if (event.model && !event.bySubagent) draft.model = event.model;
      break;
    }
    case "todos":
      draft.todos = amendTodos(draft.todos, event);
      draft.todosAt = at;
      break;
    case "plan":
      draft.plan = event.text;
      draft.planCall = event.call;
      draft.isPlanApproved = event.isApproved;
      break;
    case "recap": {
      const { kind: _, ...recap } = event;
      draft.recaps = [...(draft.recaps ?? []).filter((it) => it.at !== recap.at || it.text !== recap.text), recap];
      break;
    }
    case "commit": {
      const { kind: _, ...commit } = event;
      const known = draft.commits?.[slotOf(commit.hash)];
      if (!known || known.isUncertain) draft.commits = { ...draft.commits, [slotOf(commit.hash)]: { ...commit, at } };
      break;
    }
    case "pull-request":
      draft.pullRequests = distinct([...(draft.pullRequests ?? []), event.url]);
      break;
  }
}

export function amendTodos(todos: Todos | undefined, change: Todos): Todos {
  if (change.whole || !todos) return { whole: change.whole, items: { ...change.items } };
  const amended = Object.entries(change.items).map(([id, item]) => [id, { ...todos.items[id], ...item }]);
  return { whole: todos.whole, items: { ...todos.items, ...Object.fromEntries(amended) } };
}
