// A question's words, looked up in the index: alone in any of their forms, with their synonyms, and in pairs.
import { distance } from "fastest-levenshtein";
import type { Db } from "../../store/db.js";
import { isIndexed, type Pattern, rowsWith, stemsOf, stemsStartingWith } from "../../store/search-index.js";
import { distinct } from "../../util/lists.js";
import { inflectionsOf, SYNONYMS, VAGUE_WORDS } from "./english.js";
import { portuguesePlurals, portugueseStem, translationsOf } from "./portuguese.js";
import type { Question, Word } from "./question.js";
import type { Weights } from "./weights.js";

/** How many words apart two words may be to count as near one another. */
const NEARBY = { inQuestion: 2, inText: 8 };
const MIN_PREFIX_CHARACTERS = 4;
const MENDABLE = /^[a-z]{5,24}$/;

export interface Clause {
  /** The rows of the index that satisfy it. */
  rows: number[];
  weight: number;
}

export interface Reading {
  clauses: Clause[];
  /** For each word, how the words begin that count as it. A snippet marks those. */
  terms: { stems: string[] }[];
}

/** A word of the question, with all that counts as that word. */
interface Term extends Word {
  forms: string[];
  prefixes: string[];
}

/** For a word that occurs nowhere: its two halves side by side ("nextjs"), or else the words one slip away. */
function mended(db: Db, word: string, mayBeTypo: boolean): string[] {
  const cuts = Array.from({ length: word.length - 3 }, (_, at) => at + 2);
  const swaps = [1, ...cuts].map((at) => word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2));
  const halves = cuts.map((at) => `${word.slice(0, at)} ${word.slice(at)}`).find((it) => isIndexed(db, it));
  if (halves || !mayBeTypo) return halves ? [halves] : [];
  const swapped = swaps.filter((it) => isIndexed(db, it));
  if (swapped.length > 0) return swapped;
  const [stem = word] = stemsOf(db, [word]);
  const isNear = (it: string): boolean => it.length > 3 && Math.min(distance(it, stem), distance(it, word)) <= 1;
  return stemsStartingWith(db, word.slice(0, 2)).filter(isNear);
}

function termOf(db: Db, word: Word, next: Word | undefined, question: Question, weights: Weights): Term {
  const { text } = word;
  const weight = word.weight * (VAGUE_WORDS.has(text) && !question.isOneWord ? 1 - weights.vagueDiscount : 1);
  const term: Term = { ...word, weight, forms: [text], prefixes: [] };
  if (word.isUnspaced) return term;
  const isKnown = isIndexed(db, text);
  const mayBePortuguese = question.isPortuguese || !isKnown;
  if (weights.wordForms) {
    const joined = next?.position === word.position + 1 && !next.isUnspaced ? [text + next.text] : [];
    term.forms.push(...inflectionsOf(text), ...portuguesePlurals(text), ...joined);
  }
  if (weights.translations && mayBePortuguese && !question.isOneWord) term.forms.push(...translationsOf(text));
  term.forms = distinct(term.forms).filter((form) => (form === text ? isKnown : isIndexed(db, form)));
  // In Portuguese the stem is what joins a word's forms. A word that occurs nowhere may be half typed.
  const prefix = question.isPortuguese && weights.wordForms ? portugueseStem(text) : text;
  if (mayBePortuguese && prefix.length >= MIN_PREFIX_CHARACTERS && isIndexed(db, { prefix }))
    term.prefixes.push(prefix);
  if (term.forms.length + term.prefixes.length === 0 && weights.typos && MENDABLE.test(text))
    term.forms = mended(db, text, !question.isOneWord);
  return term;
}

function synonymsOf(db: Db, words: string[]): string[] {
  // Stemming every listed word would take longer than the search.
  const openings = words.map((word) => word.slice(0, 3));
  const listed = SYNONYMS.flat().filter((it) => openings.includes(it.slice(0, 3)) && !it.includes(" "));
  const stems = listed.length > 0 ? stemsOf(db, [...listed, ...words]) : [];
  const same = listed.filter((_, at) => stems.includes(stems[at] ?? "", listed.length));
  return distinct(same.flatMap((it) => SYNONYMS.filter((group) => group.includes(it)).flat()));
}

/** In a script without spaces, two characters side by side are a word, and one alone means little. */
function withoutLoneCharacters(words: readonly Word[]): Word[] {
  const areJoined = (first?: Word, second?: Word): boolean =>
    Boolean(first?.isUnspaced && second?.isUnspaced && second.position === first.position + 1);
  return words.flatMap((word, at) => {
    if (areJoined(word, words[at + 1])) return { ...word, text: `${word.text} ${words[at + 1]?.text}` };
    return areJoined(words[at - 1], word) ? [] : word;
  });
}

function pairsOf(firsts: string[], seconds: string[]): [string, string][] {
  return firsts.flatMap((first) => seconds.map((second): [string, string] => [first, second]));
}

export function lookUpWords(db: Db, question: Question, weights: Weights): Reading {
  const terms = withoutLoneCharacters(question.words).map((word, at, all) =>
    termOf(db, word, all[at + 1], question, weights),
  );
  const reading: Reading = { clauses: [], terms: [] };
  const added = new Set<string>();
  const add = (patterns: Pattern[], weight: number): void => {
    const key = JSON.stringify(patterns);
    if (weight > 0 && !added.has(key)) reading.clauses.push({ rows: rowsWith(db, patterns), weight });
    added.add(key);
  };
  for (const [at, { text, forms, prefixes, position, weight, isUnspaced }] of terms.entries()) {
    const own = [...forms, ...prefixes.map((prefix) => ({ prefix }))];
    const synonyms = weights.synonyms && !question.isOneWord ? synonymsOf(db, [text, ...forms]) : [];
    const share = synonyms.length > 0 ? weights.synonyms : 0;
    add(own, weight * (1 - share));
    add([...own, ...synonyms], weight * share);
    for (const [back, before] of terms
      .slice(Math.max(0, at - NEARBY.inQuestion), at)
      .reverse()
      .entries()) {
      const pairs = before.text === text ? [] : pairsOf(before.forms, forms);
      const within = (wordsBetween: number): Pattern[] => pairs.map((near) => ({ near, wordsBetween }));
      const lighter = Math.min(weight, before.weight);
      if (back === 0) add(within(position - before.position - 1), weights.pairs * lighter);
      add(within(NEARBY.inText), weights.nearby * lighter);
    }
    const marked = isUnspaced ? [text.replace(" ", "")] : beginnings(db, [...forms, ...synonyms]);
    reading.terms.push({ stems: [...marked, ...prefixes] });
  }
  return reading;
}

/** How the forms of some words begin in a text. The stemmer ends "copy" in "copi". */
function beginnings(db: Db, phrases: string[]): string[] {
  const words = phrases.flatMap((phrase) => phrase.split(" "));
  return distinct(stemsOf(db, words).map((stem) => stem.replace(/(?<=...)i$/, ""))).filter(Boolean);
}
