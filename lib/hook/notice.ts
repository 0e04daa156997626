// Whether the project's previous session needs rescuing.
import { shortSessionId } from "../recall/ids.js";
import { listSessions, mishapOf } from "../recall/sessions.js";
import { factsOf, saveFact } from "../store/facts.js";
import { placeOf } from "../system/project.js";
import { counted } from "../system/text.js";
import type { Hook } from "./run.js";

export interface Notice {
  /** For the person. It holds no recorded text. */
  line: string;
  /** For the model, after `install --recall`. */
  context?: string;
}

/** Each session is mentioned once, and again only if it has gone on since. */
export async function noticeFor({ harness, call, policy, sink }: Hook, recall: boolean): Promise<Notice | undefined> {
  const { db } = sink;
  if (!db || sink.trouble || !call.cwd) return undefined;
  const { endCommand } = policy.config;
  for (const listed of listSessions(db, { project: placeOf(call.cwd).project })) {
    const { row } = listed;
    // Resuming the previous session is the best rescue there is.
    if (row.session_id === call.sessionId) return undefined;
    if (listed.mayBeRunning) continue;
    const mishap = mishapOf(db, listed, endCommand);
    const key = String(row.turns);
    if (!mishap || factsOf(db, row.id, "noticed").some((fact) => fact.key === key)) {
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
    if (!sink.consult(() => saveFact(db, row.id, noticed))) return undefined;

    const what = mishap === "died" ? "died" : `never ran ${endCommand}`;
    const command = `session-recorder rescue ${shortSessionId(db, row.session_id)}`;
    const line = `Session Recorder: the previous session here (${counted(row.turns, "turn")}) ${what}. To pick it up: ${harness.skillFile ? "/rescue, or " : ""}${command}`;
    if (!recall) return { line };
    const [{ handoffOf }, { asRecord, briefOf }] = await Promise.all([
      import("../recall/handoff.js"),
      import("../recall/brief.js"),
    ]);
    return { line, context: asRecord(briefOf(await handoffOf(db, row, endCommand))) };
  }
  return undefined;
}
