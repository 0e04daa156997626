// What Stop, PreCompact and SessionEnd do: record their own session's new bytes, and what only they can tell.
import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import { captureFiles } from "../capture/capture.js";
import { ifChanged } from "../capture/scan.js";
import { handOver } from "../capture/upkeep.js";
import { log } from "../home/health.js";
import type { Fact } from "../store/facts.js";
import { stampsOfSession } from "../store/files.js";
import { distinct } from "../system/text.js";
import type { Hook } from "./run.js";

/** A hook hands over what is left after this long. SessionEnd may be killed at 1.5 s. */
export const WORK_MS = 1000;

/** That the session's process `begins` a run, `goes-on` with it, or `ends` it. */
export function lifeFacts({ harness, call }: Hook, moment: "begins" | "goes-on" | "ends"): Fact[] {
  const host = harness.hostProcess() ?? null;
  const about = {
    harness: harness.name,
    session_id: call.sessionId,
    key: host ? `${host.pid} ${host.start}` : "",
    at: new Date().toISOString(),
  };
  // Only SessionStart reopens a session. A Stop that arrives late must not, but one may be the first that is heard.
  const run: Fact[] =
    host || moment === "begins" ? [{ ...about, kind: "run", data: host, onlyIfNew: moment !== "begins" }] : [];
  if (!call.sessionId) return [];
  return moment === "ends" ? [...run, { ...about, kind: "end", data: null }] : run;
}

export async function recordSession(hook: Hook, moment: "goes-on" | "ends"): Promise<void> {
  const { harness, call, policy, sink } = hook;
  if (!hook.isRecorded) return;
  const named = harness.sessionFiles(harness.root(), { ...call, transcriptPath: path.resolve(call.transcriptPath) });
  const [transcript] = named;
  // A session in which nothing was typed ends without a transcript.
  if (!transcript && moment !== "ends")
    log("note", `${harness.name}: there is no transcript at ${call.transcriptPath}`);
  const stamps = sink.consult((db) => stampsOfSession(db, harness.name, call.sessionId)) ?? new Map();
  const sideFiles = distinct([...named.slice(1), ...stamps.keys()]).flatMap(
    (file) => ifChanged(harness, file, stamps) ?? [],
  );
  const facts = lifeFacts(hook, moment);
  if (transcript && call.outcome && call.sessionId) {
    const { outcome } = call;
    const key = `${outcome.promptId} ${outcome.status} ${crc32(outcome.reply)}`;
    const data = { ...outcome, transcriptSize: fs.statSync(transcript).size };
    facts.push({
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
  const report = await captureFiles(sink, policy, files, { facts, deadline: Date.now() + WORK_MS });
  for (const problem of report.problems) hook.fail(problem);
  if (!report.finished) handOver(transcript);
}
