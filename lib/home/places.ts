import os from "node:os";
import path from "node:path";
import { expandPath } from "../platform/paths.js";

const NAMES = {
  store: "turns.db",
  fallback: "fallback",
  config: "config.json",
  installs: "installs.json",
  never: "never-record.txt",
  inventory: "transcripts.ndjson",
  log: "hooks.log",
  alarm: "alarm.txt",
  cannotStart: "cannot-start.txt",
  lastBackup: "last-backup",
  lastSuccess: "last-success",
  lastCatchUp: "last-catch-up",
  runtime: "runtime",
  upkeepLock: "upkeep.lock",
  cleaning: "cleaning",
  forgetting: "forgetting",
  damaged: "damaged",
  replaced: "replaced",
} as const;

/** The folder that holds everything the recorder keeps. */
export function homeFolder(): string {
  const named = process.env.SESSION_RECORDER_HOME;
  return named ? expandPath(named) : path.join(os.homedir(), ".pd", "recorder");
}

export function inHome(place: keyof typeof NAMES): string {
  return path.join(homeFolder(), NAMES[place]);
}
