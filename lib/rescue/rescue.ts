// A rescue from start to end: it chooses the session, writes its brief, and notes that it was given.

import fs from "node:fs";
import { readConfig } from "../home/config.js";
import type { Scope } from "../model/scope.js";
import type { SessionName } from "../model/turn.js";
import { isWithin } from "../platform/files.js";
import type { Recordings } from "../read/recordings.js";
import { callingSessions, standingOf } from "../read/sessions.js";
import type { Db } from "../store/db.js";
import { observationsOf } from "../store/observations.js";
import type { SessionRow } from "../store/queries.js";
import { detailsOfSession, sessionsIn, sessionsStartingWith } from "../store/queries.js";
import { rescueRequests } from "../store/rescues.js";
import { paragraphs } from "../util/markdown.js";
import { shiftedTime } from "../util/time.js";
import { briefOf } from "./brief.js";
import { asRecord } from "./for-model.js";
import { handoffOf } from "./gather.js";
import type { Handoff, OtherSession } from "./handoff.js";
import { recollectionOf } from "./recollection.js";
import { lastCompactionOf } from "./thread.js";
import type { Waiting } from "./waiting.js";
import { noteRescue, Rescues } from "./waiting.js";
import { waitingList } from "./wording.js";

export interface RescueQuestion {
  /** The session that was named, if one was. */
  session?: SessionName;
  scope: Scope;
  checkout?: string;
  /** The brief goes into a model's context. */
  isForModel: boolean;
  /** It is given even if that context has it already, because the model itself asks. */
  mayRepeat?: boolean;
}

export interface Rescued {
  /** Undefined where the text is no hand-off. */
  handoff?: Handoff;
  text: string;
}

/** Stands for a model's session that did not say which it is. */
const SOME_AGENT = "an agent";

/** Undefined where the scope has no session to take. */
export async function rescue(
  recordings: Recordings,
  { session, scope, checkout, isForModel, mayRepeat }: RescueQuestion,
): Promise<Rescued | undefined> {
  const [{ db }, { endCommand }, sessionIds] = [recordings, readConfig(), callingSessions()];
  const named = session && recordings.rowOf(session);
  const rescues = new Rescues(db, {
    scope: named?.project ? { project: named.project } : withSessions(db, scope),
    checkout,
    sessionIds,
    endCommand,
  });
  const isOnce = isForModel && !mayRepeat;
  const caller = isOnce ? sessionIds.flatMap((id) => sessionsStartingWith(db, id))[0] : undefined;
  const others = (row: SessionRow): OtherSession[] =>
    describeWaiting(
      recordings,
      rescues.waiting().filter((it) => it.row.id !== row.id),
    );
  const compactedAt = (caller && lastCompactionOf(db, caller)) ?? "";

  if (caller && compactedAt && !named && !hasRecollected(db, caller, compactedAt)) {
    noteRescue(db, caller, caller.session_id);
    return { text: asRecord(recollectionOf(recordings, caller, others(caller))) };
  }
  const given = isOnce ? rescues.givenToAsker(compactedAt, named && [named]) : undefined;
  const repeated = named ? given?.id === named.id && named : (given ?? (compactedAt && caller));
  if (repeated && repeated.id !== (named && caller?.id)) {
    const text = `The record of session ${recordings.shortId(repeated.session_id)} is already in this conversation, above.`;
    return { text: paragraphs(text, waitingList(others(repeated), "/rescue")) };
  }
  const row = named ?? rescues.choose({ prefersOver: isForModel });
  if (!row) return undefined;
  const handoff = await handoffOf(recordings, row, { endCommand, others: others(row) });
  if (!standingOf(db, row.session_id, row).mayBeRunning)
    noteRescue(db, row, isForModel ? (sessionIds[0] ?? SOME_AGENT) : "");
  return { handoff, text: isForModel ? asRecord(briefOf(handoff)) : briefOf(handoff) };
}

/** With no repository on disk, a session counts as a project of the folder that it ran in, which may lie below. */
function withSessions(db: Db, scope: Scope): Scope {
  const { project: asked } = scope;
  if (!asked || fs.existsSync(asked) || sessionsIn(db, scope).length > 0) return scope;
  const below = sessionsIn(db, { ...scope, project: undefined }).find(
    (it) => it.project && isWithin(asked, it.project),
  );
  return { ...scope, project: below?.project ?? asked };
}

function hasRecollected(db: Db, { id, session_id }: SessionRow, since: string): boolean {
  // A hook hears of a compaction a moment before or after the transcript does.
  const isObserved = observationsOf(db, id, "rescued").some(
    ({ key, at }) => key === session_id && at >= shiftedTime(since, -5000),
  );
  return (
    isObserved ||
    rescueRequests(db).some((it) => it.session === id && it.request === "/rescue" && it.started_at >= since)
  );
}

export function describeWaiting(recordings: Recordings, waiting: Waiting[]): OtherSession[] {
  return waiting.map(({ row, reason }) => ({
    session_id: row.session_id,
    short_id: recordings.shortId(row.session_id),
    reason,
    branch: detailsOfSession(recordings.db, row.id).branch,
    ended_at: row.ended_at,
  }));
}
