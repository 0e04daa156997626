/** `open` means that no end was recorded. */
export type Status = "complete" | "interrupted" | "error" | "open";

/** Tokens, with each model message counted once. */
export interface Usage {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

/** A commit as git reported it. A later rebase or amend gives it another hash. */
export interface GitCommit {
  hash: string;
  title: string;
  branch: string | null;
}

/** One request by a person and all that the agent did about it. The field names are those of `--json`. */
export interface RawTurn {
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
  commits: GitCommit[];
  /** Their URLs. */
  pull_requests: string[];
  status: Status;
  usage: Usage;
  /** Recovered from the harness's prompt history: the transcript was gone before it could be recorded. */
  prompt_only: boolean;
}

declare const isMasked: unique symbol;

/** A turn that may be shown: its secrets are masked. Only `Recordings` makes one. */
export type Turn = RawTurn & { readonly [isMasked]: true };

/** What is shown in place of an empty request. */
export const NO_REQUEST = "(no request is recorded)";

export const SESSION_STATES = ["live", "ended", "died", "unknown"] as const;
export type SessionState = (typeof SESSION_STATES)[number];

export interface Session {
  session_id: string;
  harness: string;
  project: string | null;
  title: string;
  /** That of its last turn. */
  branch: string | null;
  started_at: string | null;
  ended_at: string | null;
  turns: number;
  on_disk: boolean;
  state: SessionState;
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

export type SessionName = Pick<RawTurn, "harness" | "session_id">;

export function sessionKey({ harness, session_id }: SessionName): string {
  return `${harness} ${session_id}`;
}

export interface Tally {
  name: string;
  /** Turns. */
  count: number;
}

/** What to call a step that is the harness's own. */
export const RECAP_LABELS = { recap: "Recap", compaction: "The context was compacted" } as const;

/** An amended commit keeps its title, and only its last hash is of use. */
export function withoutAmended(commits: GitCommit[]): GitCommit[] {
  return commits.filter(
    ({ title, branch }, index) => title !== commits[index + 1]?.title || branch !== commits[index + 1]?.branch,
  );
}
