import os from "node:os";
import path from "node:path";
import { entriesOf, readText } from "../../system/files.js";
import { asCount, asText, type Json, parseObject } from "../../system/json.js";
import { expandPath } from "../../system/paths.js";
import { callingProcess, identifyProcess, type ProcessId, processStartedAt } from "../../system/process.js";
import { basicHookCall } from "../common.js";
import type { Harness, HookCall, OpenSession, Outcome } from "../harness.js";
import { readHistoryEntry } from "./history.js";
import {
  agentFiles,
  folderName,
  identify,
  isOfFolder,
  isRecord,
  list,
  owns,
  sessionFiles,
  transcriptOf,
} from "./layout.js";
import { ClaudeReader } from "./reader.js";
import { hookSettings, mcpSettings, obstacle, retention, whyKept } from "./settings.js";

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

/** A running session keeps `sessions/<pid>.json`. A kill leaves it behind. */
function openSessions(root: string): OpenSession[] {
  const folder = path.join(root, "sessions");
  return entriesOf(folder).flatMap((entry) => {
    const record = entry.isFile() && parseObject(readText(path.join(folder, entry.name)) ?? "");
    if (!record) return [];
    const host = processStartedAt(asCount(record.pid), String(record.procStart ?? ""));
    return [{ sessionId: asText(record.sessionId), host }];
  });
}

export const claude: Harness = {
  name: "claude",
  label: "Claude Code",
  program: "claude",
  root: () => expandPath(process.env.CLAUDE_CONFIG_DIR || path.join(os.homedir(), ".claude")),
  folders: ["projects"],
  list,
  sessionFiles,
  agentFiles,
  transcriptOf,
  owns,
  identify,
  isOfFolder,
  isRecord,
  isEcho: (record) => !record.uuid || record.type === "progress" || record.isCompactSummary === true,
  timeOf: (record) => record.timestamp,
  folderOf: (record) => record.cwd,
  reader: (file, state, listener) => new ClaudeReader(file, state, listener),
  recollections: { file: (root) => path.join(root, "history.jsonl"), read: readHistoryEntry },
  hookSettings,
  mcpSettings,
  skillFile: (root, project) =>
    path.join(project ? path.join(project, ".claude") : root, "skills", "rescue", "SKILL.md"),
  obstacle,
  hookCall,
  hostProcess,
  openSessions,
  callingSession: () => process.env.CLAUDE_CODE_SESSION_ID,
  memoryPaths: (root, project) => [path.join(root, "projects", folderName(project), "memory")],
  retention,
  whyKept,
  resumeCommands: (file) => [["claude", "--resume", file.session_id]],
};
