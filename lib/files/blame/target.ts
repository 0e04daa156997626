// What a person or a model asks blame about: a file or a folder, perhaps with lines.

import fs from "node:fs";
import { expandPath } from "../../platform/paths.js";
import { UsageError } from "../../util/errors.js";

/** From 1, with both ends. */
export interface LineRange {
  from: number;
  to: number;
}

const WITH_LINES = /^(.+):(\d+)(?:[-,](\d+))?$/s;
/** Compilers print a column after the line. */
const WITH_COLUMN = /^(.+):(\d+):\d+$/s;

/** Reads `FILE`, `FILE:LINE` or `FILE:LINE-LINE`. A file whose own name ends like that is taken as it is. */
export function parseTarget(written: string, base: string | undefined): { file: string; range?: LineRange } {
  const whole = expandPath(written, base);
  const readings = [WITH_LINES, WITH_COLUMN].map((form) => form.exec(written)).filter((it) => it !== null);
  const reading = readings.find(([, name = ""]) => fs.existsSync(expandPath(name, base))) ?? readings.at(-1);
  const [, name, from, to = from] = reading ?? [];
  if (!name || fs.existsSync(whole)) return { file: whole };
  const range = { from: Number(from), to: Number(to) };
  if (range.from < 1 || range.to < range.from)
    throw new UsageError(`"${written}" names no lines. They count from 1, and the lower number comes first.`);
  return { file: expandPath(name, base), range };
}

export function isFolder(target: string): boolean {
  return fs.existsSync(target) && fs.statSync(target).isDirectory();
}

/** "3-5, 9" for the numbers 3, 4, 5 and 9. */
export function rangesOf(numbers: number[]): string {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(", ");
}
