// Search over recorded turns: one hit for each session, with the turn that answers.

import { searchableTexts } from "../derive/searchable.js";
import type { Scope } from "../model/scope.js";
import type { RawTurn, Turn } from "../model/turn.js";
import type { Recordings } from "../read/recordings.js";
import { describeSession } from "../read/sessions.js";
import { sourcesOf, type TurnSources } from "../store/drafts.js";
import { turnByDoc } from "../store/queries.js";
import { prepareForSearch } from "../store/search-index.js";
import { type Failure, failureIn } from "./failure.js";
import { type Narrowing, narrowedDocs } from "./narrowing.js";
import type { Question } from "./ranked/question.js";
import { type Match, matchesOf } from "./ranked/rank.js";
import { rankTurns } from "./ranked/turns.js";
import { WEIGHTS, type Weights } from "./ranked/weights.js";
import { runningTurns } from "./running-turns.js";
import { type Snippet, snippetOf, termPattern, termsIn, withoutBold } from "./snippet.js";

/** A session's next best turn is shown too if it scores this share of the best one, in the first few hits of a page. */
const SECOND_TURN = { share: 0.7, hits: 3 };
/** A failed command's output that holds this share of a query's words is the error that was asked about. */
const ERROR_SHARE = 0.7;

export interface TurnHit extends Turn, Snippet {
  source: "transcripts";
  score: number;
  /** Its session's. */
  title: string;
  /** Another turn of the session that matches nearly as well. */
  also?: Pick<Turn, "fingerprint" | "started_at"> & Snippet;
  /** The command that failed with the error which the query quotes. */
  failure?: Failure;
}

export interface TurnSearch {
  scope: Scope;
  narrowing?: Narrowing;
  /** A model asks through a tool, in a turn that is still running. */
  isAgentAsking?: boolean;
  offset: number;
  limit: number;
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
    const words = { pattern: termPattern(terms), count: terms.length };
    const onPage = <Item>(items: Item[]): Item[] => items.slice(offset, offset + limit);
    const turns = narrowing.session && sessions.flatMap(matchesOf);
    const hits = turns
      ? onPage(turns).flatMap((match) => hitOf(recordings, [match], match.score, words))
      : onPage(sessions).flatMap((it, place) => hitOf(recordings, worthShowing(matchesOf(it), place), it.score, words));
    return { hits, total: (turns ?? sessions).length, narrowedOut: leftOut.flatMap(matchesOf).length };
  });
}

function worthShowing(matches: Match[], place: number): Match[] {
  const [best, second] = matches;
  const isClose = best && second && place < SECOND_TURN.hits && second.score > best.score * SECOND_TURN.share;
  return matches.slice(0, isClose ? 2 : 1);
}

function hitOf(
  recordings: Recordings,
  matches: Match[],
  score: number,
  { pattern, count }: { pattern: RegExp; count: number },
): TurnHit | [] {
  const { db } = recordings;
  const turns = matches.flatMap(({ doc }): [RawTurn, TurnSources][] => {
    const turn = turnByDoc(db, doc.id);
    const sources = turn && sourcesOf(db, turn.fingerprint);
    return turn && sources ? [[turn, sources]] : [];
  });
  // Work that is listed by its date has no score, and no match to show.
  const [best, second] = turns.map(([turn, sources]) => ({
    turn,
    snippet: snippetOf(
      score > 0 ? searchableTexts(sources, turn) : [turn.response || turn.request],
      pattern,
      withoutBold,
    ),
  }));
  if (!best) return [];
  const { title } = describeSession(db, recordings.rowOf(best.turn), "unknown");
  const hit: TurnHit = {
    ...recordings.present(best.turn),
    source: "transcripts",
    score: Number(score.toFixed(3)),
    title,
    ...best.snippet,
  };
  if (second)
    hit.also = { fingerprint: second.turn.fingerprint, started_at: second.turn.started_at, ...second.snippet };
  for (const [turn, sources] of score > 0 ? turns : []) {
    // A word or two that the person also typed is a topic, and no error message.
    if (count <= 2 && termsIn(turn.request, pattern) === count) continue;
    hit.failure ??= failureIn(recordings, turn, sources, pattern, Math.ceil(count * ERROR_SHARE));
  }
  return hit;
}
