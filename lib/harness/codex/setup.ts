import path from "node:path";
import { readText } from "../../platform/files.js";
import { callingProcess } from "../../platform/process.js";
import type { Json } from "../../util/json.js";
import { asText } from "../../util/json.js";
import type { HookCall, HookSettings, Setup } from "../harness.js";
import { basicHookCall, HOOK_TIMEOUT_SECONDS } from "../shared/common.js";
import { sharedServer } from "./server.js";

/** Codex caps SessionEnd and Interrupt at this, and warns about a longer timeout. */
const SHORT_TIMEOUT_SECONDS = 3;
const APPROVAL = 'Start codex and trust the new hooks in its "Hooks need review" dialog.';

function settingsFolder(root: string, project: string | null): string {
  return project ? path.join(project, ".codex") : root;
}

function hookSettings(root: string, project: string | null): HookSettings {
  return {
    file: path.join(settingsFolder(root, project), "hooks.json"),
    comments: false,
    events: () => ({
      SessionStart: "session-start",
      Stop: "stop",
      Interrupt: "stop",
      PreCompact: "pre-compact",
      SessionEnd: "session-end",
    }),
    entry(command, event) {
      const timeout = ["SessionEnd", "Interrupt"].includes(event) ? SHORT_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS;
      return { type: "command", command, timeout };
    },
    nextStep: APPROVAL,
  };
}

/** Codex keeps each approval in config.toml, under the hooks file's path and the event. */
function whyHooksCannotRun(root: string, settingsFile: string): string | undefined {
  const config = (readText(path.join(root, "config.toml")) ?? "").replaceAll("\\\\", "\\");
  return config.includes(`${settingsFile}:stop:`) ? undefined : APPROVAL;
}

/** At Stop the reply is on disk already. Interrupt fires before `turn_aborted` is written. */
function hookCall(payload: Json): HookCall {
  const call = basicHookCall(payload);
  if (payload.hook_event_name !== "Interrupt") return call;
  return { ...call, outcome: { status: "interrupted", reply: "", promptId: asText(payload.turn_id) } };
}

export const setup: Setup = {
  program: "codex",
  hookSettings,
  mcpSettings: (root, project) => ({
    file: path.join(settingsFolder(root, project), "config.toml"),
    syntax: "toml",
    table: ["mcp_servers"],
  }),
  whyHooksCannotRun,
  hookCall,
  hostProcess: callingProcess,
  sharedServer,
  callingSession: () => process.env.CODEX_THREAD_ID,
};
