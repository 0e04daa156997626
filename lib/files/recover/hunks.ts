// The hunks of a patch, whether they name their place by line numbers or by the text around it.
import { linesOf, usesCrlf, withoutSpace } from "./text.js";

/** `exact`: it applied as recorded. `shifted`: at other line numbers. `loose`: only apart from white space. */
export type Fit = "exact" | "shifted" | "loose";

export interface Applied {
  text: string;
  fit: Fit;
}

export interface Hunk {
  /** Where its first old line is, from 0, if it says. */
  line?: number;
  /** Otherwise, lines that come somewhere before it. */
  landmarks: string[];
  isAtEnd?: boolean;
  /** Each text has its line ending. */
  lines: { sign: string; text: string }[];
}

const NUMBERED = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@/;

export function parseHunks(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const [, start, count] = NUMBERED.exec(line) ?? [];
    const isHeading = line.startsWith("@@");
    if (!hunks[0] || (isHeading && hunks.at(-1)?.lines[0])) hunks.push({ landmarks: [], lines: [] });
    const hunk = hunks.at(-1) as Hunk;
    const last = hunk.lines.at(-1);
    if (start) hunk.line = Number(start) - Number(count !== "0");
    else if (isHeading) hunk.landmarks.push(...(line.slice(3).trim() ? [line.slice(3)] : []));
    else if (line.startsWith("*** End of File")) hunk.isAtEnd = true;
    else if (line.startsWith("\\") && last) last.text = last.text.slice(0, -1);
    else hunk.lines.push({ sign: line[0] ?? " ", text: `${line.slice(1)}\n` });
  }
  return hunks;
}

export const oldLines = ({ lines }: Hunk): string[] => lines.flatMap(({ sign, text }) => (sign === "+" ? [] : text));
export const newLines = ({ lines }: Hunk): string[] => lines.flatMap(({ sign, text }) => (sign === "-" ? [] : text));

type Spelling = (line: string) => string;

/** A harness that gets a patch without numbers tries these in turn, so they are all exact there. */
const TOLERATED: Spelling[] = [(line) => line.replace(/\r?\n$/, ""), (line) => line.trimEnd(), (line) => line.trim()];

/** Where `wanted` starts in `lines`, from `from` on: the place nearest to `near`, with the first spelling that has one. */
function locate(
  lines: string[],
  wanted: string[],
  from: number,
  near: number,
  spellings: Spelling[],
): number | undefined {
  for (const spell of spellings) {
    const spelled = wanted.map(spell);
    const isAt = (start: number): boolean =>
      start >= from &&
      start + wanted.length <= lines.length &&
      spelled.every((line, index) => spell(lines[start + index] as string) === line);
    for (let distance = 0; near + distance <= lines.length || near - distance >= from; distance++)
      for (const start of [near + distance, near - distance]) if (isAt(start)) return start;
  }
  return undefined;
}

/** Undefined unless every hunk finds its place. */
export function applyHunks(text: string, hunks: Hunk[]): Applied | undefined {
  const isNumbered = hunks.every((hunk) => hunk.line !== undefined);
  const ending = usesCrlf(text) ? "\r\n" : "\n";
  const lines = linesOf(isNumbered || !text || text.endsWith("\n") ? text : text + ending);
  const [parts, added]: [string[], string[]] = [[], []];
  let [done, from, fit]: [number, number, Fit] = [0, 0, "exact"];
  for (const hunk of hunks) {
    for (const landmark of hunk.landmarks) {
      const found = locate(lines, [landmark], from, from, TOLERATED);
      if (found === undefined) return undefined;
      from = found + 1;
    }
    const own = isNumbered ? hunk.lines : hunk.lines.map((it) => ({ ...it, text: it.text.replace(/\r?\n$/, ending) }));
    const old = oldLines(hunk);
    if (!isNumbered && old.length === 0) {
      added.push(...own.map((it) => it.text));
      continue;
    }
    const near = hunk.line ?? (hunk.isAtEnd ? lines.length - old.length : from);
    let start = locate(lines, old, from, near, isNumbered ? [(line) => line] : TOLERATED);
    if (start === undefined && !isNumbered && old.length > 1 && old.at(-1) === "\n" && own.at(-1)?.sign === " ") {
      // A blank line that ends a hunk may only part it from the next.
      own.pop();
      start = locate(lines, old.slice(0, -1), from, near, TOLERATED);
    }
    if (start === undefined) [start, fit] = [locate(lines, old, from, near, [withoutSpace]), "loose"];
    if (start === undefined) return undefined;
    if (isNumbered && start !== near && fit === "exact") fit = "shifted";
    parts.push(lines.slice(done, start).join(""));
    for (const { sign, text: line } of own) {
      if (sign !== "-") parts.push(line);
      if (sign !== "+") start++;
    }
    [done, from] = [start, start];
  }
  return { text: parts.join("") + lines.slice(done).join("") + added.join(""), fit };
}

/** Whether `text` has these lines from line `start` on, apart from white space, which a harness may show otherwise. */
export function hasLinesAt(lines: string[], start: number, wanted: string[]): boolean {
  return wanted.every((line, index) => withoutSpace(lines[start + index] ?? "") === withoutSpace(line));
}
