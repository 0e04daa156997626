// A session's turns as a conversation: without those that were rewound, and those that only asked for a rescue.

import { isRescueRequest } from "../model/requests.js";
import type { Db } from "../store/db.js";
import { fingerprintsWithIntent, sourcesOf, turnsInSession } from "../store/drafts.js";
import type { SessionRow } from "../store/queries.js";
import type { TurnOutline } from "../store/rescues.js";
import { outlinesOf } from "../store/rescues.js";

/** A longer request is mostly pasted text, in which no instruction of the person's can be told apart. */
const TYPED_CHARACTERS = 600;

export interface Thread {
  /** Every turn, oldest first. A rewind does not undo a commit or an edit. */
  all: TurnOutline[];
  standing: TurnOutline[];
}

export function threadOf(db: Db, session: number): Thread {
  const all = outlinesOf(db, turnsInSession(db, session), TYPED_CHARACTERS);
  const standing: TurnOutline[] = [];
  const places = new Map<string | null, number>();
  for (const turn of all) {
    const place = turn.follows === null ? undefined : places.get(turn.follows);
    if (place !== undefined && standing[place]?.follows === turn.follows) standing.length = place;
    places.set(turn.follows, standing.push(turn) - 1);
  }
  // The model can go on working in the turn of a rescue, so a last one stays.
  const isKept = (turn: TurnOutline): boolean => turn === standing.at(-1) || !isRescueRequest(turn.short_request);
  return { all, standing: standing.filter(isKept) };
}

/** When the session's context was last replaced by a summary. */
export function lastCompactionOf(db: Db, { id }: SessionRow): string | undefined {
  for (const fingerprint of fingerprintsWithIntent(db, id).reverse()) {
    const at = sourcesOf(db, fingerprint)?.own.recaps?.findLast((recap) => recap.isCompaction)?.at;
    if (at) return at;
  }
  return undefined;
}
