// Search over recorded turns: one hit for each session, or in one session a hit for each turn.
import type { Scope } from "../model/scope.js";
import type { RawTurn } from "../model/turn.js";
import type { Recordings } from "../read/recordings.js";
import { prepareForSearch } from "../store/search-index.js";
import { type Narrowing, narrowedDocs } from "./narrowing.js";
import type { Question } from "./ranked/question.js";
import { matchesOf } from "./ranked/rank.js";
import { rankTurns } from "./ranked/turns.js";
import { WEIGHTS, type Weights } from "./ranked/weights.js";
import { runningTurns } from "./running-turns.js";
import { termPattern } from "./snippet.js";
import { hitOf, type TurnHit } from "./turn-hit.js";

export interface TurnSearch {
  scope: Scope;
  narrowing?: Narrowing;
  /** A model asks through a tool, in a turn that is still running. */
  isAgentAsking?: boolean;
  offset: number;
  limit: number;
  /** Empty values for the fields of a turn that the caller does not show. Masking those is much of a search's time. */
  unshown?: Partial<RawTurn>;
  /** For the scorer. */
  weights?: Weights;
}

export interface TurnsFound {
  hits: TurnHit[];
  /** On all pages. */
  total: number;
  /** How many turns match, but were left out by the narrowing. */
  narrowedOut: number;
}

export function searchTranscripts(recordings: Recordings, question: Question, search: TurnSearch): TurnsFound {
  const { db } = recordings;
  const { scope, narrowing = {}, offset, limit, weights = WEIGHTS } = search;
  prepareForSearch(db);
  return db.read(() => {
    const { terms, among } = rankTurns(db, question, scope, weights);
    const running = new Set(runningTurns(recordings, search.isAgentAsking ?? false).map(({ doc }) => doc));
    const narrowed = narrowedDocs(recordings, narrowing);
    const sessions = among(({ id }) => !running.has(id) && (narrowed?.has(id) ?? true));
    const leftOut = narrowed ? among(({ id }) => !running.has(id) && !narrowed.has(id)) : [];
    const quoting = { pattern: termPattern(terms), count: terms.length, unshown: search.unshown ?? {} };
    const onPage = <Item>(items: Item[]): Item[] => items.slice(offset, offset + limit);
    const turns = narrowing.session && sessions.flatMap(matchesOf);
    const hits = turns
      ? onPage(turns).flatMap((it, place) => hitOf(recordings, [it], it.score, place, quoting))
      : onPage(sessions).flatMap((it, place) => hitOf(recordings, matchesOf(it), it.score, place, quoting));
    return { hits, total: (turns ?? sessions).length, narrowedOut: leftOut.flatMap(matchesOf).length };
  });
}
