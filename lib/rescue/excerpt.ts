// Shortens Markdown so that its lists, tables and code stay readable.
import { clip, oneLine } from "../util/text.js";

/** A line that is cut shorter than this no longer says anything. */
const SHORTEST_LINE = 70;
/** A text with fewer headings and numbered items than this has no outline to speak of. */
const MIN_POINTS = 5;
const FENCE = /^\s*(```+|~~~+)/;

/**
 * At most about `limit` characters. Lines lose their ends first. Then code goes, then the details below each heading or
 * item, and at last the middle.
 */
export function excerpt(text: string, limit: number): string {
  const all = text
    .trim()
    .split("\n")
    .map((line) =>
      line
        .replace(/(?<=\S)[ \t]{3,}/g, "  ")
        .replace(/-{4,}/g, "---")
        .trimEnd(),
    )
    .filter((line) => line && line !== "---");
  const prose = all
    .join("\n")
    .replace(/^\s*(```+|~~~+).*\n[\s\S]*?^\s*\1$/gm, "…")
    .split("\n");
  const isPoint = (line: string, index: number): boolean =>
    /^(?:#|\*\*|\d+[.)] )/.test(line) || index === 0 || index === prose.length - 1;
  // A table's first line says nothing without its rows.
  const isLeadIn = (line: string, index: number): boolean => /^#/.test(prose[index - 1] ?? "") && !line.startsWith("|");
  const outline = prose.filter((line, index) => isPoint(line, index) || isLeadIn(line, index));
  const points = prose.filter(isPoint);
  const outlines =
    points.length >= MIN_POINTS ? [outline, points].map((lines) => [...lines, "(Only its main points.)"]) : [];
  for (const lines of [all, prose, ...outlines]) {
    const lengthAt = (width: number): number => lines.reduce((sum, line) => sum + Math.min(line.length, width) + 1, 0);
    let width = limit;
    while (width > SHORTEST_LINE && lengthAt(width) > limit) width = Math.floor(width * 0.9);
    if (lengthAt(width) <= limit && lines.some((line) => line !== "…"))
      return withFencesClosed(lines.map((line) => shortLine(line, width, lines.length === 1)));
  }
  return withoutMiddle(outlines.at(-1) ?? all, limit);
}

/** A paste usually ends in the question, and a reply in what comes next. */
function withoutMiddle(lines: string[], limit: number): string {
  const shorter = lines.map((line) => clip(line, Math.max(SHORTEST_LINE, Math.floor(limit / 4))));
  const fitting = (list: string[], room: number): number => {
    let [count, used] = [1, list[0]?.length ?? 0];
    for (const line of list.slice(1)) {
      used += line.length + 1;
      if (used > room) break;
      count++;
    }
    return count;
  };
  const head = fitting(shorter, 0.7 * limit);
  const from = Math.max(head, shorter.length - fitting(shorter.toReversed(), 0.3 * limit));
  const reopened = openFence(shorter.slice(0, from)) ?? [];
  return [withFencesClosed(shorter.slice(0, head)), "…", withFencesClosed([reopened, shorter.slice(from)].flat())].join(
    "\n",
  );
}

/** The only line of a text keeps its end too. */
function shortLine(line: string, width: number, isAlone: boolean): string {
  if (!isAlone || line.length <= width) return clip(line, width);
  const end = line
    .slice(-Math.floor(width / 3))
    .replace(/^\S{0,30}\s/, "")
    .toWellFormed();
  return `${clip(line, width - end.length)} ${end}`;
}

/** The fence of the code block that these lines leave open. */
function openFence(lines: string[]): string | undefined {
  return lines.reduce<string | undefined>((open, line) => {
    const fence = FENCE.exec(line)?.[1];
    return !fence ? open : open ? (fence.startsWith(open) ? undefined : open) : fence;
  }, undefined);
}

function withFencesClosed(lines: string[]): string {
  return [...lines, openFence(lines) ?? []].flat().join("\n");
}

/** One line of at most `limit` characters. */
export function gist(text: string, limit: number): string {
  return clip(oneLine(text.slice(0, 8 * limit)), limit);
}
