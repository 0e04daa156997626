// The one wrapper around every hook. Whatever happens, the hook exits with 0 and prints no error.

import fs from "node:fs";
import { isAdmitted, whyForeign } from "../../capture/admit.js";
import { coverOwnRoot } from "../../capture/coverage.js";
import type { Hook } from "../../capture/hook.js";
import { Policy } from "../../capture/policy.js";
import { readSwitch, switchOff } from "../../capture/switch-off.js";
import { Writer } from "../../capture/writer.js";
import type { Harness, HookName } from "../../harness/harness.js";
import { DEFAULT_HARNESS, HARNESSES } from "../../harness/index.js";
import { log, mark } from "../../home/health.js";
import { errorMessage } from "../../util/errors.js";
import { readPayload } from "./payload.js";

/** SessionEnd has 1.5 s in all, and the fallback is quick. */
const LOCK_WAIT_MS = 200;

/** How SessionStart, the only hook that may print, speaks to the person. */
export interface Voice {
  warn(warning: string): void;
  fail(problem: string): void;
}

export function runHook(name: HookName, work: (hook: Hook) => Promise<void>, voice?: Voice): void {
  const harness = HARNESSES.find((it) => process.argv.includes(it.name, 2)) ?? DEFAULT_HARNESS;
  const label = `${harness.name} ${name}`;
  run(harness, label, work, voice)
    .catch((error: unknown) => {
      log("error", `${label}: ${errorMessage(error)}`);
      voice?.fail(errorMessage(error));
    })
    .catch(() => {})
    .finally(() => process.exit(0));
}

async function run(harness: Harness, label: string, work: (hook: Hook) => Promise<void>, voice?: Voice): Promise<void> {
  const payload = await readPayload();
  if (typeof payload === "string") return log("note", `${label}: ${payload}`);
  if (payload.session_recorder_probe) return answerProbe();
  const call = harness.setup.hookCall(payload);
  if (!call.transcriptPath) return log("note", `${label}: the payload names no transcript`);
  const foreign = whyForeign(harness, call.transcriptPath);
  if (foreign) return log("note", `${label}: ${foreign}`);
  const { isOff, warning } = readSwitch(harness, call, voice !== undefined && !call.continuing);
  if (isOff) {
    switchOff(harness, call);
    if (warning) voice?.warn(warning);
    return;
  }

  coverOwnRoot(harness);
  const policy = new Policy();
  policy.requireSettings();
  const writer = new Writer({ waitMs: LOCK_WAIT_MS });
  let hasFailed = false;
  const fail = (message: string): void => {
    hasFailed = true;
    log("error", `${label}: ${message}`);
  };
  try {
    const isRecorded = await isAdmitted(harness, call, policy, writer);
    await work({ harness, call, policy, writer, isRecorded, warning, fail });
  } finally {
    writer.close();
  }
  const { storeError } = writer;
  if (storeError?.needsCure) fail(`used the JSON fallback. ${storeError.message}`);
  else if (storeError && storeError.kind !== "forced")
    log("note", `${label}: used the JSON fallback. ${storeError.message}`);
  if (!hasFailed) mark("lastSuccess");
}

/** `doctor` runs a hook exactly as the harness would, and needs to hear that it got this far. */
function answerProbe(): void {
  const writer = new Writer({ waitMs: LOCK_WAIT_MS });
  writer.close();
  fs.writeSync(1, JSON.stringify({ trouble: writer.storeError?.kind ?? null, message: writer.storeError?.message }));
}
