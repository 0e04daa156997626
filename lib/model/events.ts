// The common language: each harness turns its records into these events, and nothing else knows a record's fields.

import type { FileOperation, FileRead } from "./file-operation.js";
import type { GitCommit, Status } from "./turn.js";

/** Input, output, cache read and cache write tokens. */
export type Tokens = [number, number, number, number];

export interface Todo {
  text?: string;
  status?: string;
}

export interface Call {
  kind: "call";
  id: string;
  tool: string;
  /** What it acts on, for a person to read: a path, a command or a pattern. */
  target: string;
  input: unknown;
  /** The shell commands that it runs. A script can run several. */
  commands?: string[];
  /** The folder that they start in. It is there only for a listener that wants contents. */
  runsIn?: string;
  /** What it does to files if it succeeds. */
  operations?: FileOperation[];
  /** Tools that it calls in turn. */
  nested?: string[];
  bySubagent?: boolean;
  /** Only its result was logged. It never replaces a call that was. */
  isImplied?: boolean;
}

/**
 * How a call came out. `refused`: it never ran. `running`: it went on in the background, and a later result may say
 * more. `unknown`: it is over, but the record does not say how it ended.
 */
export type ToolOutcome = "ok" | "failed" | "refused" | "running" | "unknown";

export interface Result {
  kind: "result";
  id: string;
  outcome: ToolOutcome;
  output: string;
  /** These two replace the call's, where the result knows better. */
  commands?: string[];
  operations?: FileOperation[];
  /** What a read saw, where the result does not name the file. */
  seen?: Omit<FileRead, "kind">;
  /** The harness's own diff of the one file that changed. It is for display: Claude Code's has no tabs. */
  diff?: string;
}

/** One of several pieces in which a running command's output was collected. */
export interface PartialOutput {
  kind: "output";
  id: string;
  piece: string;
  text: string;
}

export type ToolEvent = Call | Result | PartialOutput;

/** `queued` is typed and waiting, `followup` reached the turn, and `withdrawn` turned out to be neither. */
export interface TypedMessage {
  kind: "queued" | "followup" | "withdrawn";
  id: string;
  text: string;
}

export interface Answer {
  question: string;
  answer: string;
}

/** The harness's own account of the session so far. */
export interface Recap {
  /** Empty where the harness keeps it to itself. */
  text: string;
  at: string | null;
  /** It replaced the conversation in the model's context. */
  isCompaction?: boolean;
}

export interface Request {
  kind: "request";
  /** Empty where the model worked and no known request set it off. */
  text: string;
  cwd: string;
  /** It is a fork's copy of another session's request. */
  copied?: boolean;
  /** Names what it comes after. Two requests come after the same one when the first was rewound. */
  follows?: string;
}

/** Something that happened in a turn, or in one run of a subagent. Applying an event twice changes nothing. */
export type TurnEvent =
  | Request
  /** What a subagent was asked. `isHousekeeping`: the harness started it for its own ends, such as a warm-up. */
  | { kind: "assignment"; text: string; cwd?: string; isHousekeeping?: boolean }
  | TypedMessage
  /** A person's answer to the agent's question. One that was typed, and not picked from a list, is a follow-up too. */
  | ({ kind: "answer" } & Answer)
  | { kind: "text"; text: string }
  /** Worth finding, but no response: a subagent's report, or what came attached to a request. */
  | { kind: "note"; text: string }
  | ToolEvent
  /** `isAssumed`: the format does not say that the turn ended, but nothing has followed the text. */
  | { kind: "status"; status: Status; isAssumed?: boolean; error?: string }
  /** Another turn began. This one, if still open, was interrupted. */
  | { kind: "superseded" }
  | { kind: "branch"; name: string }
  /** `message` tells one model message from the session's others, and is the same in a copy of it. */
  | { kind: "usage"; message: string; model: string; tokens: Tokens; bySubagent?: boolean }
  /** With `whole`, the items replace the list; otherwise they amend it by id. */
  | { kind: "todos"; whole: boolean; items: Record<string, Todo> }
  /** `call` is the call that asked the person to approve it. */
  | { kind: "plan"; text: string; call?: string; isApproved?: boolean }
  | ({ kind: "recap" } & Recap)
  /** `isUncertain`: it was printed by a script, or in a scratch repository, so it may not be the session's work. */
  | ({ kind: "commit"; isUncertain?: boolean } & GitCommit)
  | { kind: "pull-request"; url: string };

/** Receives what a reader finds. A `key` is a turn's fingerprint, or an `agentKey`. */
export interface Listener {
  /** False while only turns are derived. A reader then need not work out the contents of files. */
  readonly wantsContents: boolean;
  event(key: string, at: string | null, event: TurnEvent): void;
  /** Says that `alias` stands for `target`, which is a key or another alias. The first link of an alias holds. */
  link(alias: string, target: string): void;
  title(text: string): void;
  /** A kind of record that this version has never seen. */
  unknown(kind: string): void;
}

const AGENT = "agent:";

export const agentKey = (id: string): string => AGENT + id;
export const isAgentKey = (key: string): boolean => key.startsWith(AGENT);
export const agentIdOf = (key: string): string => key.slice(AGENT.length);
export const callAlias = (id: string): string => `call:${id}`;
export const promptAlias = (id: string): string => `prompt:${id}`;
export const messageAlias = (id: string): string => `message:${id}`;
/** Leads to the turn that a subagent's run only repeats, if it is such a copy. */
export const originalAlias = (key: string): string => `original:${key}`;
/** Linked when a session runs a command or skill, so that an end command counts however it was invoked. */
export const commandAlias = (name: string): string => `command:${name.replace(/^\//, "").toLowerCase()}`;

/** Prefixes of links to another session's id: one whose text this session copied, or whose files it needs. */
export const COPIED_FROM = "copied:";
export const CONTINUES = "continues:";

/**
 * Leads to the name of the session's side file in which the harness kept what `path` held `at` that time, or to ""
 * if there was no such file. A relative path starts at the session's folder.
 */
export const backupAlias = (at: string, path: string): string => `${BACKUP}${at} ${path}`;
export const BACKUP = "backup:";
