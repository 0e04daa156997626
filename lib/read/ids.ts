// An ID is a session id, a fingerprint, or a unique prefix of either.

import type { RawTurn } from "../model/turn.js";
import type { Db } from "../store/db.js";
import {
  countTurns,
  fingerprintsStartingWith,
  neighbouringSessionIds,
  type SessionRow,
  sessionNamed,
  sessionsStartingWith,
  turnByFingerprint,
  whereTurnRan,
} from "../store/queries.js";
import { UsageError } from "../util/errors.js";
import { whyNoTurns } from "./why-empty.js";

const SHORT_ID_CHARACTERS = 8;
const CANDIDATES_SHOWN = 5;

export class NotFoundError extends Error {}

export interface Target {
  session: SessionRow;
  /** Set where the ID named one turn of the session. */
  turn?: RawTurn;
}

export function resolveId(db: Db, written: string): Target {
  const id = written.trim();
  if (!id) throw new UsageError("The ID is empty.");
  const asWritten = sessionsStartingWith(db, id);
  const sessions = asWritten.length > 0 ? asWritten : sessionsStartingWith(db, id.toLowerCase());
  const exact = sessions.find((session) => session.session_id === id);
  if (exact) return { session: exact };
  const fingerprints = fingerprintsStartingWith(db, id.toLowerCase());
  const candidates = [...sessions.map((it) => `session ${it.session_id}`), ...fingerprints.map((it) => `turn ${it}`)];
  if (candidates.length > 1) {
    const more = candidates.length > CANDIDATES_SHOWN ? ", …" : "";
    throw new UsageError(
      `"${id}" is ambiguous: ${candidates.slice(0, CANDIDATES_SHOWN).join(", ")}${more}. Give more of it.`,
    );
  }
  const turn = fingerprints[0] ? turnByFingerprint(db, fingerprints[0]) : undefined;
  const session = turn ? sessionNamed(db, turn.harness, turn.session_id) : sessions[0];
  if (!session)
    throw new NotFoundError(
      `No session or turn has the id "${id}". ${countTurns(db, {}).turns > 0 ? '"session-recorder sessions --all-projects" lists them.' : whyNoTurns(db, {})}`,
    );
  return { session, turn };
}

/** The project of what an ID names, if it names something already. */
export function projectOfId(db: Db, id: string): string | undefined {
  const known = sessionsStartingWith(db, id)[0] ?? whereTurnRan(db, fingerprintsStartingWith(db, id)[0] ?? "");
  return known.project ?? undefined;
}

export function shortTurnId(fingerprint: string): string {
  return fingerprint.slice(0, SHORT_ID_CHARACTERS);
}

/** Codex's ids begin with the time, so those of one minute share their first eight characters. */
export function shortSessionId(db: Db, sessionId: string): string {
  const neighbours = neighbouringSessionIds(db, sessionId);
  let length = SHORT_ID_CHARACTERS;
  while (length < sessionId.length && neighbours.some((other) => other.startsWith(sessionId.slice(0, length))))
    length += 5;
  return sessionId.slice(0, length);
}
