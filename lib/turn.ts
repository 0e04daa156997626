import { sha256Hex } from "./system/hash.js";

/** `open` means that no end was recorded. */
export type Status = "complete" | "interrupted" | "error" | "open";

/** Tokens, with each model message counted once. */
export interface Usage {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

/** One request by a person and all that the agent did about it. The field names are those of `--json`. */
export interface Turn {
  fingerprint: string;
  harness: string;
  session_id: string;
  project: string | null;
  cwd: string | null;
  branch: string | null;
  model: string | null;
  started_at: string | null;
  ended_at: string | null;
  request: string;
  followups: string[];
  response: string;
  summary: string;
  tools: string[];
  files: string[];
  files_read: string[];
  commands: string[];
  status: Status;
  usage: Usage;
  /** Recovered from the harness's prompt history: the transcript was gone before it could be recorded. */
  prompt_only: boolean;
}

/** What is shown in place of an empty request. */
export const NO_REQUEST = "(no request is recorded)";

export const SESSION_STATES = ["live", "ended", "died", "unknown"] as const;
export type SessionState = (typeof SESSION_STATES)[number];

export interface Session {
  session_id: string;
  harness: string;
  project: string | null;
  title: string;
  started_at: string | null;
  ended_at: string | null;
  turns: number;
  on_disk: boolean;
  state: SessionState;
}

/** 96 bits: a collision among a billion turns has odds below one in a hundred billion. */
const FINGERPRINT_HEX_DIGITS = 24;

/** A turn's identity: its harness and the id of the record that opened it. Replies, paths and sessions change. */
export function fingerprint(harness: string, openingRecordId: string): string {
  return sha256Hex(`${harness}\n${openingRecordId}`).slice(0, FINGERPRINT_HEX_DIGITS);
}

export function sumUsage(usages: Iterable<Usage>): Usage {
  const total: Usage = { input: 0, output: 0, cache_read: 0, cache_write: 0 };
  for (const usage of usages) {
    total.input += usage.input;
    total.output += usage.output;
    total.cache_read += usage.cache_read;
    total.cache_write += usage.cache_write;
  }
  return total;
}
