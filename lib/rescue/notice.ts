// What a session is told when it starts: which others need rescuing.

import type { Hook } from "../capture/hook.js";
import { placeOf } from "../platform/checkouts.js";
import { livenessOf } from "../platform/process.js";
import { Recordings } from "../read/recordings.js";
import type { Db } from "../store/db.js";
import { hasRuns, observationsOf, saveObservation } from "../store/observations.js";
import type { SessionRow } from "../store/queries.js";
import { sessionNamed, sessionsIn } from "../store/queries.js";
import { counted } from "../util/text.js";
import { briefOf } from "./brief.js";
import { asRecord } from "./for-model.js";
import { handoffOf } from "./gather.js";
import { recollectionOf } from "./recollection.js";
import { describeWaiting } from "./rescue.js";
import type { Waiting } from "./waiting.js";
import { noteRescue, Rescues } from "./waiting.js";
import { whatHappened } from "./wording.js";

const NAMED_SESSIONS = 3;

export interface Notice {
  /** For the person. It holds no recorded text. */
  line?: string;
  /** For the model, after `install --recall`. */
  context?: string;
}

/** Each session is mentioned once, and again only if it has gone on since. */
export async function noticeFor({ harness, call, policy, writer }: Hook, recall: boolean): Promise<Notice | undefined> {
  const { db } = writer;
  if (!db || writer.storeError || !call.cwd) return undefined;
  const [recordings, { endCommand }, { project, checkout }] = [new Recordings(db), policy.config, placeOf(call.cwd)];
  if (call.continuing) return recall ? afterCompaction(recordings, harness.name, call.sessionId) : undefined;
  const rescues = new Rescues(db, { scope: { project }, checkout, sessionIds: [call.sessionId], endCommand });
  writer.ifReadable(() => noteGoneProcesses(db, rescues.cutShort));
  if (call.unattended && !recall) return undefined;

  const [previous] = sessionsIn(db, { project, until: new Date().toISOString() }).filter((row) => row.turns > 0);
  // Sessions that no hook saw, and those that only owe an end command, are no news unless they are the previous one.
  const isNews = ({ row, reason }: Waiting): boolean =>
    row.id === previous?.id || (reason !== "no-end-command" && hasRuns(db, row.id));
  const news = rescues.waiting().filter((it) => isNews(it) && writer.ifReadable(() => markNoticed(db, it.row)));
  if (news.length === 0 || writer.storeError) return undefined;

  const chosen = rescues.choose({ prefersOver: true });
  const own = news.find(({ row }) => row.id === chosen?.id);
  const what = ({ reason }: Waiting): string => whatHappened(reason, endCommand);
  const [command, id] = ["session-recorder rescue", ({ row }: Waiting): string => recordings.shortId(row.session_id)];
  const skill = harness.setup.skillFile ? "/rescue" : undefined;
  const rest = news.filter((it) => it !== own);
  const listed = rest.slice(0, NAMED_SESSIONS).map((it) => `${id(it)} (${counted(it.row.turns, "turn")}) ${what(it)}`);
  const more = rest.length > listed.length ? `, and ${rest.length - listed.length} more` : "";
  const line = [
    "Session Recorder:",
    own &&
      `${own.row.id === previous?.id ? "the previous" : "an earlier"} session here (${counted(own.row.turns, "turn")}) ${what(own)}.`,
    own && `To pick it up: ${skill ? `${skill}, or ` : ""}${command} ${id(own)}${rest.length > 0 ? "." : ""}`,
    rest.length > 0 &&
      `${own ? "Also in" : "in"} this project, ${listed.join(", ")}${more}. To pick one up: ${skill ?? command} ID`,
  ]
    .filter(Boolean)
    .join(" ");
  // A session that was resumed has its own work in hand.
  if (!recall || !own || sessionNamed(db, harness.name, call.sessionId)?.turns) return { line };
  const others = describeWaiting(
    recordings,
    rescues.waiting().filter(({ row }) => row.id !== own.row.id),
  );
  const context = asRecord(briefOf(await handoffOf(recordings, own.row, { endCommand, others })));
  noteRescue(db, own.row, call.sessionId);
  return { line, context };
}

function afterCompaction(recordings: Recordings, harness: string, sessionId: string): Notice | undefined {
  const row = sessionNamed(recordings.db, harness, sessionId);
  if (!row?.turns) return undefined;
  noteRescue(recordings.db, row, sessionId);
  return { context: asRecord(recollectionOf(recordings, row, [])) };
}

/** Returns whether this is the first time. */
function markNoticed(db: Db, { id, harness, session_id, turns }: SessionRow): boolean {
  const key = String(turns);
  if (observationsOf(db, id, "noticed").some((it) => it.key === key)) return false;
  return saveObservation(db, id, {
    harness,
    session_id,
    kind: "noticed",
    key,
    at: new Date().toISOString(),
    data: null,
    onlyIfNew: true,
  });
}

/** A hook runs outside the sandbox, and so can see what a command of this session may not. */
function noteGoneProcesses(db: Db, over: Waiting[]): void {
  for (const {
    row: { id, harness, session_id },
  } of over) {
    const known = new Set(observationsOf(db, id, "gone").map(({ key }) => key));
    for (const { key, data } of observationsOf(db, id, "run")) {
      if (!data || known.has(key) || livenessOf(data) !== "gone") continue;
      saveObservation(db, id, { harness, session_id, kind: "gone", key, at: new Date().toISOString(), data: null });
    }
  }
}
