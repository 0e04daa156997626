// Applies the rules of derive/placement.ts to what still waits for its turn. Each returns the turns that changed.

import { turnOfEnding, turnOfRun } from "../derive/placement.js";
import type { Db } from "../store/db.js";
import { attachRun, knownSession, unlinkedRuns } from "../store/drafts.js";
import { attachEnding, unplacedEndings } from "../store/observations.js";

export function placeRuns(db: Db, session: number): string[] {
  const runs = unlinkedRuns(db, session);
  if (runs.length === 0) return [];
  const known = knownSession(db, session);
  return runs.flatMap((run) => {
    const { turn, isLinked } = turnOfRun(known, run);
    if (isLinked || turn !== run.turn) attachRun(db, run.id, turn, isLinked);
    return turn === run.turn ? [] : [run.turn, turn].flatMap((it) => it ?? []);
  });
}

export function placeEndings(db: Db, session: number): string[] {
  return unplacedEndings(db, session).flatMap(({ key, at, data }) => {
    const turn = turnOfEnding(knownSession(db, session), data, at);
    if (turn) attachEnding(db, session, key, turn);
    return turn ?? [];
  });
}
