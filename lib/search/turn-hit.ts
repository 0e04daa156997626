// What is shown of a session that matches: its turn, the words that match, and for an error what mended it.
import { searchableTexts } from "../derive/searchable.js";
import { outcomeOf } from "../model/summary.js";
import type { RawTurn, Turn } from "../model/turn.js";
import type { Recordings } from "../read/recordings.js";
import { describeSession } from "../read/sessions.js";
import { sourcesOf } from "../store/drafts.js";
import { turnByDoc } from "../store/queries.js";
import { type Failure, failureIn } from "./failure.js";
import type { Match } from "./ranked/rank.js";
import { type Snippet, snippetOf, termsIn, withoutBold } from "./snippet.js";

/** The first few hits of a page are looked into further: for a second turn, and for a failed command. */
const CLOSELY_READ_HITS = 3;
/** A session's next best turn is shown too if it scores this share of the best one. */
const SECOND_TURN_SHARE = 0.7;
/** A failed command's output that holds this share of a query's terms is the error that was asked about. */
const ERROR_SHARE = 0.7;

const OUTCOME_CHARACTERS = 200;

export interface Quote extends Snippet {
  /** How the reply begins, where the snippet is only what the person typed. */
  outcome?: string;
}

export interface TurnHit extends Turn, Quote {
  source: "transcripts";
  score: number;
  /** Its session's. */
  title: string;
  /** Another turn of the session that matches nearly as well. */
  also?: Pick<Turn, "fingerprint" | "started_at"> & Quote;
  /** The command that failed with the error which the query quotes. */
  failure?: Failure;
}

export interface Quoting {
  /** It has a group for each of the query's terms. */
  pattern: RegExp;
  /** How many those are. */
  count: number;
  /** The fields of a turn that the caller does not show. */
  unshown: Partial<RawTurn>;
}

/** `matches` are a session's turns, best first. `place` is the hit's on its page, from 0. */
export function hitOf(
  recordings: Recordings,
  matches: Match[],
  score: number,
  place: number,
  quoting: Quoting,
): TurnHit[] {
  const { db } = recordings;
  const [best, second] = matches;
  const turn = best && turnByDoc(db, best.doc.id);
  if (!best || !turn) return [];
  const isClosely = place < CLOSELY_READ_HITS;
  // Work that is listed by its date has no score, and no match to show.
  const { failure, ...snippet } =
    best.score > 0
      ? matchIn(recordings, turn, quoting, isClosely)
      : { failure: undefined, ...snippetOf([turn.response || turn.request], quoting.pattern, withoutBold) };
  const { title } = describeSession(db, recordings.rowOf(turn), "unknown");
  const rounded = Number(score.toFixed(3));
  const hit: TurnHit = {
    ...recordings.present({ ...turn, ...quoting.unshown }),
    source: "transcripts",
    score: rounded,
    title,
    ...snippet,
    failure,
  };
  const other = isClosely && second && second.score > best.score * SECOND_TURN_SHARE && turnByDoc(db, second.doc.id);
  if (!other) return [hit];
  const { failure: otherFailure, ...otherSnippet } = matchIn(recordings, other, quoting, true);
  const also = { fingerprint: other.fingerprint, started_at: other.started_at, ...otherSnippet };
  return [{ ...hit, also, failure: failure ?? otherFailure }];
}

/** The request and the reply are at hand and read best, so the rest of a turn is quoted only if they hold too little. */
function matchIn(
  recordings: Recordings,
  turn: RawTurn,
  { pattern, count }: Quoting,
  looksForFailure: boolean,
): Quote & { failure?: Failure } {
  const [typed, inReply] = [[turn.request, ...turn.followups], termsIn(turn.response, pattern)];
  const inTyped = Math.max(...typed.map((text) => termsIn(text, pattern)));
  const isEnough = Math.max(inReply, inTyped) > count / 2;
  // A word or two that the person also typed is a topic, and no error message.
  const mayBeError = turn.commands.length > 0 && (count > 2 || inTyped < count);
  const sources = (!isEnough || (looksForFailure && mayBeError)) && sourcesOf(recordings.db, turn.fingerprint);
  const isTyped = isEnough && inTyped > inReply;
  const texts = sources && !isEnough ? searchableTexts(sources, turn) : isTyped ? typed : [turn.response];
  const outcome = isTyped && outcomeOf(recordings.hide(turn.response), OUTCOME_CHARACTERS, turn.status === "complete");
  const failure =
    sources && mayBeError && failureIn(recordings, turn, sources, pattern, Math.ceil(count * ERROR_SHARE));
  return { ...snippetOf(texts, pattern, withoutBold), outcome: outcome || undefined, failure: failure || undefined };
}
