// Ranks groups of documents, such as sessions of turns. The index picks the candidates, and the best few are then read.
import { POSITIONS_PER_DOC } from "../../store/search-index.js";
import { DAY_MS } from "../../util/time.js";
import type { Period } from "../when.js";
import type { Corpus, CorpusDoc, Group } from "./corpus.js";
import type { Evidence, Positions } from "./evidence.js";
import { bestWindows } from "./proximity.js";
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

const BM25 = { k1: 1.2, b: 0.6 };
/** Distances between words are measured in this many documents, those that hold most of the question. */
const MEASURED_DOCS = 150;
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

interface Candidate {
  /** From the group as a whole, and from the best of its documents. */
  score: number;
  tight: number;
  wide: number;
  date: number;
  matches: Match[];
}

interface Match {
  doc: CorpusDoc;
  candidate: Candidate;
  /** The worth of the distinct terms that it holds, and of the best one alone. */
  worth: number;
  bestWorth: number;
}

function rarity(matching: number, total: number): number {
  return Math.log(1 + (total - matching + 0.5) / (matching + 0.5));
}

/** Where something occurs within the scope. */
interface Tally {
  docs: CorpusDoc[];
  groups: Map<Group, { count: number; first: CorpusDoc }>;
  occurrences: number;
  rarityInScope: number;
  rarityOverall: number;
}

function tally(corpus: Corpus, { occurrences }: Positions): Tally {
  const result: Tally = { docs: [], groups: new Map(), occurrences: 0, rarityInScope: 0, rarityOverall: 0 };
  const elsewhere = new Set<Group>();
  for (let index = 0, next = 0; index < occurrences.length; index = next) {
    const id = Math.floor((occurrences[index] as number) / POSITIONS_PER_DOC);
    while (next < occurrences.length && (occurrences[next] as number) < (id + 1) * POSITIONS_PER_DOC) next++;
    const doc = corpus.docs.get(id);
    if (!doc?.isInScope) {
      if (doc) elsewhere.add(doc.group);
      continue;
    }
    const known = result.groups.get(doc.group);
    if (known) known.count += next - index;
    else result.groups.set(doc.group, { count: next - index, first: doc });
    result.docs.push(doc);
    result.occurrences += next - index;
  }
  result.rarityInScope = rarity(result.groups.size, corpus.groupsInScope);
  result.rarityOverall = rarity(Math.min(corpus.groups, result.groups.size + elsewhere.size), corpus.groups);
  return result;
}

/** `textsOf` gives what was said in a document, for the close reading. */
export function rank(
  corpus: Corpus,
  evidence: Evidence,
  period: Period | undefined,
  textsOf: (doc: number) => string[],
): Ranked[] {
  const { candidates, matches, worths } = weighGroups(corpus, evidence);
  for (const [place, match] of matches.sort(byWorth).entries()) {
    const { doc, candidate, bestWorth } = match;
    const windows =
      place < MEASURED_DOCS && match.worth > bestWorth ? bestWindows(doc.id, evidence.terms, worths) : undefined;
    const tight = Math.max(bestWorth, windows?.tight ?? 0);
    const wide = Math.max(bestWorth, windows?.wide ?? 0);
    const date = period && doc.startedAt ? dateScore(doc.startedAt, period) : 0;
    candidate.tight = Math.max(candidate.tight, tight);
    candidate.wide = Math.max(candidate.wide, wide);
    candidate.date = Math.max(candidate.date, date);
    match.worth += tight + wide + date;
    candidate.matches.push(match);
  }
  const ranked = candidates.filter((candidate) => candidate.matches.length > 0);
  for (const candidate of ranked) {
    candidate.score += WEIGHTS.tight * candidate.tight + WEIGHTS.wide * candidate.wide + candidate.date;
    candidate.matches.sort(byWorth);
  }
  const read = closeReader(evidence.terms, worths);
  for (const candidate of ranked.length > 1 ? ranked.sort(byScore).slice(0, READ.groups) : []) {
    // What a turn's request answers is the end of the turn before.
    const texts = candidate.matches
      .slice(0, READ.docsPerGroup)
      .flatMap(({ doc }) => [...(doc.previous ? textsOf(doc.previous).slice(-1) : []), ...textsOf(doc.id), ""]);
    const { sentence, asked, exact } = read(texts);
    candidate.score += WEIGHTS.sentence * sentence + WEIGHTS.asked * asked + WEIGHTS.exact * exact;
  }
  return ranked.sort(byScore).map(({ matches: [best], score }) => ({ doc: (best as Match).doc.id, score }));
}

