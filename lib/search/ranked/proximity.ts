// How much of a question stands close together in one document.
import { POSITIONS_PER_DOC } from "../../store/search-index.js";
import type { Term } from "./evidence.js";

const WINDOW_WORDS = { tight: 8, wide: 60 };

/** The index of the first item that is at least `value`. */
function lowerBound(sorted: readonly number[], value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The greatest worth of distinct terms within a few words, and within a paragraph's worth. */
export function bestWindows(
  doc: number,
  terms: readonly Term[],
  worths: readonly number[],
): Record<keyof typeof WINDOW_WORDS, number> {
  const base = doc * POSITIONS_PER_DOC;
  // A mark is a position and a term in one number, so that a typed array can sort them.
  const marks: number[] = [];
  terms.forEach(({ occurrences, hasPositions }, term) => {
    const end = hasPositions ? lowerBound(occurrences, base + POSITIONS_PER_DOC) : 0;
    for (let index = lowerBound(occurrences, base); index < end; index++)
      marks.push(((occurrences[index] as number) - base) * terms.length + term);
  });
  const lastSeen = worths.map(() => Number.NEGATIVE_INFINITY);
  const best = { tight: 0, wide: 0 };
  new Float64Array(marks).sort().forEach((mark) => {
    const position = Math.floor(mark / terms.length);
    lastSeen[mark % terms.length] = position;
    let tight = 0;
    let wide = 0;
    for (let term = 0; term < terms.length; term++) {
      const distance = position - (lastSeen[term] as number);
      if (distance <= WINDOW_WORDS.tight) tight += worths[term] as number;
      if (distance <= WINDOW_WORDS.wide) wide += worths[term] as number;
    }
    best.tight = Math.max(best.tight, tight);
    best.wide = Math.max(best.wide, wide);
  });
  return best;
}
