// The one wrapper around every hook. Whatever happens, the hook exits with 0 and prints no error.
import fs from "node:fs";
import { headerOf, openOnDisk } from "../capture/disk.js";
import { Policy } from "../capture/policy.js";
import { Sink } from "../capture/sink.js";
import { readBatches, START } from "../derive/batch.js";
import { isAgentKey } from "../harness/events.js";
import type { Harness, HookCall, HookName } from "../harness/harness.js";
import { DEFAULT_HARNESS, HARNESSES } from "../harness/index.js";
import { log, mark } from "../home/health.js";
import { addToNeverList, readNeverList } from "../home/never.js";
import { errorMessage } from "../system/errors.js";
import { placeOf } from "../system/project.js";
import { readPayload } from "./payload.js";

/** SessionEnd has 1.5 s in all, and the fallback is quick. */
const LOCK_WAIT_MS = 200;

export interface Hook {
  harness: Harness;
  call: HookCall;
  policy: Policy;
  sink: Sink;
  /** False for a session that is excluded, forgotten or switched off. */
  isRecorded: boolean;
  /** Logs why something was not recorded, which marks this run as failed. */
  fail(message: string): void;
}

export function runHook(
  name: HookName,
  work: (hook: Hook) => Promise<void>,
  onFailure?: (message: string) => void,
): void {
  const harness = HARNESSES.find((it) => process.argv.includes(it.name, 2)) ?? DEFAULT_HARNESS;
  const label = `${harness.name} ${name}`;
  run(harness, label, work)
    .catch((error: unknown) => {
      log("error", `${label}: ${errorMessage(error)}`);
      onFailure?.(errorMessage(error));
    })
    .catch(() => {})
    .finally(() => process.exit(0));
}

async function run(harness: Harness, label: string, work: (hook: Hook) => Promise<void>): Promise<void> {
  const payload = await readPayload();
  if (typeof payload === "string") return log("note", `${label}: ${payload}`);
  if (payload.session_recorder_probe) return answerProbe();
  const call = harness.hookCall(payload);
  if (!call.transcriptPath) return log("note", `${label}: the payload names no transcript`);
  if (!/^(?:|0|false|no)$/i.test(process.env.SESSION_RECORDER_OFF ?? "")) return switchOff(harness, call);

  const policy = new Policy();
  const project = call.cwd && policy.config.excludeProjects.length > 0 ? placeOf(call.cwd).project : null;
  const isRecorded = !policy.objection({ session_id: call.sessionId, cwd: call.cwd, project });
  const sink = new Sink({ waitMs: LOCK_WAIT_MS });
  let hasFailed = false;
  const fail = (message: string): void => {
    hasFailed = true;
    log("error", `${label}: ${message}`);
  };
  try {
    await work({ harness, call, policy, sink, isRecorded, fail });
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

/** Later runs lack the variable, so the session's id goes on the list, and its first turns' for a fork to be known by. */
function switchOff(harness: Harness, { sessionId, transcriptPath }: HookCall): void {
  const never = readNeverList();
  if (sessionId) addToNeverList(never, "off", [sessionId]);
  const disk = openOnDisk(transcriptPath);
  if (!disk) return;
  const header = headerOf(harness, transcriptPath, new Map());
  const [first] = readBatches(header, disk, START);
  const ownTurns =
    first?.entries.filter(({ key, event }) => event.kind === "request" && !event.copied && !isAgentKey(key)) ?? [];
  addToNeverList(never, "off", [header.session_id, ...ownTurns.map(({ key }) => key)]);
}
