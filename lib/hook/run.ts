// The one wrapper around every hook. Whatever happens, the hook exits with 0 and prints no error.
import fs from "node:fs";
import { coverOwnRoot } from "../capture/coverage.js";
import { Policy } from "../capture/policy.js";
import { Sink } from "../capture/sink.js";
import type { Harness, HookCall, HookName } from "../harness/harness.js";
import { DEFAULT_HARNESS, HARNESSES } from "../harness/index.js";
import { log, mark } from "../home/health.js";
import { errorMessage } from "../system/errors.js";
import { isAdmitted, whyForeign } from "./admit.js";
import { readPayload } from "./payload.js";
import { readSwitch, switchOff } from "./switch-off.js";

/** SessionEnd has 1.5 s in all, and the fallback is quick. */
const LOCK_WAIT_MS = 200;

export interface Hook {
  harness: Harness;
  call: HookCall;
  policy: Policy;
  sink: Sink;
  /** False for a session that is excluded, forgotten or switched off. */
  isRecorded: boolean;
  /** What the person should know about SESSION_RECORDER_OFF. */
  warning?: string;
  /** Logs why something was not recorded, which marks this run as failed. */
  fail(message: string): void;
}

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
  const call = harness.hookCall(payload);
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
  const sink = new Sink({ waitMs: LOCK_WAIT_MS });
  let hasFailed = false;
  const fail = (message: string): void => {
    hasFailed = true;
    log("error", `${label}: ${message}`);
  };
  try {
    const isRecorded = await isAdmitted(harness, call, policy, sink);
    await work({ harness, call, policy, sink, isRecorded, warning, fail });
  } finally {
    sink.close();
  }
  const { trouble } = sink;
  if (trouble?.needsCure) fail(`used the JSON fallback. ${trouble.message}`);
  else if (trouble && trouble.trouble !== "forced") log("note", `${label}: used the JSON fallback. ${trouble.message}`);
  if (!hasFailed) mark("lastSuccess");
}

/** `doctor` runs a hook exactly as the harness would, and needs to hear that it got this far. */
function answerProbe(): void {
  const sink = new Sink({ waitMs: LOCK_WAIT_MS });
  sink.close();
  fs.writeSync(1, JSON.stringify({ trouble: sink.trouble?.trouble ?? null, message: sink.trouble?.message }));
}
