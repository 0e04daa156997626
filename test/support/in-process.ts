// Runs the hooks' own code in this process, for tests that need thousands of runs.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { everythingChanged } from "../../lib/capture/backfill.js";
import { captureFiles } from "../../lib/capture/capture.js";
import { mergeFallback } from "../../lib/capture/merge-fallback.js";
import { Policy } from "../../lib/capture/policy.js";
import { Sink } from "../../lib/capture/sink.js";
import { harnessNamed } from "../../lib/harness/index.js";
import { knownRoots } from "../../lib/harness/roots.js";
import { recordSession } from "../../lib/hook/record.js";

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

export async function withSink(work, { fallback = false } = {}) {
  if (fallback) process.env.SESSION_RECORDER_STORE = "json";
  const sink = new Sink({ waitMs: 1000 });
  delete process.env.SESSION_RECORDER_STORE;
  try {
    return await work(sink);
  } finally {
    sink.close();
  }
}

export function fireInProcess(harnessName, payload, options) {
  const harness = harnessNamed(harnessName);
  const fail = (message) => {
    throw new Error(message);
  };
  return withSink(
    (sink) =>
      recordSession(
        { harness, call: harness.hookCall(payload), policy: new Policy(), sink, isRecorded: true, fail },
        "goes-on",
      ),
    options,
  );
}

/** Merges the fallback, captures everything, and then calls `read` with the store. */
export function backfillInProcess(read) {
  return withSink(async (sink) => {
    await mergeFallback(sink.db, new Policy());
    await captureFiles(sink, new Policy(), everythingChanged(sink, knownRoots()));
    return read(sink.db);
  });
}
