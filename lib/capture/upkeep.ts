// Work that is too long for a hook, which leaves it to a process of its own.
import fs from "node:fs";
import path from "node:path";
import { log } from "../home/health.js";
import { homeFolder, inHome } from "../home/places.js";
import { BUILD_FOLDER, CLI_SCRIPT } from "../platform/build.js";
import { PRIVATE_FILE, readText } from "../platform/files.js";
import { identifyProcess, isRunning, type ProcessId } from "../platform/process.js";
import { fragmentedFiles } from "../store/archive.js";
import { hasFallback } from "../store/fallback.js";
import { errorMessage } from "../util/errors.js";
import { parseObject } from "../util/json.js";
import type { Writer } from "./writer.js";

/** Merging small chunks is worth a process once there are this many. */
const CHUNKS_WORTH_MERGING = 100;

export function needsUpkeep(writer: Writer): boolean {
  if (writer.storeError) return writer.storeError.kind === "outdated";
  const smallChunks = writer.ifReadable(fragmentedFiles)?.reduce((sum, file) => sum + file.chunks, 0) ?? 0;
  return (
    hasFallback() ||
    smallChunks >= CHUNKS_WORTH_MERGING ||
    fs.existsSync(inHome("cleaning")) ||
    fs.existsSync(inHome("forgetting"))
  );
}

/** Starts a `capture` that outlives the hook: of one transcript, or else the upkeep. */
export function handOver(transcript?: string): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const options = { cwd: homeFolder(), detached: true, stdio: "ignore", windowsHide: true } as const;
  spawn(process.execPath, [path.join(BUILD_FOLDER, CLI_SCRIPT), "capture", transcript ?? "--catch-up"], options)
    .on("error", (error) => log("error", `could not start a capture: ${error.message}`))
    .unref();
}

/** Nobody watches it, so errors go to the log. One at a time is enough, though more would be safe. */
export async function runUpkeep(work: () => Promise<void>): Promise<void> {
  const lock = inHome("upkeepLock");
  const holder = parseObject(readText(lock) ?? "") as ProcessId | undefined;
  if (holder && isRunning(holder)) return;
  try {
    fs.writeFileSync(lock, JSON.stringify(identifyProcess(process.pid)), { mode: PRIVATE_FILE });
    await work();
  } catch (error) {
    log("error", `catch-up: ${errorMessage(error)}`);
  } finally {
    fs.rmSync(lock, { force: true });
  }
}
