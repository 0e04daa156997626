// Everything that a command prints passes through here.
import fs from "node:fs";
import picocolors from "picocolors";
import { jsonWithoutControls, mapTexts, stripControls } from "../../util/controls.js";
import { errorCode } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";

/** The width that lists are cut to when stdout is not a terminal. */
const PIPE_COLUMNS = 160;
const MIN_COLUMNS = 30;
const COMMAND_NOT_FOUND = 127;
const MIN_LAST_COLUMN = 12;
/** Output is gathered up to this size, to save system calls. */
const FLUSH_CHARACTERS = 64 * 1024;
/** Text in which every character is one column wide. */
const IS_NARROW = /^[ -\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u2193\u2500-\u257f]*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the colours that this program adds
const COLOR_CODE = /\x1b\[\d+m/g;

const { env } = process;
const wide = (): typeof import("./wide-text.js") => require("./wide-text.js");
/** Starting `process.stdout` takes 2 ms, so a pipe or a file is written to directly. */
const terminal = fs.fstatSync(1).isCharacterDevice() && process.stdout.isTTY ? process.stdout : undefined;
const wantsColor =
  !env.NO_COLOR && (env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : terminal !== undefined && env.TERM !== "dumb");
export const color: ReturnType<typeof picocolors.createColors> = picocolors.createColors(wantsColor);
export const columns: number = Math.max(MIN_COLUMNS, terminal?.columns || Number(env.COLUMNS) || PIPE_COLUMNS);
export const isTerminal: boolean = terminal !== undefined;

/** Returns false once the reader has gone. */
function writeAll(descriptor: 1 | 2, text: string): boolean {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(descriptor, bytes, written);
    } catch (error) {
      if (["EPIPE", "ECONNRESET", "EOF"].includes(errorCode(error))) return false;
      if (errorCode(error) !== "EAGAIN") throw error;
      // The pipe is non-blocking, and full.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  return true;
}

/** While it is set, output and hints wait here for the pager. */
let held: { output: string[]; hints: string[] } | undefined;

/** On a terminal, sends what `work` prints through the pager if it is longer than the screen. */
export async function paged(work: () => Promise<void>): Promise<void> {
  if (!terminal || env.TERM === "dumb") return work();
  const [output, hints]: [string[], string[]] = [[], []];
  held = { output, hints };
  try {
    await work();
  } finally {
    held = undefined;
    const text = output.join("\n");
    const pager = env.PAGER ?? (process.platform === "win32" ? "more" : "less");
    if (text && !(pager && terminal.rows > 0 && text.split("\n").length >= terminal.rows && page(pager, text)))
      print(text);
    for (const line of hints) hint(line);
  }
}

/** Returns false where there is no such pager. */
function page(pager: string, text: string): boolean {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const options = { shell: true, input: `${text}\n`, env: { LESS: "FRX", ...env } };
  // Ctrl-C is the pager's to handle.
  process.on("SIGINT", () => {});
  return spawnSync(pager, { ...options, stdio: ["pipe", "inherit", "ignore"] }).status !== COMMAND_NOT_FOUND;
}

export function print(text: string): void {
  if (held) held.output.push(text);
  else if (terminal) terminal.write(`${text}\n`);
  // The reader has seen enough, as with `| head`.
  else if (!writeAll(1, `${text}\n`)) process.exit();
}

/** Progress, hints and errors. */
export function hint(text: string): void {
  if (held?.output.length) held.hints.push(text);
  else if (terminal) process.stderr.write(`${stripControls(text)}\n`);
  else writeAll(2, `${stripControls(text)}\n`);
}

/** Prints items as JSON lines, or through `render`, which gets them with no terminal codes left. Returns how many. */
export async function printEach<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  { json }: { json?: boolean },
  render: (item: Item, index: number) => string,
): Promise<number> {
  let [count, pending] = [0, ""];
  for await (const item of items) {
    pending += `${json ? jsonWithoutControls(item) : render(mapTexts(item, stripControls), count)}\n`;
    count++;
    if (pending.length < FLUSH_CHARACTERS && !(terminal && Symbol.asyncIterator in items)) continue;
    print(pending.slice(0, -1));
    pending = "";
  }
  if (pending) print(pending.slice(0, -1));
  return count;
}

function widthOf(text: string): number {
  const plain = text.replace(COLOR_CODE, "");
  return IS_NARROW.test(plain) ? plain.length : wide().truncatedWidth(plain).width;
}

/** One line of at most `width` columns. */
export function fit(text: string, width: number = columns): string {
  const line = oneLine(text.slice(0, 8 * width));
  if (line.length <= width / 2) return line;
  // A pipe has no edge to keep to, so there characters are counted and not measured.
  if (!terminal || IS_NARROW.test(line.slice(0, width)))
    return line.length <= width ? line : `${line.slice(0, width - 1).toWellFormed()}…`;
  const { index, truncated } = wide().truncatedWidth(line, { limit: width, ellipsis: "…" });
  return truncated ? `${line.slice(0, index)}…` : line;
}

/** Whole text behind a margin. It is wrapped only for a terminal, so that a pipe gets the lines as they were. */
export function block(text: string, margin: string): string {
  const width = columns - margin.length;
  const wrap = (line: string): string[] => {
    const spaced = line.replaceAll("\t", "    ");
    return widthOf(spaced) <= width
      ? [spaced]
      : wide()
          .wrapAnsi(spaced, width, { hard: true, trim: /^\S/.test(spaced) })
          .split("\n");
  };
  const lines = terminal ? text.split("\n").flatMap(wrap) : text.split("\n");
  return lines.map((line) => margin + line).join("\n");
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
    return column < widths.length - 1
      ? cell + padding
      : cell.includes("\x1b")
        ? cell
        : fit(cell, Math.max(left, MIN_LAST_COLUMN));
  };
  return rows.map((row) => row.map(cellText).join("  ").trimEnd()).join("\n");
}

/** Shows on a terminal how much of `total` is done while `work` runs. */
export async function withProgress<T>(
  label: string,
  total: number,
  work: (advance: (bytes: number) => void) => T | Promise<T>,
): Promise<T> {
  if (total === 0 || !process.stderr.isTTY) return work(() => {});
  let done = 0;
  try {
    return await work((bytes) => {
      done += bytes;
      process.stderr.write(`\r${label}: ${Math.min(100, Math.floor((100 * done) / total))}%`);
    });
  } finally {
    process.stderr.write("\r\x1b[K");
  }
}

/** Asks before something that cannot be undone. With no terminal to ask at, only `--yes` will do. */
export async function confirm(question: string, { yes }: { yes?: boolean }): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY)
    throw new Error("Nothing was changed: there is no terminal to confirm at. Add --yes to go ahead.");
  const prompt = process
    .getBuiltinModule("node:readline/promises")
    .createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  const answer = await Promise.race([prompt.question(`${question} [y/N] `).catch(() => ""), closed]);
  prompt.close();
  const isConfirmed = /^y(?:es)?$/i.test(answer.trim());
  if (!isConfirmed) hint("Nothing was changed.");
  return isConfirmed;
}
