// The branch, as git's own output tells it. Harnesses note it only now and then, or never.
import path from "node:path";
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

/** What a command can say about the session's branch. */
export interface BranchWitness {
  /** The branch that it switches to if it succeeds, where it names one. */
  switchesTo?: string;
}

/** Undefined unless the command runs git within `cwd`: agents often try things out in a scratch repository. */
export function branchWitness(command: string, runsIn: string, cwd: string): BranchWitness | undefined {
  if (!NAMES_THE_BRANCH.test(command) || MAKES_A_REPOSITORY.test(command)) return undefined;
  const entered = [...command.matchAll(ENTERS_FOLDER)].map(([, a, b, c]) => a ?? b ?? c ?? "");
  const isInside = (folder: string): boolean => {
    const relative = path.win32.relative(cwd, absolutePath(folder, runsIn));
    return !/^[~-]|[$`]/.test(folder) && !relative.startsWith("..") && !path.win32.isAbsolute(relative);
  };
  if (![".", ...entered].every(isInside)) return undefined;
  return { switchesTo: [...command.matchAll(SWITCHES)].at(-1)?.[1] };
}

/** The last branch that a command's output names. */
export function branchInOutput(output: string): string | undefined {
  return [...output.matchAll(BRANCH_LINE)].at(-1)?.slice(1).find(Boolean);
}
