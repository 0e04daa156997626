// The branch, commits and pull requests, as the output of git and gh tells them. Harnesses note few of these.

import path from "node:path";
import type { TurnEvent } from "../../model/events.js";
import { absolutePath } from "./common.js";

const GIT = String.raw`\bgit(?:\s+-[cC]\s+\S+)*\s+`;
const NAMES_THE_BRANCH = new RegExp(
  `${GIT}(?:checkout|switch|commit|status|cherry-pick|revert)\\b|\\bgh pr checkout\\b`,
);
const MAKES_A_REPOSITORY = new RegExp(`${GIT}(?:init|clone)\\b`);
const ENTERS_FOLDER = /(?:^|[\s;&|(])(?:cd|pushd|git -C)\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))/g;
/** A quiet switch prints nothing, so the command itself must tell. A plain `git checkout NAME` may mean a file. */
const SWITCHES = new RegExp(
  `${GIT}(?:checkout(?:\\s+-q)?\\s+-[bB]|switch(?:\\s+-[qcC])*)\\s+["']?(\\w[\\w./-]*)(?=["'\\s;]|$)`,
  "g",
);
const BRANCH_LINE =
  /^(?:(?:Switched to (?:a new |and reset )?branch|Already on|Reset branch) '([^'\s]+)'\r?$|On branch (\S+)\r?$|\[([^\s\]]+)(?: \(root-commit\))? [0-9a-f]{7,40}\] )/gm;

function foldersEntered(command: string): string[] {
  return [...command.matchAll(ENTERS_FOLDER)].map(([, a, b, c]) => a ?? b ?? c ?? "");
}

function isInside(folder: string, runsIn: string, cwd: string): boolean {
  const relative = path.win32.relative(cwd, absolutePath(folder, runsIn));
  return !/^[~-]|[$`]/.test(folder) && !relative.startsWith("..") && !path.win32.isAbsolute(relative);
}

/** What a command can say about the session's branch. */
export interface BranchWitness {
  /** The branch that it switches to if it succeeds, where it names one. */
  switchesTo?: string;
}

/** Undefined unless the command runs git within `cwd`: agents often try things out in a scratch repository. */
export function branchWitness(command: string, runsIn: string, cwd: string): BranchWitness | undefined {
  if (!NAMES_THE_BRANCH.test(command) || MAKES_A_REPOSITORY.test(command)) return undefined;
  if (![".", ...foldersEntered(command)].every((folder) => isInside(folder, runsIn, cwd))) return undefined;
  return { switchesTo: [...command.matchAll(SWITCHES)].at(-1)?.[1] };
}

/** The last branch that a command's output names. */
export function branchInOutput(output: string): string | undefined {
  return [...output.matchAll(BRANCH_LINE)].at(-1)?.slice(1).find(Boolean);
}

const MAKES_A_COMMIT = new RegExp(`${GIT}(?:commit|cherry-pick|revert)\\b`);
const UP_TO_LAST_COMMIT = new RegExp(`^[^]*${MAKES_A_COMMIT.source}`);
const OPENS_A_PULL_REQUEST = /\b(?:gh pr|glab mr) create\b/;
const SCRATCH_FOLDER = /^(?:\/private)?\/(?:tmp|var\/folders)\b|^\$\{?(?:\w*TE?MP|te?mp)|mktemp/;
/** The first line of a message that is given with -m, directly or through a here-document. */
const SUBJECT =
  /\bcommit\b[^\n]*?\s(?:-\w*m|--message)[ =]?["'](?:\$\(cat <<\S+\n\s*)?([^\n"'$`]{8,80})|\bcommit\b[^\n]*-F ?- <<\S+[^\n]*\n\s*([^\n]{8,80})/g;
const COMMIT_LINE = /^\[(detached HEAD|[^\s\]]+)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.*)/gm;
const LOG_LINE = /^([0-9a-f]{7,40}) (?:\([^)\n]*\) )?(.+)/gm;
const PULL_REQUEST_LINE = /^https:\/\/\S+\/(?:pull|merge_requests)\/\d+(?=\r?$)/gm;

/** What a command sets out to make. */
export interface Making {
  /** The start of each commit's title, as far as the command shows it. */
  subjects?: string[];
  pullRequest?: boolean;
}

export function makingOf(command: string, runsIn: string, cwd: string): Making | undefined {
  const pullRequest = OPENS_A_PULL_REQUEST.test(command) || undefined;
  if (!MAKES_A_COMMIT.test(command)) return pullRequest && { pullRequest };
  const before = UP_TO_LAST_COMMIT.exec(command)?.[0] ?? command;
  const isScratch =
    MAKES_A_REPOSITORY.test(before) ||
    [runsIn, ...foldersEntered(before)].some((it) => SCRATCH_FOLDER.test(it) && !isInside(it, runsIn, cwd));
  const subjects = [...command.matchAll(SUBJECT)].map(([, a, b]) => (a ?? b ?? "").trim());
  return { pullRequest, subjects: isScratch ? undefined : subjects };
}

/** The commits and pull requests that a command's output reports. */
export function madeIn(output: string, { subjects, pullRequest }: Making = {}): TurnEvent[] {
  const reported = [...(output.includes("] ") ? output.matchAll(COMMIT_LINE) : [])].map(
    ([, name = "", hash = "", title = ""]) => ({
      hash,
      title: title.trim(),
      branch: name === "detached HEAD" ? null : name,
    }),
  );
  // A quiet commit prints nothing, but agents follow it with a look at the log.
  const listed = reported.length === 0 && subjects?.length ? [...output.matchAll(LOG_LINE)] : [];
  const quiet = (subjects ?? []).flatMap((subject) => {
    const [, hash, title = ""] = listed.find(([, , it]) => it?.startsWith(subject)) ?? [];
    return hash ? { hash, title: title.trim(), branch: null } : [];
  });
  const urls = pullRequest && !output.includes("already exists") ? (output.match(PULL_REQUEST_LINE) ?? []) : [];
  return [
    ...[...reported, ...quiet].map(
      (commit): TurnEvent => ({ kind: "commit", ...commit, isUncertain: !subjects || undefined }),
    ),
    ...urls.map((url): TurnEvent => ({ kind: "pull-request", url })),
  ];
}
