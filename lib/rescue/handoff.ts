// What someone needs to carry on with a session. Each field is a fact from the record or the disk, and is masked.

import type { ToolOutcome } from "../model/events.js";
import type { GitCommit, Session, Turn } from "../model/turn.js";
import type { FileDiff } from "../read/diffs.js";
import type { CutShort } from "./waiting.js";

/** How many turns before the last one something was said or done. */
export interface Aged {
  turns_ago: number;
}

/** A call that has no result. */
export interface PendingCall {
  tool: string;
  target: string;
  isCommand?: boolean;
  writes?: string[];
}

/** A command that ran, or a change to a file. */
export interface Step {
  tool: string;
  /** What it ran. A script can run several, and `outcome` is then the worst of theirs. */
  commands: string[];
  /** What it set out to change, where it ran no command. */
  files: string[];
  outcome: ToolOutcome;
  /** The last line of its output, where that tells how it went. */
  last_line: string;
}

/** `in_file` says whether the file has the change now, where that can be told. */
export type PendingEdit = FileDiff & { in_file: boolean | null };

/** Another session that waits for a rescue. */
export interface OtherSession extends Pick<Session, "session_id" | "branch" | "ended_at"> {
  short_id: string;
  reason: CutShort;
}

/** What the person and the harness have said about where the work is going. */
export interface Intent {
  recap: (Aged & { text: string }) | null;
  /** Answers, objections and instructions, oldest first. */
  decisions: (Aged & { text: string; question?: string })[];
  plan: (Aged & { text: string; verdict: "approved" | "rejected" | null }) | null;
  open_todos: { text: string; status: string }[];
  done_todos: number;
  /** When the to-dos were last changed. */
  todos_changed: (Aged & { at: string | null }) | null;
}

export interface Steps {
  last_steps: Step[];
  /** A check that failed, and has not been seen to pass since. */
  last_failure: (Aged & { target: string; output: string; edits_since: number }) | null;
}

export interface Handoff extends Intent, Steps {
  session: Session;
  /** What the harness or the person called it. */
  name: string | null;
  /** The configured end command, where the session never ran it. */
  missed_command: string | null;
  branch: string | null;
  /** Where the work is, if that is not the project's own folder. */
  worktree: string | null;
  /** The latest request that says what to do, and all that came after it. The last is the session's last. */
  goal: (Turn & Aged)[];
  /** Where none of the last few requests says what to do, an earlier one that does. */
  earlier_goal: (Aged & { text: string }) | null;
  /** The turns before those, oldest first. */
  recent: (Turn & Aged)[];
  /** What was said before the latest of `goal` that leans on it, as a bare "yes" does. */
  agreed: { fingerprint: string; proposal: string; is_bare: boolean } | null;
  /** What the agent said in the last turn, oldest first. */
  last_words: string[];
  /** How many tool calls came after those. */
  calls_since_words: number;
  /** The transcript stops at a text, in a format that does not mark the end of a turn. */
  is_end_assumed: boolean;
  api_error: string | null;
  /** Calls that had begun when the record ends. */
  unfinished_calls: PendingCall[];
  unfinished_subagent_calls: PendingCall[];
  unfinished_edits: PendingEdit[];
  /** Typed while the agent worked, and never delivered. */
  undelivered: string[];
  /** Oldest first. */
  commits: GitCommit[];
  /** One that was printed later than those, and may be of another repository. */
  uncertain_commit: GitCommit | null;
  pull_requests: string[];
  /** Those of the latest turns first. */
  files: string[];
  /** Those of `files` that git shows as changed now. Null where git or the folder cannot tell. */
  uncommitted: string[] | null;
  /** The branch that the folder is on now. */
  branch_now: string | null;
  also_waiting: OtherSession[];
  resume: string | null;
}
