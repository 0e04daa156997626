// A question's words, looked up in the index: where each occurs, in any of its forms.
import { distance } from "fastest-levenshtein";
import type { Db } from "../../store/db.js";
import { docsWith, occurrencesOf, POSITIONS_PER_DOC, termsOf, termsStartingWith } from "../../store/search-index.js";
import { distinct } from "../../util/lists.js";
import type { Question, Word } from "./question.js";
import { inflectionsOf, portugueseStem, relativesOf } from "./words.js";

/** A word with more occurrences says little, and reading its positions would take most of a search's time. */
const MAX_OCCURRENCES = 4000;
const MAX_DOCS = 800;
const MIN_PREFIX_CHARACTERS = 4;
/** Only in a question this long is a word that occurs nowhere taken for a misspelling. Alone, it is simply absent. */
const SENTENCE_WORDS = 3;
const MENDABLE = /^[a-z]{5,24}$/;

export interface Positions {
  /** Sorted, in the encoding of `POSITIONS_PER_DOC`. */
  occurrences: number[];
  /** False where only the documents are known, each with one occurrence. */
  hasPositions: boolean;
}

export interface Term extends Positions {
  /** As it was typed, and how its forms begin. */
  text: string;
  stems: string[];
  weight: number;
}

export interface Evidence {
  terms: Term[];
  /** Words of the same family as a term: "fail" for "failure". */
  relatives: Term[];
  /** Two terms as close together as they are in the question. */
  phrases: (Positions & { weight: number })[];
}

function sorted(occurrences: number[]): number[] {
  return Array.from(new Float64Array(occurrences).sort());
}

function find(db: Db, words: string[], terms: string[], isPrefix: boolean): Positions {
  const docs = docsWith(db, words, isPrefix);
  if (docs.length === 0) return { occurrences: [], hasPositions: true };
  const lists =
    docs.length > MAX_DOCS ? undefined : terms.map((term) => occurrencesOf(db, term, isPrefix, MAX_OCCURRENCES));
  if (!lists || lists.some((list) => list.length >= MAX_OCCURRENCES)) return asDocs(docs);
  return { occurrences: lists.length === 1 && !isPrefix ? (lists[0] ?? []) : sorted(lists.flat()), hasPositions: true };
}

function asDocs(docs: number[]): Positions {
  return { occurrences: docs.map((doc) => doc * POSITIONS_PER_DOC), hasPositions: false };
}

/** Where `second` follows `first` within `gap` words. For a very common word, the index's own phrase search tells. */
function together(db: Db, first: Term, second: Term, gap: number): Positions {
  if (!first.hasPositions || !second.hasPositions)
    return asDocs(gap === 1 ? docsWith(db, [`${first.text} ${second.text}`], false) : []);
  let next = 0;
  const occurrences = first.occurrences.filter((at) => {
    while ((second.occurrences[next] ?? Number.POSITIVE_INFINITY) <= at) next++;
    return (second.occurrences[next] ?? Number.POSITIVE_INFINITY) <= at + gap;
  });
  return { occurrences, hasPositions: true };
}

function termFor(db: Db, { text, weight }: Pick<Word, "text" | "weight">, forms: string[], indexed: string[]): Term {
  const terms = distinct(indexed).filter(Boolean);
  // The stemmer ends "copy" in "copi" and "happening" in "happen".
  const stems = terms.map((term) => (text.startsWith(term) ? term : term.replace(/(?<=...)[ie]$/, "")));
  return { ...find(db, forms, terms, false), text, stems, weight };
}

/** For a word that occurs nowhere: its two halves side by side ("nextjs"), or a word one letter away. */
function mended(db: Db, term: Term, mayBeMisspelt: boolean): Term {
  const { text } = term;
  for (let cut = 2; cut <= text.length - 2; cut++) {
    const docs = docsWith(db, [`${text.slice(0, cut)} ${text.slice(cut)}`], false);
    if (docs.length > 0) return { ...term, ...asDocs(docs), stems: [text.slice(0, cut), text.slice(cut)] };
  }
  if (!mayBeMisspelt) return term;
  const [stem = text] = term.stems;
  const near = termsStartingWith(db, text.slice(0, 3)).filter(
    (it) => it.length > 3 && (distance(it, stem) <= 1 || distance(it, text) <= 1),
  );
  return near.length > 0 ? termFor(db, term, near, near) : term;
}

function withLongerWords(db: Db, term: Term, indexed: string): Term {
  const stem = portugueseStem(term.text);
  const prefix = stem.length >= MIN_PREFIX_CHARACTERS && stem.length < indexed.length ? stem : indexed;
  if (prefix.length < MIN_PREFIX_CHARACTERS || !term.hasPositions) return term;
  const { occurrences, hasPositions } = find(db, [prefix], [prefix], true);
  return {
    ...term,
    stems: [...term.stems, prefix],
    hasPositions,
    occurrences: distinct(sorted([...term.occurrences, ...occurrences])),
  };
}

export function gatherEvidence(db: Db, { words, isPortuguese }: Question): Evidence {
  const spellings = words.map((word, index) => {
    const next = words[index + 1];
    // "log in" is also written "login".
    const joined =
      next?.position === word.position + 1 && !word.isUnspaced && !next.isUnspaced ? [word.text + next.text] : [];
    return [word.text, ...inflectionsOf(word.text), ...joined];
  });
  const indexed = termsOf(db, spellings.flat());
  const evidence: Evidence = { terms: [], relatives: [], phrases: [] };
  const known = new Map<string, Term>();
  let previous: { word: Word; term: Term } | undefined;

  for (const [index, word] of words.entries()) {
    const forms = spellings[index] ?? [];
    const own = indexed.splice(0, forms.length);
    const key = own[0] ?? "";
    let term = known.get(key) ?? termFor(db, word, forms, own);
    const isInARun =
      word.isUnspaced &&
      [words[index - 1], words[index + 1]].some((it) => it?.isUnspaced && Math.abs(it.position - word.position) === 1);
    if (!known.has(key) && !isInARun) {
      // In Portuguese the stem is what joins a word's forms. A word that occurs nowhere may be half typed.
      if (isPortuguese || term.occurrences.length === 0) term = withLongerWords(db, term, key);
      if (term.occurrences.length === 0 && MENDABLE.test(word.text))
        term = mended(db, term, words.length >= SENTENCE_WORDS);
      evidence.terms.push(term);
      const kin = relativesOf(word.text);
      const kinTerms = termsOf(db, kin);
      const isOther = (_: string, at: number): boolean => !own.includes(kinTerms[at] ?? "");
      evidence.relatives.push(termFor(db, word, kin.filter(isOther), kinTerms.filter(isOther)));
    }
    known.set(key, term);

    if (previous) {
      const gap = word.position - previous.word.position;
      const pair = { ...together(db, previous.term, term, gap), weight: Math.min(word.weight, previous.word.weight) };
      const text = previous.word.text + word.text;
      // In a script without spaces, two characters side by side are the word.
      if (word.isUnspaced && previous.word.isUnspaced && gap === 1)
        evidence.terms.push({ ...pair, text, stems: [text] });
      else if (term !== previous.term) evidence.phrases.push(pair);
    }
    previous = { word, term };
  }
  return evidence;
}
