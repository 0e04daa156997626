import os from "node:os";
import path from "node:path";
import { readText } from "../../system/files.js";
import { asCount, asText, type Json, parseObject } from "../../system/json.js";
import { versionRank } from "../../system/version.js";
import { findRecord, HOOK_TIMEOUT_SECONDS } from "../common.js";
import type { HookName, HookSettings, McpSettings, OldTranscript } from "../harness.js";

const DEFAULT_RETENTION_DAYS = 30;
/** How records name the desktop app and Cowork as their writer. */
const DESKTOP_ENTRYPOINT = /^(?:claude-desktop|local-agent)/;
const VERSION_TIMEOUT_MS = 10_000;

/** Each event with the first version known to have it. Older versions reject a file that names an unknown event. */
const EVENTS: [event: string, hook: HookName, since: string][] = [
  ["SessionStart", "session-start", "1.0.62"],
  ["Stop", "stop", "0.0.0"],
  ["StopFailure", "stop", "2.1.78"],
  ["Interrupt", "stop", "2.1.358"],
  ["PreCompact", "pre-compact", "1.0.48"],
  ["SessionEnd", "session-end", "1.0.85"],
];

/** Without `claude` on PATH, as with an editor's extension, the current version is assumed. */
function installedVersion(): number {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { stdout } = spawnSync("claude --version", { shell: true, encoding: "utf8", timeout: VERSION_TIMEOUT_MS });
  return versionRank(stdout ?? "") ?? Number.POSITIVE_INFINITY;
}

export function hookSettings(root: string, project: string | null): HookSettings {
  return {
    file: project ? path.join(project, ".claude", "settings.local.json") : path.join(root, "settings.json"),
    comments: false,
    events() {
      const version = installedVersion();
      return Object.fromEntries(EVENTS.filter(([, , since]) => version >= (versionRank(since) ?? 0)));
    },
    entry: (command) => ({ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }),
  };
}

export function mcpSettings(root: string, project: string | null): McpSettings {
  const isDefault = root === path.join(os.homedir(), ".claude") && !process.env.CLAUDE_CONFIG_DIR;
  const file = path.join(isDefault ? os.homedir() : root, ".claude.json");
  return { file, syntax: "json", table: project ? ["projects", project, "mcpServers"] : ["mcpServers"] };
}

function readSettings(file: string): Json {
  return parseObject(readText(file)?.trim() ?? "") ?? {};
}

export function obstacle(_root: string, settingsFile: string): string | undefined {
  return readSettings(settingsFile).disableAllHooks ? `Remove "disableAllHooks" from ${settingsFile}.` : undefined;
}

export function retention(root: string): { days: number; setting: string; exception: string } {
  const days = readSettings(path.join(root, "settings.json")).cleanupPeriodDays;
  return {
    days: typeof days === "number" ? days : DEFAULT_RETENTION_DAYS,
    setting: "cleanupPeriodDays",
    exception: "the desktop app's",
  };
}

/** The sweep spares a session that began or last went on in the desktop app, which would list it and fail to open it. */
export function whyKept(root: string, { ageDays, fromStart, fromEnd }: OldTranscript): string | undefined {
  const isOfDesktop = [fromStart, fromEnd].some((records) =>
    DESKTOP_ENTRYPOINT.test(asText(findRecord(records, (record) => record.cwd).entrypoint)),
  );
  if (!isOfDesktop) return undefined;
  const limit = asCount(readSettings(path.join(root, "settings.json")).desktopSessionCleanupPeriodDays);
  return limit > 0 && ageDays >= limit ? undefined : "kept for Claude's desktop app (desktopSessionCleanupPeriodDays)";
}
