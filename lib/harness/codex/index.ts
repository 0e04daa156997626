import os from "node:os";
import path from "node:path";
import { readText } from "../../system/files.js";
import { asObject, asText, asTime, type Json } from "../../system/json.js";
import { expandPath } from "../../system/paths.js";
import { callingProcess } from "../../system/process.js";
import { basicHookCall, HOOK_TIMEOUT_SECONDS } from "../common.js";
import type { Harness, HookCall, HookSettings, Recollection } from "../harness.js";
import { ARCHIVED, agentFiles, identify, isRecord, list, owns, sessionFiles, whyKept } from "./layout.js";
import { CodexReader } from "./reader.js";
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
function obstacle(root: string, settingsFile: string): string | undefined {
  const config = (readText(path.join(root, "config.toml")) ?? "").replaceAll("\\\\", "\\");
  return config.includes(`${settingsFile}:stop:`) ? undefined : APPROVAL;
}

/** At Stop the reply is on disk already. Interrupt fires before `turn_aborted` is written. */
function hookCall(payload: Json): HookCall {
  const call = basicHookCall(payload);
  if (payload.hook_event_name !== "Interrupt") return call;
  return { ...call, outcome: { status: "interrupted", reply: "", promptId: asText(payload.turn_id) } };
}

function readIndexEntry(record: Json): Recollection | undefined {
  const at = asTime(record.updated_at);
  return at ? { kind: "title", sessionId: asText(record.id), at, text: asText(record.thread_name) } : undefined;
}

export const codex: Harness = {
  name: "codex",
  label: "Codex",
  program: "codex",
  root: () => expandPath(process.env.CODEX_HOME || path.join(os.homedir(), ".codex")),
  folders: ["sessions", ARCHIVED],
  list,
  sessionFiles,
  agentFiles,
  owns,
  identify,
  isRecord,
  isEcho: (record) => record.type !== "event_msg" && record.type !== "response_item",
  timeOf: (record) => record.timestamp,
  folderOf: (record) => (record.type === "turn_context" ? asObject(record.payload).cwd : undefined),
  reader: (file, state, listener) => new CodexReader(file, state, listener),
  recollections: { file: (root) => path.join(root, "session_index.jsonl"), read: readIndexEntry },
  hookSettings,
  mcpSettings: (root, project) => ({
    file: path.join(settingsFolder(root, project), "config.toml"),
    syntax: "toml",
    table: ["mcp_servers"],
  }),
  obstacle,
  hookCall,
  hostProcess: callingProcess,
  sharedServer,
  memoryPaths: () => [],
  retention: () => ({ days: null, setting: "" }),
  whyKept,
  resumeCommands(file) {
    const resume = ["codex", "resume", file.session_id];
    return file.name.startsWith(ARCHIVED) ? [["codex", "unarchive", file.session_id], resume] : [resume];
  },
};
