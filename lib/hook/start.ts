// What SessionStart does: the catch-up, and the one line that the person may see.
import fs from "node:fs";
import { captureBacklog, findBacklog, markCaughtUp } from "../capture/catch-up.js";
import type { Changed } from "../capture/scan.js";
import { readHealth } from "../home/health.js";
import { readInstalls } from "../home/installs.js";
import { inHome } from "../home/places.js";
import { inert } from "../recall/safe.js";
import { fragmentedFiles } from "../store/archive.js";
import { hasFallback } from "../store/fallback.js";
import { oneLine } from "../system/text.js";
import { noticeFor } from "./notice.js";
import { handOver, lifeFacts, WORK_MS } from "./record.js";
import type { Hook } from "./run.js";

/** A backlog past either limit goes to a detached capture. The hook then takes only the newest files. */
const SHORT_BACKLOG = { bytes: 16 * 1024 * 1024, files: 100 };
/** Merging small chunks is worth a process once there are this many. */
const CHUNKS_WORTH_MERGING = 100;

export async function startSession(hook: Hook): Promise<void> {
  const { harness, call, policy, sink } = hook;
  const { failure } = readHealth();
  const installs = readInstalls();
  // A hook that was registered by hand covers its own harness.
  const backlog = findBacklog(
    sink,
    policy,
    installs ?? [{ harness: harness.name, root: harness.root(), project: null, since: 0 }],
  );
  const files = newestWithinLimits(backlog.files);
  const facts = hook.isRecorded ? lifeFacts(hook, call.continuing ? "goes-on" : "begins") : [];
  const report = await captureBacklog(sink, policy, { ...backlog, files }, { facts, deadline: Date.now() + WORK_MS });
  for (const problem of report.problems) hook.fail(problem);
  const isCaughtUp = report.finished && files.length === backlog.files.length;
  if (isCaughtUp) markCaughtUp(sink, backlog, report);

  const recall = installs?.some((install) => install.harness === harness.name && install.recall) ?? false;
  const notice = call.continuing || (call.unattended && !recall) ? undefined : await noticeFor(hook, recall);
  const problem = sink.trouble?.needsCure ? sink.trouble.message : failure?.message;
  tell([problem && failureLine(problem), notice?.line].filter(Boolean).join(" "), notice?.context);
  if (!isCaughtUp || needsUpkeep(hook)) handOver(["--catch-up"]);
}

/** The session that has just died is among the newest, and the notice needs it. */
function newestWithinLimits(oldestFirst: Changed[]): Changed[] {
  let bytes = 0;
  const newestFirst = oldestFirst.slice(-SHORT_BACKLOG.files).reverse();
  return newestFirst
    .filter((file, index) => {
      bytes += file.bytes;
      return index === 0 || bytes <= SHORT_BACKLOG.bytes;
    })
    .reverse();
}

function needsUpkeep({ sink }: Hook): boolean {
  if (sink.trouble) return sink.trouble.trouble === "outdated";
  const smallChunks = sink.consult(fragmentedFiles)?.reduce((sum, file) => sum + file.chunks, 0) ?? 0;
  return (
    hasFallback() ||
    smallChunks >= CHUNKS_WORTH_MERGING ||
    fs.existsSync(inHome("cleaning")) ||
    fs.existsSync(inHome("forgetting"))
  );
}

function failureLine(problem: string): string {
  return `Session Recorder: recording has been failing. "session-recorder doctor" says more. ${problem}`;
}

export function tellFailure(problem: string): void {
  tell(failureLine(problem));
}

/** `systemMessage` is shown to the person only. `additionalContext` goes to the model. */
function tell(line: string, context?: string): void {
  if (!line) return;
  const forModel = context ? { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } } : {};
  fs.writeSync(1, `${JSON.stringify({ systemMessage: oneLine(inert(line)), ...forModel })}\n`);
}
