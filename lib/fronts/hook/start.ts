// What SessionStart does: the catch-up, and the one line that the person may see.

import fs from "node:fs";
import { captureBacklog, findBacklog, markCaughtUp } from "../../capture/catch-up.js";
import { coverage } from "../../capture/coverage.js";
import type { Hook } from "../../capture/hook.js";
import { lifeObservations, recogniseOwnProject, WORK_MS } from "../../capture/hook.js";
import type { Changed } from "../../capture/scan.js";
import { handOver, needsUpkeep } from "../../capture/upkeep.js";
import { readHealth } from "../../home/health.js";
import { readInstalls } from "../../home/installs.js";
import { noticeFor } from "../../rescue/notice.js";
import { stripControls } from "../../util/controls.js";
import { oneLine } from "../../util/text.js";
import type { Voice } from "./run.js";

/** A backlog past either limit goes to a detached capture. The hook then takes only the newest files. */
const SHORT_BACKLOG = { bytes: 16 * 1024 * 1024, files: 100 };

export async function startSession(hook: Hook): Promise<void> {
  const { harness, call, policy, writer } = hook;
  const { failure } = readHealth();
  recogniseOwnProject(hook, { asksOnce: false });
  const backlog = findBacklog(writer, policy, coverage());
  const files = newestWithinLimits(backlog.files);
  const observations = hook.isRecorded ? lifeObservations(hook, call.continuing ? "goes-on" : "begins") : [];
  const report = await captureBacklog(
    writer,
    policy,
    { ...backlog, files },
    { observations, deadline: Date.now() + WORK_MS },
  );
  for (const problem of report.problems) hook.fail(problem);
  const isCaughtUp = report.finished && files.length === backlog.files.length;
  if (isCaughtUp) markCaughtUp(writer, backlog, report);

  const recall = readInstalls()?.some((install) => install.harness === harness.name && install.recall) ?? false;
  const notice = await noticeFor(hook, recall);
  const problem = writer.storeError?.needsCure ? writer.storeError.message : failure?.message;
  const warning = whyNotRecorded(hook) ?? hook.warning;
  tell(
    [problem && failureLine(problem), warning && signed(warning), notice?.line].filter(Boolean).join(" "),
    notice?.context,
  );
  if (!isCaughtUp || needsUpkeep(writer)) handOver();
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

/** In an excluded folder the person expects no recording. Anywhere else they do. */
function whyNotRecorded({ call, policy }: Hook): string | undefined {
  const refusal = policy.whyRefused({ session_id: call.sessionId, cwd: null, project: null });
  const oldFolder = policy.excludedBeforeMove(call.cwd);
  if (oldFolder) return `this session is not recorded, because its folder was excluded when it was ${oldFolder}.`;
  if (!refusal || policy.excludes(call.cwd)) return undefined;
  const cause = {
    forgotten: "it was forgotten",
    off: "it was started with SESSION_RECORDER_OFF",
    excluded: "it has been in an excluded folder",
    "unknown-folder": "its folder is unknown",
  }[refusal];
  return `this session is not recorded, because ${cause}. A new session will be.`;
}

const signed = (text: string): string => `Session Recorder: ${text}`;

function failureLine(problem: string): string {
  return signed(`recording has been failing. "session-recorder doctor" says more. ${problem}`);
}

export const voice: Voice = {
  warn: (warning) => tell(signed(warning)),
  fail: (problem) => tell(failureLine(problem)),
};

/** `systemMessage` is shown to the person only. `additionalContext` goes to the model. */
function tell(line: string, context?: string): void {
  if (!line && !context) return;
  const forModel = context ? { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } } : {};
  fs.writeSync(1, `${JSON.stringify({ systemMessage: oneLine(stripControls(line)) || undefined, ...forModel })}\n`);
}
