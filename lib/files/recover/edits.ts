// Does a recorded edit again, on text.
import type { FileChange } from "../../model/file-operation.js";
import { type Applied, applyHunks, hasLinesAt, newLines, oldLines, parseHunks } from "./hunks.js";
import { linesOf, usesCrlf, withCrlf, withLf, withoutSpace } from "./text.js";

export type Edit = Extract<FileChange, { kind: "replace" | "patch" | "append" | "unknown" }>;

/** `diff` is the harness's own account of the edit, with line numbers. */
export function applyEdit(text: string, edit: Edit, diff?: string): Applied {
  if (edit.kind === "append") return { text: text + edit.content, fit: "exact" };
  if (edit.kind === "patch") return applyHunks(text, parseHunks(edit.hunks));
  if (edit.kind === "unknown") return { text, fit: "failed" };
  // Harnesses match against LF, and write back with the line ending that most of the file had.
  const applied = replace(withLf(text), withLf(edit.before), withLf(edit.after), edit.all);
  if (!applied) return { text, fit: "failed" };
  const lines = diff && applied.fit === "exact" ? linesOf(text) : undefined;
  const isShifted = lines && !parseHunks(diff ?? "").every((hunk) => hasLinesAt(lines, hunk.line ?? 0, oldLines(hunk)));
  return { text: usesCrlf(text) ? withCrlf(applied.text) : applied.text, fit: isShifted ? "loose" : applied.fit };
}

function replace(text: string, before: string, after: string, all: boolean): Applied | undefined {
  // Text that is removed takes the line ending after it along.
  const target = !after && !before.endsWith("\n") && text.includes(`${before}\n`) ? `${before}\n` : before;
  const [first, ...rest] = text.split(target);
  if (rest.length === 0) return replaceLoosely(text, before, after);
  if (all) return { text: [first, ...rest].join(after), fit: "exact" };
  // A harness refuses to replace one of several, so the file had only one.
  return { text: first + after + rest.join(target), fit: rest.length > 1 ? "loose" : "exact" };
}

/** For text that a formatter has spaced differently since. */
function replaceLoosely(text: string, before: string, after: string): Applied | undefined {
  const [packed, wanted] = [withoutSpace(text), withoutSpace(before)];
  const found = packed.indexOf(wanted);
  if (!wanted || found < 0 || packed.lastIndexOf(wanted) !== found) return undefined;
  const positions = Array.from(text.matchAll(/\S/g), (match) => match.index);
  const [head, tail] = [text.slice(0, positions[found]), text.slice((positions[found + wanted.length - 1] ?? 0) + 1)];
  const lead = before.slice(0, before.length - before.trimStart().length);
  const trail = before.slice(before.trimEnd().length);
  const start = head.endsWith(lead) ? head.slice(0, head.length - lead.length) : head.replace(/[ \t]+$/, "");
  return { text: start + after + (tail.startsWith(trail) ? tail.slice(trail.length) : tail), fit: "loose" };
}

/** Whether text already shows what an edit did, however it is spaced. */
export function showsEdit(text: string, edit: Edit): boolean {
  const packed = withoutSpace(text);
  const shows = (old: string, now: string): boolean => {
    const [before, after] = [withoutSpace(old), withoutSpace(now)];
    if (before === after) return text.includes(now);
    return packed.includes(after) && (after.includes(before) || !packed.includes(before));
  };
  if (edit.kind === "replace") return shows(edit.before, edit.after);
  if (edit.kind !== "patch") return shows("", edit.kind === "append" ? edit.content : edit.hint);
  return parseHunks(edit.hunks).every((hunk) => shows(oldLines(hunk).join(""), newLines(hunk).join("")));
}
