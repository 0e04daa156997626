// Search over recorded turns: one hit for each session, with its best turn.

import { searchableTexts } from "../../derive/searchable.js";
import type { Scope } from "../../model/scope.js";
import type { Turn } from "../../model/turn.js";
import type { Recordings } from "../../read/recordings.js";
import type { Db } from "../../store/db.js";
import { sourcesOf } from "../../store/drafts.js";
import { storeVersion, turnByDoc } from "../../store/queries.js";
import { conversationOf, POSITIONS_PER_DOC, prepareForSearch, turnDocs, turnTotals } from "../../store/search-index.js";
import { groupBy } from "../../util/lists.js";
import { type Snippet, snippetOf, termPattern, withoutBold } from "../snippet.js";
import { type Corpus, corpusOf } from "./corpus.js";
import { type Evidence, gatherEvidence } from "./evidence.js";
import type { Question } from "./question.js";
import { type Ranked, rank } from "./rank.js";
import { READ_CHARACTERS } from "./reading.js";

export interface TurnHit extends Turn, Snippet {
  source: "transcripts";
  score: number;
}

/** A server answers many questions about the same scope. */
const lastCorpus = new WeakMap<Db, { key: string; corpus: Corpus }>();

/** With no more matches than this, loading only their sessions is quicker than loading every turn. */
const FEW_OCCURRENCES = 200;

function corpusFor(db: Db, scope: Scope, evidence: Evidence | undefined): Corpus {
  const key = JSON.stringify([storeVersion(db), scope]);
  const known = lastCorpus.get(db);
  if (known?.key === key) return known.corpus;
  const lists = evidence && [...evidence.terms, ...evidence.relatives].map((term) => term.occurrences);
  if (lists && lists.reduce((sum, list) => sum + list.length, 0) <= FEW_OCCURRENCES) {
    const docs = lists.flat().map((at) => Math.floor(at / POSITIONS_PER_DOC));
    return { ...corpusOf(turnDocs(db, scope, docs)), ...(docs.length > 1 ? turnTotals(db, scope) : {}) };
  }
  const corpus = corpusOf(turnDocs(db, scope));
  lastCorpus.set(db, { key, corpus });
  return corpus;
}

/** Each session's last turn, newest first. */
function latestWork({ docs }: Corpus, { period }: Question): Ranked[] {
  const isInPeriod = (at: string | null): boolean => !period || (at !== null && at >= period.start && at < period.end);
  const turns = [...docs.values()].filter((doc) => doc.isInScope && isInPeriod(doc.startedAt)).reverse();
  return [...groupBy(turns, (doc) => doc.group).values()].flatMap(([last]) =>
    last ? [{ doc: last.id, score: 0 }] : [],
  );
}

export function searchTranscripts(
  recordings: Recordings,
  question: Question,
  scope: Scope,
  page: { offset: number; limit: number },
): TurnHit[] {
  const { db } = recordings;
  prepareForSearch(db);
  return db.read(() => {
    const evidence = question.asksForLatest ? undefined : gatherEvidence(db, question);
    const corpus = corpusFor(db, scope, evidence);
    const ranked = evidence
      ? rank(corpus, evidence, question.period, (doc) => conversationOf(db, doc, READ_CHARACTERS))
      : latestWork(corpus, question);
    const pattern = termPattern(evidence?.terms ?? []);
    return ranked.slice(page.offset, page.offset + page.limit).flatMap(({ doc, score }): TurnHit[] => {
      const turn = turnByDoc(db, doc);
      const sources = turn && sourcesOf(db, turn.fingerprint);
      if (!turn || !sources) return [];
      const snippet = snippetOf(
        evidence ? searchableTexts(sources, turn) : [turn.response || turn.request],
        pattern,
        withoutBold,
      );
      return [{ ...recordings.present(turn), source: "transcripts", score: Number(score.toFixed(3)), ...snippet }];
    });
  });
}
