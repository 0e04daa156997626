// Finds the text of an edit in a version of a file, however either was formatted.

import { groupBy } from "../../util/lists.js";

/**
 * How many characters in a row must agree for two texts to count as the same one: where much else speaks for that, and
 * where little does. docs/blame.md has the scores that they give.
 */
export const SHORT_MATCH = 30;
export const LONG_MATCH = 100;
/** Lines are looked up by this many characters from their start, which may run on into the next line. */
const KEY_CHARACTERS = 10;
/** To try more places than this for each line would take quadratic time. */
const MOST_PLACES = 200;
const WIDEST_MARGIN = 640;

/** Text without what formatters change: white space, quotes, commas, semicolons, and an arrow's lone parentheses. */
export function bare(text: string): string {
  return text.replace(/\((\w+)\)(?=\s*=>)|[\s"',;]+/g, "$1");
}

/** Lines, joined without their formatting. */
export class BareText {
  readonly text: string;
  /** Where each line starts in `text`, and where the last one ends. */
  readonly starts: number[] = [0];
  private startsByKey: Map<string, number[]> | undefined;

  constructor(lines: readonly string[]) {
    const bared = lines.map(bare);
    for (const line of bared) this.starts.push((this.starts.at(-1) ?? 0) + line.length);
    this.text = bared.join("");
  }

  /** Where a line starts and ends. */
  extent(line: number): [number, number] {
    return [this.starts[line] ?? 0, this.starts[line + 1] ?? 0];
  }

  line(line: number): string {
    return this.text.slice(...this.extent(line));
  }

  /** The lines that have a character between two offsets. */
  linesWithin(start: number, end: number): number[] {
    let [low, high] = [0, this.starts.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.extent(middle)[1] <= start) low = middle + 1;
      else high = middle;
    }
    const lines: number[] = [];
    for (let line = low; line < this.starts.length - 1 && this.extent(line)[0] < end; line++)
      if (this.extent(line)[1] > this.extent(line)[0]) lines.push(line);
    return lines;
  }

  /** Whether `text` stands anywhere, from the start of a line on, or with `isAnywhere` also inside one. */
  has(text: string, isAnywhere: boolean): boolean {
    return this.find(text, isAnywhere).length > 0;
  }

  /** The offsets at which a line of another text stands. A very common line is looked for with some text around it. */
  placesOf(other: BareText, line: number, isAnywhere: boolean): number[] {
    const [from, to] = other.extent(line);
    let places = this.find(other.line(line), isAnywhere);
    for (let margin = KEY_CHARACTERS; places.length > MOST_PLACES && margin <= WIDEST_MARGIN; margin *= 2) {
      const start = Math.max(0, from - margin);
      places = this.search(other.text.slice(start, to + margin)).map((place) => place + from - start);
    }
    return places.length > MOST_PLACES ? [] : places;
  }

  private find(text: string, isAnywhere: boolean): number[] {
    return isAnywhere || text.length < KEY_CHARACTERS ? this.search(text) : this.lookUp(text);
  }

  private lookUp(text: string): number[] {
    const keyAt = (start: number): string => this.text.slice(start, start + KEY_CHARACTERS);
    this.startsByKey ??= groupBy(new Set(this.starts), keyAt);
    const starts = this.startsByKey.get(text.slice(0, KEY_CHARACTERS)) ?? [];
    return starts.filter((start) => this.text.startsWith(text, start));
  }

  private search(text: string): number[] {
    const places: number[] = [];
    for (
      let at = this.text.indexOf(text);
      at >= 0 && places.length <= MOST_PLACES;
      at = this.text.indexOf(text, at + 1)
    )
      places.push(at);
    return places;
  }
}

/** A stretch of text that an edit and a file have in common. */
export interface Match {
  /** Its extent in the file. */
  start: number;
  end: number;
  /** What to add to an offset in the edit to get that in the file. */
  shift: number;
}

/**
 * Each of `places` in a file holds a line of an edit. This keeps those at which the most text around it agrees too.
 * There are several where the file repeats itself.
 */
export function bestMatches(edit: BareText, line: number, file: BareText, places: number[]): Match[] {
  const [from] = edit.extent(line);
  const matches = places.map((place) => {
    const shift = place - from;
    let [start, end] = [place, place];
    while (end < file.text.length && file.text[end] === edit.text[end - shift]) end++;
    while (start > 0 && file.text[start - 1] === edit.text[start - 1 - shift]) start--;
    return { start, end, shift };
  });
  const longest = Math.max(...matches.map(({ start, end }) => end - start));
  return matches.filter(({ start, end }) => end - start === longest);
}
