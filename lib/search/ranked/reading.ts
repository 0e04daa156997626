// A close reading of a few texts. The index knows words and distances, but not sentences, labels or exact forms.

import { termPattern } from "../snippet.js";
import type { Term } from "./evidence.js";

const SHARE = {
  /** What a term counts for in a sentence when it is only elsewhere in the same text, or in the one before or after. */
  sameText: 0.4,
  nextText: 0.4,
  /** What a sentence counts for when no label that the question names governs it. */
  unlabelled: 0.5,
  /** A sentence in the second person advises or suggests. It seldom reports what was done. */
  secondPerson: 0.55,
};
/** A long paste is read by its start. */
export const READ_CHARACTERS = 3000;
const SENTENCE_BREAK = /(?<=[.!?])\s+|(?<=[。！？])|\n+/;
/** As in "error: …" or "cart.js: …". It governs every sentence that follows it. */
const LABEL = /^[^\s:]{1,40}:\s/;
const SECOND_PERSON = /\b(?:your?|voc[eê]s?|seu|sua)\b/i;

export interface Reading {
  /** The worth of the best sentence, in its context. */
  sentence: number;
  /** The worth of the best sentence that is itself a question: people search with the words that they asked with. */
  asked: number;
  /** The worth of the terms that occur in the very form typed. */
  exact: number;
}

/** The reader takes texts in the order that they were said. */
export function closeReader(terms: readonly Term[], worths: readonly number[]): (texts: string[]) => Reading {
  const pattern = termPattern(terms, true);
  const sum = (share: (term: number) => number): number =>
    worths.reduce((total, worth, term) => total + worth * share(term), 0);
  return (texts) => {
    const exact = new Set<number>();
    const termsIn = (text: string): Set<number> => {
      const found = new Set<number>();
      pattern.lastIndex = 0;
      for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
        const index = match.lastIndexOf(match[0]) - 1;
        found.add(index);
        if (match[0].toLowerCase() === terms[index]?.text) exact.add(index);
      }
      return found;
    };
    const passages = texts.map((whole) => {
      const text = whole.slice(0, READ_CHARACTERS);
      return { text, all: termsIn(text) };
    });
    const reading: Reading = { sentence: 0, asked: 0, exact: sum((term) => Number(exact.has(term))) };
    for (const [index, { text, all }] of passages.entries()) {
      if (all.size === 0) continue;
      const label = termsIn(LABEL.exec(text)?.[0] ?? "");
      const isNext = (term: number): boolean =>
        Boolean(passages[index - 1]?.all.has(term) || passages[index + 1]?.all.has(term));
      const textShare = label.size > 0 ? 1 : SHARE.unlabelled;
      for (const sentence of text.split(SENTENCE_BREAK)) {
        const own = termsIn(sentence);
        if (own.size === 0) continue;
        const worth = sum((term) =>
          own.has(term) || label.has(term) ? 1 : all.has(term) ? SHARE.sameText : isNext(term) ? SHARE.nextText : 0,
        );
        const voice = SECOND_PERSON.test(sentence) ? SHARE.secondPerson : 1;
        reading.sentence = Math.max(reading.sentence, worth * textShare * voice);
        if (/[?？]$/.test(sentence))
          reading.asked = Math.max(
            reading.asked,
            sum((term) => Number(own.has(term))),
          );
      }
    }
    return reading;
  };
}
