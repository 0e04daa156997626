// What a tool call put into a file and took out of it, as lines with their surroundings.

import type { FileOperation } from "../../model/file-operation.js";
import { BareText, bare } from "./matching.js";

/** A shorter line can be found inside other lines by chance. */
const REWRAPPED_CHARACTERS = 15;

/** Consecutive lines of one side of an edit. */
export interface Passage {
  lines: BareText;
  /** For each line, whether the edit added it, or on the old side removed it. The others only surround them. */
  isOwn: boolean[];
  /** Whether the other side has the same words, so that the edit only moved or reformatted a line. */
  restates(line: number): boolean;
  /** Its first and last lines may be only parts of the file's. */
  isFragment?: boolean;
  /** It replaced a whole file, and the record does not say what that held. */
  isBlind?: boolean;
}

export type Side = "before" | "after";

const linesOf = (text: string): string[] => text.split("\n");

/** `reported` is the harness's own diff of the operation, which has whole lines and their surroundings. */
export function passagesOf(operation: FileOperation, reported: string | undefined, side: Side): Passage[] {
  if (reported) return passagesInHunks(reported, side);
  const compared = (before: string, after: string, more: Partial<Passage> = {}): Passage[] => {
    const [own, other] = side === "after" ? [after, before] : [before, after];
    return passagesInTexts(linesOf(own), linesOf(other)).map((passage) => ({ ...passage, ...more }));
  };
  switch (operation.kind) {
    case "patch":
      return passagesInHunks(operation.hunks, side);
    case "replace":
      return compared(operation.before, operation.after, { isFragment: true });
    case "write":
      return compared(operation.original ?? "", operation.content, { isBlind: operation.original === undefined });
    case "append":
      return compared("", operation.content);
    case "delete":
      return compared(operation.original ?? "", "");
    default:
      return [];
  }
}

/** `others` are the lines that only the other side of the edit has. */
function passageOf(rows: string[], isOwn: boolean[], others: string[]): Passage {
  const lines = new BareText(rows);
  let other: { lines: Set<string>; text: string } | undefined;
  const restates = (line: number): boolean => {
    other ??= { lines: new Set(others.map(bare)), text: others.map(bare).join("") };
    const text = lines.line(line);
    return other.lines.has(text) || (text.length >= REWRAPPED_CHARACTERS && other.text.includes(text));
  };
  return { lines, isOwn, restates };
}

const isReformatting = (own: string[], other: string[]): boolean => bare(own.join("")) === bare(other.join(""));

/** A line is the edit's own as often as this side has it more than the other. That takes linear time, unlike a diff. */
function passagesInTexts(own: string[], other: string[]): Passage[] {
  if (isReformatting(own, other)) return [];
  let [head, tail] = [0, 0];
  const shorter = Math.min(own.length, other.length);
  while (head < shorter && own[head] === other[head]) head++;
  while (head + tail < shorter && own.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const spare = new Map<string, number>();
  for (const line of other.slice(head, other.length - tail)) spare.set(line, (spare.get(line) ?? 0) + 1);
  const isOwn = own.map((line, index) => {
    if (index < head || index >= own.length - tail) return false;
    const left = spare.get(line) ?? 0;
    if (left > 0) spare.set(line, left - 1);
    return left === 0;
  });
  const others = [...spare].flatMap(([line, left]) => (left > 0 ? line : []));
  return [passageOf(own, isOwn, others)];
}

function passagesInHunks(hunks: string, side: Side): Passage[] {
  const [ownMark, otherMark] = side === "after" ? "+-" : "-+";
  const marked = (rows: string[], mark: string | undefined): string[] =>
    rows.flatMap((row) => (row[0] === mark ? row.slice(1) : []));
  const others = marked(linesOf(hunks), otherMark);
  return hunks.split(/^@@.*$/m).flatMap((hunk) => {
    const rows = linesOf(hunk).filter((row) => !/^(?:\\|\*\*\* )/.test(row));
    if (isReformatting(marked(rows, ownMark), marked(rows, otherMark))) return [];
    const own = rows.filter((row) => row[0] !== otherMark);
    const isOwn = own.map((row) => row[0] === ownMark);
    const texts = own.map((row) => row.slice(1));
    return passageOf(texts, isOwn, others);
  });
}
