// The hooks' only voice: a capped log and the time of the last success. Neither holds transcript text.
import fs from "node:fs";
import { makePrivateFolder, PRIVATE_FILE, readText } from "../platform/files.js";
import { oneLine } from "../util/text.js";
import { homeFolder, inHome } from "./places.js";

/** Past this size the log drops its older half. */
const MAX_LOG_BYTES = 64 * 1024;
const MAX_MESSAGE_CHARACTERS = 500;

/** An `error` means that recording failed. A `note` is something it coped with, such as a busy store. */
export type Level = "error" | "note";

type Marker = "lastSuccess" | "lastCatchUp" | "lastBackup";

export interface LogEntry {
  at: string;
  level: Level;
  message: string;
}

export interface Health {
  lastSuccess: string | undefined;
  lastProblem: LogEntry | undefined;
  /** The alarm, if one is raised. Otherwise the latest error, where nothing has been recorded since. */
  failure: LogEntry | undefined;
}

/** Never throws: a full disk must not turn a logged error into a loud one. */
export function log(level: Level, message: string): void {
  try {
    const file = inHome("log");
    makePrivateFolder(homeFolder());
    const line = `${new Date().toISOString()} ${level} ${oneLine(message).slice(0, MAX_MESSAGE_CHARACTERS)}\n`;
    fs.appendFileSync(file, line, { mode: PRIVATE_FILE });
    if (fs.statSync(file).size <= MAX_LOG_BYTES) return;
    const text = fs.readFileSync(file, "utf8");
    fs.writeFileSync(file, text.slice(text.indexOf("\n", text.length / 2) + 1));
  } catch {}
}

/** Logs a loss. Recording may well go on after it, so it counts as the failure until `clearAlarm`. It never throws. */
export function raiseAlarm(message: string): void {
  log("note", message);
  try {
    fs.writeFileSync(inHome("alarm"), message, { mode: PRIVATE_FILE });
  } catch {}
}

/** A file that holds one error, with the time at which it was written. */
function errorIn(place: "alarm" | "cannotStart"): LogEntry | undefined {
  const message = readText(inHome(place))?.trim();
  const at = message && fs.statSync(inHome(place), { throwIfNoEntry: false })?.mtime.toISOString();
  return at ? { at, level: "error", message } : undefined;
}

export function readAlarm(): LogEntry | undefined {
  return errorIn("alarm");
}

export function clearAlarm(): void {
  fs.rmSync(inHome("alarm"), { force: true });
}

/** Sets a marker file's time, which is all that it holds. */
export function mark(marker: Marker, at: Date = new Date()): void {
  if (!fs.existsSync(inHome(marker))) fs.writeFileSync(inHome(marker), "", { mode: PRIVATE_FILE });
  fs.utimesSync(inHome(marker), at, at);
}

export function markedAt(marker: Marker): Date | undefined {
  return fs.statSync(inHome(marker), { throwIfNoEntry: false })?.mtime;
}

export function readHealth(): Health {
  const entries = [...(readText(inHome("log")) ?? "").matchAll(/^(\S+Z) (error|note) (.*)/gm)].map(
    ([, at = "", level, message = ""]): LogEntry => ({ at, level: level as Level, message }),
  );
  // The hooks' launcher cannot write to the log, and leaves its error in a file.
  const cannotStart = errorIn("cannotStart");
  if (cannotStart) entries.splice(entries.findLastIndex(({ at }) => at <= cannotStart.at) + 1, 0, cannotStart);
  const lastSuccess = markedAt("lastSuccess")?.toISOString();
  const lastError = entries.findLast((entry) => entry.level === "error");
  const failure = lastError && lastError.at > (lastSuccess ?? "") ? lastError : undefined;
  return { lastSuccess, lastProblem: entries.at(-1), failure: readAlarm() ?? failure };
}
