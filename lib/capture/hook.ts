// What Stop, PreCompact and SessionEnd do: record their own session's new bytes, and what only they can tell.

import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import type { Harness, HookCall } from "../harness/harness.js";
import { log } from "../home/health.js";
import { placeOf } from "../platform/checkouts.js";
import { HOOK_GIT_MS } from "../platform/git.js";
import { stampsOfSession } from "../store/files.js";
import type { Observation } from "../store/observations.js";
import { distinct } from "../util/lists.js";
import { captureFiles } from "./capture.js";
import { recogniseProject } from "./moves.js";
import type { Policy } from "./policy.js";
import { ifChanged } from "./scan.js";
import { handOver } from "./upkeep.js";
import type { Writer } from "./writer.js";

/** A hook hands over what is left after this long. SessionEnd may be killed at 1.5 s. */
export const WORK_MS = 1000;

export interface Hook {
  harness: Harness;
  call: HookCall;
  policy: Policy;
  writer: Writer;
  /** False for a session that is excluded, forgotten or switched off. */
  isRecorded: boolean;
  /** What the person should know about SESSION_RECORDER_OFF. */
  warning?: string;
  /** Logs why something was not recorded, which marks this run as failed. */
  fail(message: string): void;
}

/** That the session's process `begins` a run, `goes-on` with it, or `ends` it. */
export function lifeObservations({ harness, call }: Hook, moment: "begins" | "goes-on" | "ends"): Observation[] {
  const host = harness.setup.hostProcess() ?? null;
  const about = {
    harness: harness.name,
    session_id: call.sessionId,
    key: host ? `${host.pid} ${host.start}` : "",
    at: new Date().toISOString(),
  };
  // Only SessionStart reopens a session. A Stop that arrives late must not, but one may be the first that is heard.
  const run: Observation[] =
    host || moment === "begins" ? [{ ...about, kind: "run", data: host, onlyIfNew: moment !== "begins" }] : [];
  if (!call.sessionId) return [];
  return moment === "ends" ? [...run, { ...about, kind: "end", data: null }] : run;
}

export async function recordSession(hook: Hook, moment: "goes-on" | "ends"): Promise<void> {
  const { harness, call, policy, writer } = hook;
  if (!hook.isRecorded) return;
  const named = harness.source.sessionFiles(harness.root(), {
    ...call,
    transcriptPath: path.resolve(call.transcriptPath),
  });
  const [transcript] = named;
  // A session in which nothing was typed ends without a transcript.
  if (!transcript && moment !== "ends")
    log("note", `${harness.name}: there is no transcript at ${call.transcriptPath}`);
  const stamps = writer.ifReadable((db) => stampsOfSession(db, harness.name, call.sessionId)) ?? new Map();
  const sideFiles = distinct([...named.slice(1), ...stamps.keys()]).flatMap(
    (file) => ifChanged(harness, file, stamps) ?? [],
  );
  const observations = lifeObservations(hook, moment);
  if (transcript && call.outcome && call.sessionId) {
    const { outcome } = call;
    const key = `${outcome.promptId} ${outcome.status} ${crc32(outcome.reply)}`;
    const data = { ...outcome, transcriptSize: fs.statSync(transcript).size };
    observations.push({
      harness: harness.name,
      session_id: call.sessionId,
      kind: "outcome",
      key,
      at: new Date().toISOString(),
      data,
      onlyIfNew: true,
    });
  }
  const files = transcript ? [{ harness, path: transcript }, ...sideFiles] : sideFiles;
  const report = await captureFiles(writer, policy, files, { observations, deadline: Date.now() + WORK_MS });
  for (const problem of report.problems) hook.fail(problem);
  if (!report.finished) handOver(transcript);
  recogniseOwnProject(hook, { asksOnce: true });
}

export function recogniseOwnProject({ call, writer, isRecorded }: Hook, { asksOnce }: { asksOnce: boolean }): void {
  if (!isRecorded || !call.cwd || writer.storeError) return;
  writer.ifReadable((db) => recogniseProject(db, placeOf(call.cwd).project, { gitMs: HOOK_GIT_MS, asksOnce }));
}
