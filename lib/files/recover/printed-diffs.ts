// A `git diff` that an agent ran shows the whole file, with all that formatters, scripts and people did to it: it names
// the committed version that it starts from, and gives a checksum of the result.
import { blobIds } from "./commits.js";
import { applyHunks, parseHunks } from "./hunks.js";

export interface PrintedDiff {
  /** The beginnings of the ids of the content before and after. */
  from: string;
  to: string;
  hunks: string;
}

const SECTION =
  /^diff --git .*\n(?:(?:new|old) .*\n)*index ([\da-f]{7,})\.\.([\da-f]{7,}).*\n--- .*\n\+\+\+ \w\/([^\t\n]+)\t?\n((?:[ +\-@\\][^\n]*(?:\n|$(?![\s\S]))|\n)+)/gm;

/** The last diff in a command's output of the file that has `name` in its repository. */
export function printedDiff(output: string, name: string): PrintedDiff | undefined {
  const [, from, to, , hunks] = [...output.matchAll(SECTION)].findLast((match) => match[3] === name) ?? [];
  return from && to && hunks ? { from, to, hunks: hunks.replace(/\n+$/, "\n") } : undefined;
}

/** Undefined unless the checksum is right, which it is not for output that was cut short. */
export function contentAfter(
  { from, to, hunks }: PrintedDiff,
  read: (blob: string) => string | undefined,
): string | undefined {
  const base = /^0+$/.test(from) ? "" : read(from);
  const text = base === undefined ? undefined : applyHunks(base, parseHunks(hunks)).text;
  return text !== undefined && blobIds(text).some((id) => id.startsWith(to)) ? text : undefined;
}
