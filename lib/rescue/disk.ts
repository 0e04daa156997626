// The state of a session's files now. Where the folder is gone or git does not answer, nothing is said.

import fs from "node:fs";
import path from "node:path";
import type { FileOperation } from "../model/file-operation.js";
import { isWithin } from "../platform/files.js";
import { git, markerOf } from "../platform/git.js";
import { distinct } from "../util/lists.js";

const GIT_MS = 3000;
/** Keeps the command line within every system's limit. */
const MAX_FILES_ASKED = 200;
const MAX_FILE_BYTES = 8 * 1024 * 1024;

export interface DiskState {
  uncommitted: string[] | null;
  branch_now: string | null;
}

export function diskState(checkout: string | null, files: string[]): DiskState {
  if (!checkout || !markerOf(checkout)) return { uncommitted: null, branch_now: null };
  const inside = files.filter((file) => isWithin(checkout, file) && file !== checkout);
  const named = inside.length > MAX_FILES_ASKED ? ["."] : inside.length > 0 ? inside : [".git"];
  const options = [
    "--literal-pathspecs",
    "status",
    "--porcelain",
    "-z",
    "--branch",
    "--no-renames",
    "--untracked-files=all",
  ];
  const [heading, ...entries] = git(checkout, [...options, "--", ...named], GIT_MS)?.split("\0") ?? [];
  if (!heading) return { uncommitted: null, branch_now: null };
  const changed = new Set(entries.map((entry) => path.join(checkout, entry.slice(3))));
  const branch = /^## (?:No commits yet on )?(?!HEAD \()(\S+?)(?:\.\.\.|$| )/.exec(heading)?.[1];
  return { uncommitted: inside.filter((file) => changed.has(file)), branch_now: branch ?? null };
}

/** Whether a file now has what a call set out to do to it. Null where its content fits both answers, or neither. */
export function isInFile(file: string, operations: FileOperation[]): boolean | null {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!fs.existsSync(path.dirname(file)) || (stats && (!stats.isFile() || stats.size > MAX_FILE_BYTES))) return null;
  const content = stats && fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n");
  const verdicts = distinct(operations.map((operation) => hasEffect(content, operation)));
  return verdicts.length === 1 ? (verdicts[0] ?? null) : null;
}

function hasEffect(content: string | undefined, operation: FileOperation): boolean | null {
  if (operation.kind === "delete") return content === undefined;
  if (operation.kind === "write") return content === operation.content.replaceAll("\r\n", "\n");
  if (content === undefined) return null;
  if (operation.kind === "replace") return isReplaced(content, operation.before, operation.after);
  if (operation.kind !== "patch") return null;
  const side = (hunk: string, other: string): string =>
    hunk
      .split("\n")
      .flatMap((line) => (line.startsWith(other) || line.startsWith("\\") ? [] : line.slice(1)))
      .join("\n")
      .trim();
  const hunks = operation.hunks.split(/^@@.*\n/m).filter((hunk) => hunk.trim());
  const verdicts = distinct(hunks.map((hunk) => isReplaced(content, side(hunk, "+"), side(hunk, "-"))));
  return verdicts.length === 1 ? (verdicts[0] ?? null) : null;
}

/** Either text may hold the other, as when an edit only adds lines or only removes some. */
function isReplaced(content: string, before: string, after: string): boolean | null {
  const [hasBefore, hasAfter] = [content.includes(before), content.includes(after)];
  if (hasBefore !== hasAfter) return hasAfter;
  if (!hasAfter || before === after) return null;
  return after.includes(before) ? true : before.includes(after) ? false : null;
}
