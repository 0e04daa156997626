// Runs the hooks' own code in this process, for tests that need thousands of runs.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { everythingChanged } from "../../lib/capture/backfill.js";
import { captureFiles } from "../../lib/capture/capture.js";
import { recordSession } from "../../lib/capture/hook.js";
import { mergeFallback } from "../../lib/capture/merge-fallback.js";
import { Policy } from "../../lib/capture/policy.js";
import { Writer } from "../../lib/capture/writer.js";
import { harnessNamed } from "../../lib/harness/index.js";
import { knownRoots } from "../../lib/harness/roots.js";

/** Points this process at an empty home while `work` runs. */
export async function inScratchHome(work) {
  const [before, dir] = [process.env.HOME, fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "recorder-test-")))];
  process.env.HOME = dir;
  try {
    return await work(dir);
  } finally {
    process.env.HOME = before;
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

export async function withWriter(work, { fallback = false } = {}) {
  if (fallback) process.env.SESSION_RECORDER_STORE = "json";
  const writer = new Writer({ waitMs: 1000 });
  delete process.env.SESSION_RECORDER_STORE;
  try {
    return await work(writer);
  } finally {
    writer.close();
  }
}

export function fireInProcess(harnessName, payload, options) {
  const harness = harnessNamed(harnessName);
  const fail = (message) => {
    throw new Error(message);
  };
  return withWriter(
    (writer) =>
      recordSession(
        { harness, call: harness.setup.hookCall(payload), policy: new Policy(), writer, isRecorded: true, fail },
        "goes-on",
      ),
    options,
  );
}

/** Merges the fallback, captures everything, and then calls `read` with the store. */
export function backfillInProcess(read) {
  return withWriter(async (writer) => {
    await mergeFallback(writer.db, new Policy());
    await captureFiles(writer, new Policy(), everythingChanged(writer, knownRoots()));
    return read(writer.db);
  });
}
