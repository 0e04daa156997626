// BM25 of each group of documents, such as a session, plus that of its best document.
import { PARTS } from "../../derive/searchable.js";
import { docOfRow } from "../../store/search-index.js";
import type { Clause } from "./clauses.js";
import type { Corpus, Doc, Group } from "./corpus.js";
import type { Weights } from "./weights.js";

/** The textbook values: how soon repeats stop counting, and how much length counts against a text. */
const K1 = 1.2;
const B = 0.75;

/** Each list is ordered by `index`. */
export interface Scores {
  groups: Float64Array;
  docs: Float64Array;
  /** What a document adds to its group's score if it is the best there. */
  docsInContext: Float64Array;
}

export interface Ranked {
  group: Group;
  score: number;
  /** What each of its documents is worth as the one to show. */
  scoreOf(doc: Doc): number | undefined;
}

/** The sum of BM25 over clauses, for documents or for groups. */
class Bm25 {
  readonly sums: Float64Array;
  private readonly counts: Float64Array;
  private readonly meanLength: number;
  private counted: (Doc | Group)[] = [];

  constructor(items: number, totalLength: number) {
    this.sums = new Float64Array(items);
    this.counts = new Float64Array(items);
    this.meanLength = totalLength / items || 1;
  }

  count(item: Doc | Group, amount: number): void {
    const before = this.counts[item.index] as number;
    if (before === 0) this.counted.push(item);
    this.counts[item.index] = before + amount;
  }

  /** Adds what was counted since the last call, as one clause. */
  addClause(weight: number): void {
    const { sums, counts, counted, meanLength } = this;
    const worth = weight * (K1 + 1) * Math.log(1 + (sums.length - counted.length + 0.5) / (counted.length + 0.5));
    counted.forEach(({ index, length }) => {
      const count = counts[index] as number;
      sums[index] = (sums[index] as number) + (worth * count) / (count + K1 * (1 - B + (B * length) / meanLength));
      counts[index] = 0;
    });
    this.counted = [];
  }
}

/** A word counts once in each part of a document that holds it, so a log that repeats it gains nothing. */
export function scoresOf(corpus: Corpus, clauses: readonly Clause[], weights: Weights): Scores {
  const { docsById, groupsById, totalLength } = corpus;
  const worthOf = { asked: 1 + weights.asked, said: 1, seen: 1 - weights.seenDiscount };
  const worths = PARTS.map((part) => worthOf[part]);
  const groups = new Bm25(groupsById.size, totalLength);
  const docs = new Bm25(corpus.docs.length, totalLength);
  const inContext = new Bm25(corpus.docs.length, totalLength);
  const count = (row: number): void => {
    const isTitle = row < 0;
    const doc = isTitle ? groupsById.get(-row)?.first : docsById[docOfRow(row)];
    if (!doc) return;
    const worth = isTitle ? worthOf.asked : (worths[row % worths.length] as number);
    groups.count(doc.group, worth);
    docs.count(doc, worth);
    inContext.count(doc, worth);
    if (doc.next && weights.turnBefore) inContext.count(doc.next, worth * weights.turnBefore);
  };
  for (const { rows, weight } of clauses) {
    rows.forEach(count);
    groups.addClause(weight);
    docs.addClause(weight);
    inContext.addClause(weight * weights.bestTurn);
  }
  return { groups: groups.sums, docs: docs.sums, docsInContext: inContext.sums };
}

/** The groups, best first. `factorOf` multiplies a document's score, and is 0 for one that is not wanted. */
export function rank({ docs }: Corpus, scores: Scores, factorOf: (doc: Doc) => number): Ranked[] {
  const scoreOf = (doc: Doc): number | undefined => (scores.docs[doc.index] as number) * factorOf(doc) || undefined;
  const ranked = new Map<Group, Ranked>();
  // Newest first, which is the order that equals keep.
  docs.toReversed().forEach((doc) => {
    const { group, index } = doc;
    const factor = scores.docs[index] && factorOf(doc);
    if (!factor) return;
    const score = ((scores.groups[group.index] as number) + (scores.docsInContext[index] as number)) * factor;
    const known = ranked.get(group);
    if (!known) ranked.set(group, { group, score, scoreOf });
    else if (score > known.score) known.score = score;
  });
  return [...ranked.values()].sort((a, b) => b.score - a.score);
}

export interface Match {
  doc: Doc;
  score: number;
}

/** A group's documents that match, best first. Between equals, the later one comes first. */
export function matchesOf({ group, scoreOf }: Ranked): Match[] {
  const matches: Match[] = [];
  for (let doc = group.first; doc; doc = doc.next) {
    const score = scoreOf(doc);
    if (score !== undefined) matches.push({ doc, score });
  }
  return matches.reverse().sort((a, b) => b.score - a.score);
}
