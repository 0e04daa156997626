import os from "node:os";
import path from "node:path";
import { parse } from "jsonc-parser";
import { readText } from "../../system/files.js";
import { asObject, asText, type Json } from "../../system/json.js";
import { expandPath } from "../../system/paths.js";
import { callingProcess } from "../../system/process.js";
import { basicHookCall, HOOK_TIMEOUT_SECONDS } from "../common.js";
import type { Harness, HookSettings } from "../harness.js";
import { identify, isOfFolder, isRecord, list, owns, restoreName, sessionFiles } from "./layout.js";
import { GeminiReader } from "./reader.js";

const DAYS_PER_UNIT: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 };
const DEFAULT_MAX_AGE = "30d";
const DAY_MS = 86_400_000;

function settingsFile(root: string, project: string | null): string {
  return path.join(project ? path.join(project, ".gemini") : root, "settings.json");
}

function readSettings(file: string): Json {
  return asObject(parse(readText(file)?.trim() ?? ""));
}

/** PreCompress is left out: it fires before every model call, and compression removes nothing from the file. */
function hookSettings(root: string, project: string | null): HookSettings {
  return {
    file: settingsFile(root, project),
    comments: true,
    events: () => ({ SessionStart: "session-start", AfterAgent: "stop", SessionEnd: "session-end" }),
    entry: (command) => ({ type: "command", name: "session-recorder", command, timeout: HOOK_TIMEOUT_SECONDS * 1000 }),
    nextStep: "Hooks run only in folders that you trust. Other sessions are recorded at the next catch-up.",
  };
}

function retention(root: string): { days: number | null; setting: string } {
  const { enabled, maxAge } = asObject(asObject(readSettings(settingsFile(root, null)).general).sessionRetention);
  const [, count, unit = "d"] = /^(\d+)([hdwm])$/.exec(asText(maxAge) || DEFAULT_MAX_AGE) ?? [];
  const days = enabled === false || !count ? null : Number(count) * (DAYS_PER_UNIT[unit] ?? 1);
  return { days, setting: "general.sessionRetention" };
}

export const gemini: Harness = {
  name: "gemini",
  label: "Gemini CLI",
  program: "gemini",
  root: () => path.join(expandPath(process.env.GEMINI_CLI_HOME || os.homedir()), ".gemini"),
  folders: ["tmp"],
  list,
  sessionFiles,
  owns,
  identify,
  isOfFolder,
  isRecord,
  isEcho: (record) => "$set" in record || "$patch" in record,
  timeOf: (record) => record.timestamp ?? asObject(record.$set ?? record).lastUpdated,
  reader: (file, state, listener) => new GeminiReader(file, state, listener),
  hookSettings,
  mcpSettings: (root, project) => ({ file: settingsFile(root, project), syntax: "jsonc", table: ["mcpServers"] }),
  obstacle: (_root, file) =>
    asObject(readSettings(file).hooksConfig).enabled === false
      ? `Set "hooksConfig.enabled" to true in ${file}.`
      : undefined,
  hookCall: basicHookCall,
  hostProcess: callingProcess,
  memoryPaths: (_root, project) => [path.join(project, "GEMINI.md")],
  retention,
  resumeCommands: (file) => [["gemini", "--resume", file.session_id]],
  restoreName,
  /** The sweep goes by the recorded `lastUpdated`, not by the file's time. */
  freshen(root, file, lastRecordAt) {
    const { days } = retention(root);
    const age = (Date.now() - Date.parse(lastRecordAt ?? "")) / DAY_MS;
    if (file.role === "side" || days === null || age < days / 2) return undefined;
    const now = new Date().toISOString();
    if (file.format === "lines") return { append: `${JSON.stringify({ $set: { lastUpdated: now } })}\n` };
    return { replace: [/(?<="lastUpdated":\s*")[^"]*/, now] };
  },
};
