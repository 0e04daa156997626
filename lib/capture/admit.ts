// Whether a hook's session is one to record.
import fs from "node:fs";
import path from "node:path";
import type { Harness, HookCall } from "../harness/harness.js";
import { isWithin } from "../platform/files.js";
import { captureFiles } from "./capture.js";
import { headReader, openOnDisk } from "./disk.js";
import { findEntering } from "./entering.js";
import { WORK_MS } from "./hook.js";
import type { Policy } from "./policy.js";
import type { Writer } from "./writer.js";

/** Why a transcript is not this harness's, if it is not. Cursor and Copilot CLI run Claude Code's hooks too. */
export function whyForeign(harness: Harness, transcriptPath: string): string | undefined {
  const file = path.resolve(transcriptPath);
  if (isWithin(harness.root(), file)) return undefined;
  const head = headReader(harness);
  const foreign = `${file} is not from ${harness.label}`;
  if (!harness.source.owns(file, head)) return fs.existsSync(file) ? foreign : `there is no transcript at ${file}`;
  // Another program can lay out its folders in the same way.
  let hasRecords = false;
  for (const record of file.endsWith(".jsonl") ? head(file) : []) {
    if (harness.parser.isRecord(record)) return undefined;
    hasRecords = true;
  }
  return hasRecords ? foreign : undefined;
}

export async function isAdmitted(harness: Harness, call: HookCall, policy: Policy, writer: Writer): Promise<boolean> {
  const session = { session_id: call.sessionId, cwd: null, project: null };
  policy.learnFrom(writer);
  policy.rememberExcluded({ inUse: call.cwd });
  policy.learnFromHook(call.sessionId, call.cwd);
  if (policy.whyRefused(session)) return false;
  if (!policy.excludes(call.cwd)) return true;
  await recordUpToEntering(harness, path.resolve(call.transcriptPath), policy, writer);
  return !policy.whyRefused(session, { entering: { folder: call.cwd } });
}

/** What came before the excluded folder is recorded only where the transcript shows where that ends. */
async function recordUpToEntering(harness: Harness, file: string, policy: Policy, writer: Writer): Promise<void> {
  const disk = openOnDisk(file);
  if (!disk) return;
  const entering = findEntering(policy, harness, disk, writer.cursor(file)?.parsed ?? 0);
  disk.close();
  if (entering) await captureFiles(writer, policy, [{ harness, path: file }], { deadline: Date.now() + WORK_MS });
}