/** Between equals, the later one. */
function byWorth(a: Match, b: Match): number {
  return b.worth - a.worth || b.doc.sequence - a.doc.sequence;
}

function byScore(a: Candidate, b: Candidate): number {
  return b.score - a.score || (b.matches[0] as Match).doc.sequence - (a.matches[0] as Match).doc.sequence;
}

/** The BM25 signals of each group, and the documents that hold a term. `worths` says what each term counts for. */
function weighGroups(
  corpus: Corpus,
  { terms, relatives, phrases }: Evidence,
): { candidates: Candidate[]; matches: Match[]; worths: number[] } {
  const candidates = new Map<Group, Candidate>();
  const matches = new Map<CorpusDoc, Match>();
  const saturated = (count: number, { length }: Group): number =>
    (count * (BM25.k1 + 1)) / (count + BM25.k1 * (1 - BM25.b + (BM25.b * length) / corpus.meanGroupLength));
  const note = (doc: CorpusDoc, worth: number): void => {
    let match = matches.get(doc);
    if (!match) {
      const candidate = candidates.get(doc.group) ?? { score: 0, tight: 0, wide: 0, date: 0, matches: [] };
      match = { doc, candidate, worth: 0, bestWorth: 0 };
      candidates.set(doc.group, candidate);
      matches.set(doc, match);
    }
    match.worth += worth;
    if (worth > match.bestWorth) match.bestWorth = worth;
  };

  const worths = terms.map((term) => {
    const { docs, groups, occurrences, rarityInScope, rarityOverall } = tally(corpus, term);
    const worth = term.weight * Math.sqrt(rarityInScope + BASE_WORTH);
    const recurrence = Math.min(1, Math.log(occurrences / groups.size));
    const perCount = term.weight * (WEIGHTS.words * rarityOverall + WEIGHTS.topics * rarityInScope * recurrence);
    const opening = term.weight * WEIGHTS.opening * rarityInScope;
    for (const doc of docs) note(doc, worth);
    groups.forEach(({ count, first }, group) => {
      (candidates.get(group) as Candidate).score +=
        perCount * saturated(count, group) + opening / (1 + first.ordinal / 2);
    });
    return worth;
  });
  for (const [weight, list] of [
    [WEIGHTS.relatives, relatives],
    [WEIGHTS.phrases, phrases],
  ] as const) {
    for (const places of list) {
      const { groups, rarityInScope } = tally(corpus, places);
      groups.forEach(({ count, first }, group) => {
        if (!candidates.has(group)) note(first, 0);
        (candidates.get(group) as Candidate).score += weight * places.weight * rarityInScope * saturated(count, group);
      });
    }
  }
  return { candidates: [...candidates.values()], matches: [...matches.values()], worths };
}

function dateScore(startedAt: string, period: Period): number {
  if (period.isRelative) return startedAt >= period.start && startedAt < period.end ? WEIGHTS.inRelativePeriod : 0;
  const [start, end] = [Date.parse(period.start), Date.parse(period.end)];
  // "In May" can mean any year's.
  const time = period.hasYear ? Date.parse(startedAt) : new Date(startedAt).setFullYear(new Date(start).getFullYear());
  if (time < start - NEAR_PERIOD_DAYS.before * DAY_MS || time >= end + NEAR_PERIOD_DAYS.after * DAY_MS) return 0;
  return (
    (end - start > 2 * DAY_MS ? WEIGHTS.nearMonth : WEIGHTS.nearDay) +
    (time >= start && time < end ? WEIGHTS.inPeriod : 0)
  );
}
