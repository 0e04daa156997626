// File operations as diffs, for people to read.
import type { FileOperation } from "../model/file-operation.js";

/** Line diffs are quadratic at worst. Past this many differences, an edit shows as all removed, then all added. */
const MAX_DIFF_STEPS = 2000;

export interface FileDiff {
  path: string;
  /** The hunks of a unified diff. */
  diff: string;
}

/** `reported` is the harness's own diff, which has line numbers and context. */
export async function diffsOf(operations: FileOperation[], reported: string | undefined): Promise<FileDiff[]> {
  const changes = operations.filter((operation) => operation.kind !== "read");
  if (reported && changes[0]) return [{ path: changes[0].path, diff: reported.trimEnd() }];
  return (await Promise.all(changes.map(diffsOfOne))).flat();
}

async function diffsOfOne(change: FileOperation): Promise<FileDiff[]> {
  const { path, original } = change;
  switch (change.kind) {
    case "read":
      return [];
    case "patch":
      return [{ path, diff: change.hunks.trimEnd() }];
    case "move":
      return [
        { path, diff: `moved to ${change.to}` },
        { path: change.to, diff: `moved from ${path}` },
      ];
    case "replace":
      return [{ path, diff: await lineDiff(change.before, change.after) }];
    case "write":
      return [{ path, diff: await lineDiff(original ?? "", change.content) }];
    case "append":
      return [{ path, diff: await lineDiff("", change.content) }];
    case "delete":
      return [{ path, diff: (await lineDiff(original ?? "", "")) || "deleted" }];
    case "unknown":
      return [{ path, diff: await lineDiff("", change.hint) }];
  }
}

async function lineDiff(old: string, now: string): Promise<string> {
  const { diffArrays } = await import("diff");
  const [before, after] = [linesOf(old), linesOf(now)];
  const changes = diffArrays(before, after, { maxEditLength: MAX_DIFF_STEPS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return changes
    .flatMap(({ value, added, removed }) => value.map((line) => (added ? "+" : removed ? "-" : " ") + line))
    .join("\n");
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}
