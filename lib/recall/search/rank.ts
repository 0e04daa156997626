// Ranks groups of documents, such as sessions of turns. The index picks the candidates, and the best few are then read.
import { POSITIONS_PER_DOC } from "../../store/search-index.js";
import { DAY_MS } from "../../system/time.js";
import type { Period } from "../when.js";
import type { Corpus, CorpusDoc, Group } from "./corpus.js";
import type { Evidence, Places } from "./evidence.js";
import { closeReader } from "./reading.js";

/** What each signal is worth. docs/how-it-works.md says how these were fitted, and what they achieve. */
const WEIGHTS = {
  /** BM25 over the whole group: of the words, of their relatives, and of pairs as they were typed. */
  words: 0.2,
  relatives: 0.2,
  phrases: 0.45,
  /** BM25 again, of words that recur where they occur at all. Those name topics. */
  topics: 0.5,
  /** Words that the group opens with. */
  opening: 0.1,
  /** How much of the question a few words, or a paragraph's worth, hold in the best document. */
  tight: 0.6,
  wide: 0.1,
  /** See `Reading`. */
  sentence: 1.1,
  asked: 0.5,
  exact: 0.8,
  /** The document's date, where the question names one. */
  inPeriod: 2.8,
  nearDay: 3,
  nearMonth: 1.4,
  /** "Yesterday" puts that day's matches before all others, without hiding those. */
  inRelativePeriod: 50,
};
type Signals = Record<keyof typeof WEIGHTS, number>;

const BM25 = { k1: 1.2, b: 0.6 };
const WINDOW_WORDS = { tight: 8, wide: 60 };
/** People tell of a day for a week after it, and time zones blur its start. */
const NEAR_PERIOD_DAYS = { before: 1, after: 7 };
const READ = { groups: 10, docsPerGroup: 3 };
/** Even a word that is everywhere says who or what a sentence is about. */
const BASE_WORTH = 0.05;

export interface Ranked {
  /** The group's best document. */
  doc: number;
  score: number;
}

interface Match {
  doc: CorpusDoc;
  /** The worth of the distinct terms that it holds. */
  worth: number;
  /** Each is a position times the number of terms, plus a term's index. */
  marks: number[];
}

interface Candidate {
  signals: Signals;
  matches: Match[];
  best: CorpusDoc;
  score: number;
}

const NO_SIGNALS = Object.fromEntries(Object.keys(WEIGHTS).map((name) => [name, 0])) as Signals;

function rarity(matching: number, total: number): number {
  return Math.log(1 + (total - matching + 0.5) / (matching + 0.5));
}

interface Tally {
  /** Occurrences in each group of the scope, with the first document that has one. */
  groups: Map<Group, { count: number; first: CorpusDoc }>;
  rarityInScope: number;
  rarityOverall: number;
}

function tally(corpus: Corpus, { occurrences }: Places, visit?: (doc: CorpusDoc, position: number) => void): Tally {
  const groups: Tally["groups"] = new Map();
  const everywhere = new Set<Group>();
  let doc: CorpusDoc | undefined;
  for (const at of occurrences) {
    const id = Math.floor(at / POSITIONS_PER_DOC);
    if (id !== doc?.id) doc = corpus.docs.get(id);
    if (doc) everywhere.add(doc.group);
    if (!doc?.isInScope) continue;
    const known = groups.get(doc.group);
    if (!known) groups.set(doc.group, { count: 1, first: doc });
    else known.count++;
    visit?.(doc, at - id * POSITIONS_PER_DOC);
  }
  return {
    groups,
    rarityInScope: rarity(groups.size, corpus.groupsInScope),
    rarityOverall: rarity(everywhere.size, corpus.groups),
  };
}

function scoreOf(signals: Signals): number {
  let score = 0;
  for (const name in WEIGHTS) score += WEIGHTS[name as keyof Signals] * signals[name as keyof Signals];
  return score;
}

