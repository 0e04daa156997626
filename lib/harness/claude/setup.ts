import os from "node:os";
import path from "node:path";
import type { ProcessId } from "../../platform/process.js";
import { callingProcess, identifyProcess } from "../../platform/process.js";
import { asText, type Json } from "../../util/json.js";
import { versionRank } from "../../util/version.js";
import type { HookCall, HookName, HookSettings, McpSettings, Outcome, Setup } from "../harness.js";
import { basicHookCall, HOOK_TIMEOUT_SECONDS, readSettings } from "../shared/common.js";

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

function hookSettings(root: string, project: string | null): HookSettings {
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

function mcpSettings(root: string, project: string | null): McpSettings {
  const isDefault = root === path.join(os.homedir(), ".claude") && !process.env.CLAUDE_CONFIG_DIR;
  const file = path.join(isDefault ? os.homedir() : root, ".claude.json");
  return { file, syntax: "json", table: project ? ["projects", project, "mcpServers"] : ["mcpServers"] };
}

function whyHooksCannotRun(_root: string, settingsFile: string): string | undefined {
  return readSettings(settingsFile).disableAllHooks ? `Remove "disableAllHooks" from ${settingsFile}.` : undefined;
}

function outcomeOf(payload: Json): Outcome | undefined {
  const promptId = asText(payload.prompt_id);
  const reply = asText(payload.last_assistant_message);
  if (payload.hook_event_name === "Interrupt") return { status: "interrupted", reply: "", promptId };
  if (payload.hook_event_name === "StopFailure") return { status: "error", reply: "", promptId };
  return reply.trim() ? { status: "complete", reply, promptId } : undefined;
}

function hookCall(payload: Json): HookCall {
  const unattended = process.env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk") ?? false;
  return { ...basicHookCall(payload), outcome: outcomeOf(payload), unattended };
}

function hostProcess(): ProcessId | undefined {
  const pid = Number(process.env.CLAUDE_PID);
  return pid > 0 ? identifyProcess(pid) : callingProcess();
}

export const setup: Setup = {
  program: "claude",
  hookSettings,
  mcpSettings,
  skillFile: (root, project) =>
    path.join(project ? path.join(project, ".claude") : root, "skills", "rescue", "SKILL.md"),
  whyHooksCannotRun,
  hookCall,
  hostProcess,
  callingSession: () => process.env.CLAUDE_CODE_SESSION_ID,
};
