/**
 * What each signal is worth, beside 1 for a word in a reply. Zero switches one off, and those that are 1 are only
 * switches. `npm run score:search` measures them, and docs/search.md has the results.
 */
export const WEIGHTS = {
  /** Added for a word in a title, or at the start of what the person typed. */
  asked: 1,
  /** Taken off for a word that only passed by, in a command or a subagent's report. */
  seenDiscount: 0.8,
  /** A session's best turn, beside 1 for the session as a whole. */
  bestTurn: 0.5,
  /** A word of the turn before, which "yes, do it" refers to. */
  turnBefore: 0.5,
  /** Two neighbouring words of the question that are as close together in the text. */
  pairs: 0.3,
  /** Two words that are near one another in the question, and within a sentence's length in the text. */
  nearby: 0.2,
  /** Taken off for a word of the question such as "thing" or "really". */
  vagueDiscount: 0.5,
  /** The share of a word's weight that its synonyms can earn too. */
  synonyms: 0.75,
  /** Irregular forms, Portuguese endings, and "log in" for "login". */
  wordForms: 1,
  /** English words for Portuguese ones. */
  translations: 1,
  /** The nearest known words for one that occurs nowhere. */
  typos: 1,
  /** Added to 1, multiplies the score of work in the period that the question names. */
  period: 4,
};

export type Weights = typeof WEIGHTS;
