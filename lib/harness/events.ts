// The common language: each harness turns its records into these events, and nothing else knows a record's fields.
import type { Status } from "../turn.js";

/** A change to one file: the text that was replaced, or the hunks of a unified diff. */
export type Edit = { path: string; before: string; after: string } | { path: string; patch: string };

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
  command?: string;
  reads?: string;
  /** What it changes if it succeeds. */
  edits?: Edit[];
  /** Tools that it calls in turn. */
  nested?: string[];
  bySubagent?: boolean;
}

export interface Result {
  kind: "result";
  id: string;
  failed: boolean;
  /** It was refused or cancelled, so its failure says nothing about the work. */
  didNotRun?: boolean;
  output: string;
  /** What it did change, where the result knows better than the call. */
  edits?: Edit[];
}

/** Something that happened in a turn, or in one run of a subagent. Applying an event twice changes nothing. */
export type TurnEvent =
  /** `copied`: a fork's copy of another session's request. */
  | { kind: "request"; text: string; cwd: string; copied?: boolean }
  /** What a subagent was asked. */
  | { kind: "assignment"; text: string }
  /** `queued` is typed and waiting, `followup` is absorbed by the turn, `withdrawn` turned out to be neither. */
  | { kind: "queued" | "followup" | "withdrawn"; text: string }
  | { kind: "text"; text: string }
  /** Worth finding, but no response: a subagent's words, or a person's answer to a question. */
  | { kind: "note"; text: string }
  | Call
  | Result
  /** `isAssumed`: the format does not say that the turn ended, but nothing has followed the text. */
  | { kind: "status"; status: Status; isAssumed?: boolean }
  /** Another turn began. This one, if still open, was interrupted. */
  | { kind: "superseded" }
  | { kind: "branch"; name: string }
  | { kind: "usage"; message: string; model: string; tokens: Tokens; bySubagent?: boolean }
  /** With `whole`, the items replace the list; otherwise they amend it by id. */
  | { kind: "todos"; whole: boolean; items: Record<string, Todo> }
  | { kind: "plan"; text: string };

/** Receives what a reader finds. A `key` is a turn's fingerprint, or an `agentKey`. */
export interface Listener {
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
/** Linked when a session runs a command or skill, so that an end command counts however it was invoked. */
export const commandAlias = (name: string): string => `command:${name.replace(/^\//, "").toLowerCase()}`;

/** Prefixes of links to another session's id: one whose text this session copied, or whose files it needs. */
export const COPIED_FROM = "copied:";
export const CONTINUES = "continues:";
