// Which recorded turns answer a question, in order, by session.
import type { Scope } from "../../model/scope.js";
import type { Db } from "../../store/db.js";
import { storeVersion } from "../../store/queries.js";
import { docsIn, startTimes, turnLists } from "../../store/search-scope.js";
import { distinct } from "../../util/lists.js";
import { daysFrom } from "../when.js";
import { lookUpWords, type Reading } from "./clauses.js";
import { type Corpus, corpusOf, type Doc } from "./corpus.js";
import type { Question } from "./question.js";
import { type Ranked, rank, scoresOf } from "./rank.js";
import type { Weights } from "./weights.js";

/** People misremember a date, so its pull fades with the distance from it, and halves over this many days. */
const HALF_LIFE_DAYS = 4;

/** A server answers many questions between two changes of the store. */
const lastCorpus = new WeakMap<Db, { version: string; corpus: Corpus }>();

function corpusFor(db: Db): Corpus {
  const [version, known] = [storeVersion(db), lastCorpus.get(db)];
  if (known?.version === version) return known.corpus;
  const corpus = corpusOf(turnLists(db));
  lastCorpus.set(db, { version, corpus });
  return corpus;
}

export interface TurnRanking extends Pick<Reading, "terms"> {
  /** The sessions, best first, judged by the turns that are wanted. */
  among(isWanted: (doc: Doc) => boolean): Ranked[];
}

/** Call `prepareForSearch` first. */
export function rankTurns(db: Db, question: Question, scope: Scope, weights: Weights): TurnRanking {
  const corpus = corpusFor(db);
  const { clauses, terms } = lookUpWords(db, question, weights);
  const { period, asksForLatest } = question;
  const inScope = Object.values(scope).some(Boolean) ? new Set(docsIn(db, scope)) : undefined;
  const times = period ? startTimes(db) : {};

  const scores = scoresOf(corpus, clauses, weights);

  const among = (isAllowed: (doc: Doc) => boolean): Ranked[] => {
    const isWanted = (doc: Doc): boolean => (inScope?.has(doc.id) ?? true) && isAllowed(doc);
    const byWords = rank(corpus, scores, (doc) => Number(isWanted(doc)));
    const daysAway = (doc: Doc): number => (period ? daysFrom(period, times[doc.id]) : 0);
    if (asksForLatest) {
      const latest = newestFirst(corpus, (doc) => isWanted(doc) && daysAway(doc) === 0);
      // A bare "march" or "2026-03-02" may also be something that was talked about.
      const listed = new Set(latest.map(({ group }) => group));
      return [...latest, ...(period?.isRelative ? [] : byWords.filter(({ group }) => !listed.has(group)))];
    }
    if (!period) return byWords;
    const factorOf = (doc: Doc): number =>
      isWanted(doc) ? 1 + weights.period * 0.5 ** (daysAway(doc) / HALF_LIFE_DAYS) : 0;
    return keepingInSight(byWords[0], rank(corpus, scores, factorOf));
  };
  return { terms, among };
}

function newestFirst({ docs }: Corpus, isListed: (doc: Doc) => boolean): Ranked[] {
  const scoreOf = (doc: Doc): number | undefined => (isListed(doc) ? 0 : undefined);
  const groups = docs.filter(isListed).map(({ group }) => group);
  return distinct(groups.reverse()).map((group) => ({ group, score: 0, scoreOf }));
}

/** The person may have the date wrong, so what fits their words best comes second at worst. */
function keepingInSight(best: Ranked | undefined, dated: Ranked[]): Ranked[] {
  const [first, second] = dated;
  if (!best || !first || !second || [first.group, second.group].includes(best.group)) return dated;
  return [first, { ...best, score: second.score }, ...dated.slice(1).filter(({ group }) => group !== best.group)];
}
