// Everything that a command prints passes through here.
import truncatedWidth from "fast-string-truncated-width";
import { wrapAnsi } from "fast-wrap-ansi";
import picocolors from "picocolors";
import { inert, inertJson, mapTexts } from "../recall/safe.js";
import { errorCode } from "../system/errors.js";

/** The width that lists are cut to when stdout is not a terminal. */
const PIPE_COLUMNS = 160;
const MIN_COLUMNS = 30;
/** Output is gathered up to this size, to save system calls. */
const FLUSH_CHARACTERS = 64 * 1024;
const IS_ASCII = /^[ -~]*$/;

const { env, stdout, stderr } = process;
const wantsColor =
  !env.NO_COLOR && (env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : stdout.isTTY === true && env.TERM !== "dumb");
export const color: ReturnType<typeof picocolors.createColors> = picocolors.createColors(wantsColor);
export const columns: number = Math.max(MIN_COLUMNS, stdout.columns || Number(env.COLUMNS) || PIPE_COLUMNS);

// The reader has seen enough, as with `| head`. Commands that change things print only after the change.
for (const stream of [stdout, stderr]) {
  stream.on("error", (error) => {
    if (errorCode(error) !== "EPIPE") throw error;
    if (stream === stdout) process.exit();
  });
}

export function print(text: string): Promise<void> {
  return new Promise((resolve) => stdout.write(`${text}\n`, () => resolve()));
}

/** Progress, hints and errors. */
export function hint(text: string): void {
  stderr.write(`${inert(text)}\n`);
}

/** Prints items as JSON lines, or through `render`, which gets them with no terminal codes left. Returns how many. */
export async function printEach<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  { json }: { json?: boolean },
  render: (item: Item, index: number) => string,
): Promise<number> {
  let [count, pending] = [0, ""];
  for await (const item of items) {
    pending += `${json ? inertJson(item) : render(mapTexts(item, inert), count)}\n`;
    count++;
    if (pending.length < FLUSH_CHARACTERS && !(stdout.isTTY && Symbol.asyncIterator in items)) continue;
    await print(pending.slice(0, -1));
    pending = "";
  }
  if (pending) await print(pending.slice(0, -1));
  return count;
}

export function widthOf(text: string): number {
  return IS_ASCII.test(text) ? text.length : truncatedWidth(text).width;
}

/** One line of at most `width` columns. */
export function fit(text: string, width: number = columns): string {
  const line = text
    .slice(0, 8 * width)
    .replace(/\s+/g, " ")
    .trim();
  if (line.length <= width / 2 || (line.length <= width && /^[ -\u024f\u2010-\u2027\u2192]*$/.test(line))) return line;
  if (IS_ASCII.test(line.slice(0, width))) return `${line.slice(0, width - 1)}…`;
  const { index, truncated } = truncatedWidth(line, { limit: width, ellipsis: "…" });
  return truncated ? `${line.slice(0, index)}…` : line;
}

/** Whole text behind a margin. It is wrapped only for a terminal, so that a pipe gets the lines as they were. */
export function block(text: string, margin: string, marginWidth: number = margin.length): string {
  const wrapped = stdout.isTTY
    ? wrapAnsi(text.replaceAll("\t", "    "), columns - marginWidth, { hard: true, trim: false })
    : text;
  return wrapped
    .split("\n")
    .map((line) => margin + line)
    .join("\n");
}

/** Aligns cells in columns. The last is cut to what is left of the line. `right` lists the columns of numbers. */
export function table(rows: string[][], right: number[] = []): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? "")), 0),
  );
  const left = columns - widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  const cellText = (cell: string, column: number): string => {
    const padding = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    if (right.includes(column)) return padding + cell;
    return column < widths.length - 1 ? cell + padding : cell.includes("\x1b") ? cell : fit(cell, Math.max(left, 20));
  };
  return rows.map((row) => row.map(cellText).join("  ").trimEnd()).join("\n");
}

/** Shows a bar on a terminal while `work` runs. */
export async function withProgress<T>(
  label: string,
  total: number,
  work: (advance: (bytes: number) => void) => T | Promise<T>,
): Promise<T> {
  if (!stderr.isTTY || total === 0) return work(() => {});
  const { SingleBar, Presets } = await import("cli-progress");
  const bar = new SingleBar(
    { format: `${label} {bar} {percentage}%`, clearOnComplete: true, barsize: 30, fps: 20 },
    Presets.shades_classic,
  );
  bar.start(total, 0);
  try {
    return await work((bytes) => bar.increment(bytes));
  } finally {
    bar.stop();
  }
}

/** Asks before something that cannot be undone. With no terminal to ask at, only `--yes` will do. */
export async function confirm(question: string, { yes }: { yes?: boolean }): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY)
    throw new Error("Nothing was changed: there is no terminal to confirm at. Add --yes to go ahead.");
  const prompt = process
    .getBuiltinModule("node:readline/promises")
    .createInterface({ input: process.stdin, output: stderr });
  const closed = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  const answer = await Promise.race([prompt.question(`${question} [y/N] `).catch(() => ""), closed]);
  prompt.close();
  const isConfirmed = /^y(?:es)?$/i.test(answer.trim());
  if (!isConfirmed) hint("Nothing was changed.");
  return isConfirmed;
}