/** `textsOf` gives what was said in a document, for the close reading. */
export function rank(
  corpus: Corpus,
  evidence: Evidence,
  period: Period | undefined,
  textsOf: (doc: number) => string[],
): Ranked[] {
  const candidates = new Map<Group, Candidate>();
  const candidateFor = (doc: CorpusDoc): Candidate => {
    const candidate = candidates.get(doc.group) ?? { signals: { ...NO_SIGNALS }, matches: [], best: doc, score: 0 };
    candidates.set(doc.group, candidate);
    return candidate;
  };
  const saturated = (count: number, { length }: Group): number =>
    (count * (BM25.k1 + 1)) / (count + BM25.k1 * (1 - BM25.b + (BM25.b * length) / corpus.meanGroupLength));

  const { terms } = evidence;
  const matches = new Map<CorpusDoc, Match>();
  const worths = terms.map((term, index) => {
    const touched = new Set<Match>();
    const { groups, rarityInScope, rarityOverall } = tally(corpus, term, (doc, position) => {
      let match = matches.get(doc);
      if (!match) {
        match = { doc, worth: 0, marks: [] };
        matches.set(doc, match);
        candidateFor(doc).matches.push(match);
      }
      touched.add(match);
      if (term.hasPositions) match.marks.push(position * terms.length + index);
    });
    let total = 0;
    for (const { count } of groups.values()) total += count;
    for (const [group, { count, first }] of groups) {
      const { signals } = candidateFor(first);
      signals.words += term.weight * rarityOverall * saturated(count, group);
      signals.topics +=
        term.weight * rarityInScope * saturated(count, group) * Math.min(1, Math.log(total / groups.size));
      signals.opening += (term.weight * rarityInScope) / (1 + first.ordinal / 2);
    }
    const worth = term.weight * Math.sqrt(rarityInScope + BASE_WORTH);
    for (const match of touched) match.worth += worth;
    return worth;
  });
  for (const name of ["relatives", "phrases"] as const) {
    for (const places of evidence[name]) {
      const { groups, rarityInScope } = tally(corpus, places);
      for (const [group, { count, first }] of groups)
        candidateFor(first).signals[name] += places.weight * rarityInScope * saturated(count, group);
    }
  }

  for (const candidate of candidates.values()) weighDocs(candidate, worths, period);
  const byScore = (a: Candidate, b: Candidate): number =>
    b.score - a.score || ((a.best.startedAt ?? "") < (b.best.startedAt ?? "") ? 1 : -1);
  const ranked = [...candidates.values()].sort(byScore);
  const read = closeReader(terms, worths);
  for (const candidate of ranked.length > 1 ? ranked.slice(0, READ.groups) : []) {
    // What a turn's request answers is the end of the turn before.
    const texts = candidate.matches
      .slice(0, READ.docsPerGroup)
      .flatMap(({ doc }) => [...(doc.previous ? textsOf(doc.previous).slice(-1) : []), ...textsOf(doc.id), ""]);
    Object.assign(candidate.signals, read(texts));
    candidate.score = scoreOf(candidate.signals);
  }
  return ranked.sort(byScore).map(({ best, score }) => ({ doc: best.id, score }));
}

/** Adds the signals of a group's single documents, and puts the best document first. */
function weighDocs(candidate: Candidate, worths: number[], period: Period | undefined): void {
  const { signals, matches } = candidate;
  for (const match of matches) {
    const marks = Float64Array.from(match.marks).sort();
    const [tight, wide] = [bestWindow(marks, worths, WINDOW_WORDS.tight), bestWindow(marks, worths, WINDOW_WORDS.wide)];
    const dated = period && match.doc.startedAt ? dateSignal(match.doc.startedAt, period) : [];
    signals.tight = Math.max(signals.tight, tight);
    signals.wide = Math.max(signals.wide, wide);
    for (const name of dated) signals[name] = 1;
    match.worth += tight + wide + dated.reduce((sum, name) => sum + WEIGHTS[name], 0);
  }
  candidate.best = matches.sort((a, b) => b.worth - a.worth)[0]?.doc ?? candidate.best;
  candidate.score = scoreOf(signals);
}

/** The greatest worth of distinct terms that any run of `words` words holds. */
function bestWindow(marks: Float64Array, worths: number[], words: number): number {
  const termCount = worths.length;
  const counts = new Array<number>(termCount).fill(0);
  let [best, sum, first] = [0, 0, 0];
  const step = (mark: number, change: 1 | -1): void => {
    const term = mark % termCount;
    const count = (counts[term] ?? 0) + change;
    counts[term] = count;
    if (count === (change > 0 ? 1 : 0)) sum += change * (worths[term] ?? 0);
  };
  for (const mark of marks) {
    step(mark, 1);
    const start = (Math.floor(mark / termCount) - words) * termCount;
    while ((marks[first] ?? start) < start) step(marks[first++] ?? 0, -1);
    best = Math.max(best, sum);
  }
  return best;
}

function dateSignal(startedAt: string, period: Period): (keyof Signals)[] {
  if (period.isRelative) return startedAt >= period.start && startedAt < period.end ? ["inRelativePeriod"] : [];
  const [start, end] = [Date.parse(period.start), Date.parse(period.end)];
  // "In May" can mean any year's.
  const time = period.hasYear ? Date.parse(startedAt) : new Date(startedAt).setFullYear(new Date(start).getFullYear());
  if (time < start - NEAR_PERIOD_DAYS.before * DAY_MS || time >= end + NEAR_PERIOD_DAYS.after * DAY_MS) return [];
  const near = end - start > 2 * DAY_MS ? "nearMonth" : "nearDay";
  return time >= start && time < end ? [near, "inPeriod"] : [near];
}
