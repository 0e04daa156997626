// Whether the project's previous session needs rescuing.

import type { Hook } from "../capture/hook.js";
import { placeOf } from "../platform/checkouts.js";
import { shortSessionId } from "../read/ids.js";
import { Recordings } from "../read/recordings.js";
import { listSessions, rescueReasonOf } from "../read/sessions.js";
import { observationsOf, saveObservation } from "../store/observations.js";
import { counted } from "../util/text.js";
import { asRecord, briefOf } from "./brief.js";
import { handoffOf } from "./gather.js";

export interface Notice {
  /** For the person. It holds no recorded text. */
  line: string;
  /** For the model, after `install --recall`. */
  context?: string;
}

/** Each session is mentioned once, and again only if it has gone on since. */
export async function noticeFor({ harness, call, policy, writer }: Hook, recall: boolean): Promise<Notice | undefined> {
  const { db } = writer;
  if (!db || writer.storeError || !call.cwd) return undefined;
  const { endCommand } = policy.config;
  for (const listed of listSessions(db, { project: placeOf(call.cwd).project })) {
    const { row } = listed;
    // Resuming the previous session is the best rescue there is.
    if (row.session_id === call.sessionId) return undefined;
    if (listed.mayBeRunning) continue;
    const reason = rescueReasonOf(db, listed, endCommand);
    const key = String(row.turns);
    if (!reason || observationsOf(db, row.id, "noticed").some((observation) => observation.key === key)) {
      // A session that a wrong clock dated in the future need not be the previous one.
      if ((row.ended_at ?? "") > new Date().toISOString()) continue;
      return undefined;
    }
    const noticed = {
      harness: row.harness,
      session_id: row.session_id,
      kind: "noticed",
      key,
      at: new Date().toISOString(),
      data: null,
      onlyIfNew: true,
    } as const;
    if (!writer.ifReadable(() => saveObservation(db, row.id, noticed))) return undefined;

    const what = reason === "died" ? "died" : `never ran ${endCommand}`;
    const command = `session-recorder rescue ${shortSessionId(db, row.session_id)}`;
    const line = `Session Recorder: the previous session here (${counted(row.turns, "turn")}) ${what}. To pick it up: ${harness.setup.skillFile ? "/rescue, or " : ""}${command}`;
    if (!recall) return { line };
    return { line, context: asRecord(briefOf(await handoffOf(new Recordings(db), row, endCommand))) };
  }
  return undefined;
}
