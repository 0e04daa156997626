import { callingProcess } from "../../platform/process.js";
import { asObject } from "../../util/json.js";
import type { HookSettings, Setup } from "../harness.js";
import { basicHookCall, HOOK_TIMEOUT_SECONDS } from "../shared/common.js";
import { readSettings, settingsFile } from "./settings.js";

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

export const setup: Setup = {
  program: "gemini",
  hookSettings,
  mcpSettings: (root, project) => ({ file: settingsFile(root, project), syntax: "jsonc", table: ["mcpServers"] }),
  whyHooksCannotRun: (_root, file) =>
    asObject(readSettings(file).hooksConfig).enabled === false
      ? `Set "hooksConfig.enabled" to true in ${file}.`
      : undefined,
  hookCall: basicHookCall,
  hostProcess: callingProcess,
};
