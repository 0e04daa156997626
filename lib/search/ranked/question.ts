// A question as people type it, taken apart into the words to look for.
import { indexText, UNSPACED } from "../../derive/index-text.js";
import { UsageError } from "../../util/errors.js";
import { grouped } from "../../util/text.js";
import { type Period, periodIn } from "../when.js";
import { ENGLISH_ACTIVITY_WORDS, ENGLISH_STOP_WORDS } from "./english.js";
import { PORTUGUESE_ACTIVITY_WORDS, PORTUGUESE_STOP_WORDS } from "./portuguese.js";

const MAX_QUERY_CHARACTERS = 10_000;
/** A pasted stack trace is found by its start. */
const MAX_WORDS = 48;
/** In a query this short, a stop word may be meant: `os error`, `do while`. */
const KEYWORD_QUERY_WORDS = 3;
const STOP_WORD_WEIGHT = 0.15;

const FILLERS = [ENGLISH_STOP_WORDS, PORTUGUESE_STOP_WORDS, ENGLISH_ACTIVITY_WORDS, PORTUGUESE_ACTIVITY_WORDS];
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`);

export interface Word {
  /** Lower case, without accents. */
  text: string;
  /** Its position in the question, stop words counted. */
  position: number;
  weight: number;
  /** One character of a script without spaces. It means little without its neighbour. */
  isUnspaced: boolean;
}

export interface Question {
  words: Word[];
  isPortuguese: boolean;
  /** It is one word or identifier. That is looked for as it was typed, and may simply be absent. */
  isOneWord: boolean;
  period: Period | undefined;
  /** It has no topic, as in "where did we stop?" or a bare date. */
  asksForLatest: boolean;
}

export function checkQueryLength(query: string): void {
  if (!query.trim()) throw new UsageError("The query is empty.");
  if (query.length <= MAX_QUERY_CHARACTERS) return;
  throw new UsageError(
    `The query has ${grouped(query.length)} characters, and the limit is ${grouped(MAX_QUERY_CHARACTERS)}.`,
  );
}

function wordsIn(text: string): string[] {
  const plain = indexText(text).toLowerCase();
  // Unicode classes take a millisecond to compile.
  if (!/[^\0-\x7f]/.test(plain)) return plain.match(/[a-z0-9]+/g) ?? [];
  const unaccented = plain.replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD")[0] ?? letter);
  return unaccented.match(/[\p{L}\p{N}]+/gu) ?? [];
}

export async function parseQuestion(query: string): Promise<Question> {
  checkQueryLength(query);
  const period = await periodIn(query);
  const undated = wordsIn(period ? query.replace(period.text, " ") : query);
  // "may" and "march" are words too, so a date without a year may still be what is looked for.
  const all = period?.isRelative || (period?.hasYear && undated.length > 0) ? undated : wordsIn(query);
  const count = (stopWords: Set<string>): number => all.filter((word) => stopWords.has(word)).length;
  const isPortuguese = count(PORTUGUESE_STOP_WORDS) + Number(/[ãõç]/i.test(query)) > count(ENGLISH_STOP_WORDS);
  const stopWords = isPortuguese ? PORTUGUESE_STOP_WORDS : ENGLISH_STOP_WORDS;

  const isOneWord = !/\S\s+\S/.test(query);
  const isSentence = !isOneWord && undated.length > 1;
  const isFiller = (word: string): boolean => FILLERS.some((list) => list.has(word));
  const asksForLatest = undated.every(isFiller) && (isSentence || period !== undefined);

  const words = (asksForLatest && undated.length > 0 ? [] : all).flatMap((text, position): Word[] => {
    const isStopWord = stopWords.has(text);
    if (isStopWord && all.length > KEYWORD_QUERY_WORDS) return [];
    return [{ text, position, weight: isStopWord ? STOP_WORD_WEIGHT : 1, isUnspaced: IS_UNSPACED.test(text) }];
  });
  return { words: words.slice(0, MAX_WORDS), isPortuguese, isOneWord, period, asksForLatest };
}
