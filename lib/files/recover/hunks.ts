// The hunks of a patch, whether they name their place by line numbers or by the text around it.
import { linesOf, plain, usesCrlf, withCrlf, withoutSpace } from "./text.js";

/** `loose`: it applied, but only at other line numbers or apart from white space. `failed`: not all of it applied. */
export type Fit = "exact" | "loose" | "failed";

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

/** How many lines at each end of an excerpt must match, for it to be placed. */
const MATCHED_LINES = 3;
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

/** A hunk that finds no place is left out, and costs the others nothing. */
export function applyHunks(text: string, hunks: Hunk[]): Applied {
  const isNumbered = hunks.every((hunk) => hunk.line !== undefined);
  const ending = usesCrlf(text) ? "\r\n" : "\n";
  const lines = linesOf(isNumbered || !text || text.endsWith("\n") ? text : text + ending);
  const [parts, added, fits]: [string[], string[], Fit[]] = [[], [], []];
  let done = 0;
  for (const given of hunks) {
    const hunk = isNumbered ? given : withEnding(given, ending);
    if (!isNumbered && oldLines(hunk).length === 0) {
      added.push(...newLines(hunk));
      continue;
    }
    const place = placeOf(hunk, lines, done);
    fits.push(place?.fit ?? "failed");
    if (!place) continue;
    parts.push(lines.slice(done, place.start).join(""));
    done = place.start;
    for (const { sign, text: line } of place.hunk.lines) {
      if (sign !== "-") parts.push(line);
      if (sign !== "+") done++;
    }
  }
  const fit = (["failed", "loose"] as const).find((it) => fits.includes(it)) ?? "exact";
  return { text: parts.join("") + lines.slice(done).join("") + added.join(""), fit };
}

function withEnding(hunk: Hunk, ending: string): Hunk {
  return { ...hunk, lines: hunk.lines.map((it) => ({ ...it, text: it.text.replace(/\r?\n$/, ending) })) };
}

/** Where a hunk goes, from line `done` on, and how much of it. */
function placeOf(hunk: Hunk, lines: string[], done: number): { start: number; hunk: Hunk; fit: Fit } | undefined {
  let from = done;
  for (const landmark of hunk.landmarks) {
    const found = locate(lines, [landmark], from, from, [...TOLERATED, withoutSpace]);
    if (found === undefined) return undefined;
    from = found + 1;
  }
  const old = oldLines(hunk);
  const near = hunk.line ?? (hunk.isAtEnd ? lines.length - old.length : from);
  const start = locate(lines, old, from, near, hunk.line === undefined ? TOLERATED : [(line) => line]);
  if (start !== undefined) return { start, hunk, fit: start === (hunk.line ?? start) ? "exact" : "loose" };
  const last = hunk.lines.at(-1);
  // A blank line that ends a hunk may only part it from the next.
  if (hunk.line === undefined && old.length > 1 && last?.sign === " " && !last.text.trim())
    return placeOf({ ...hunk, lines: hunk.lines.slice(0, -1) }, lines, done);
  const respaced = locate(lines, old, from, near, [withoutSpace]);
  return respaced === undefined ? undefined : { start: respaced, hunk, fit: "loose" };
}

/** Puts lines that were read from the file in the place of those that begin and end alike. */
export function overlay(text: string, excerpt: string, firstLine: number): Applied {
  const lines = linesOf(text);
  const seen = linesOf(usesCrlf(text) ? withCrlf(excerpt) : excerpt);
  // A read does not say how its last line ended.
  const last = seen.at(-1)?.endsWith("\n") ? [] : seen.splice(-1);
  const same = (a: string | undefined, b: string): boolean => plain(a ?? "").trimEnd() === plain(b).trimEnd();
  if ([...seen, ...last].every((line, index) => same(lines[firstLine - 1 + index], line)))
    return { text, fit: "exact" };
  const [head, tail] = [seen.slice(0, MATCHED_LINES), seen.slice(-MATCHED_LINES)];
  const start = locate(lines, head, 0, firstLine - 1, [withoutSpace]) ?? -1;
  const end = start < 0 ? undefined : locate(lines, tail, start, start + seen.length - tail.length, [withoutSpace]);
  if (end === undefined || Math.abs(end + tail.length - start - seen.length) > seen.length / 2)
    return { text, fit: "loose" };
  return { text: [...lines.slice(0, start), ...seen, ...lines.slice(end + tail.length)].join(""), fit: "loose" };
}

/** Whether `text` has these lines from line `start` on, apart from white space, which a harness may show otherwise. */
export function hasLinesAt(lines: string[], start: number, wanted: string[]): boolean {
  return wanted.every((line, index) => withoutSpace(lines[start + index] ?? "") === withoutSpace(line));
}
