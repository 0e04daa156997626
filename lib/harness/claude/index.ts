import os from "node:os";
import path from "node:path";
import { entriesOf, readText } from "../../system/files.js";
import { asCount, asText, type Json, parseObject } from "../../system/json.js";
import { expandPath } from "../../system/paths.js";
import { callingProcess, identifyProcess, isRunning, type ProcessId } from "../../system/process.js";
import { basicHookCall } from "../common.js";
import type { Harness, HookCall, Outcome } from "../harness.js";
import { readHistoryEntry } from "./history.js";
import { agentFiles, folderName, identify, isRecord, list, owns, sessionFiles } from "./layout.js";
import { ClaudeReader } from "./reader.js";
import { hookSettings, mcpSettings, obstacle, retention } from "./settings.js";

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

/** A running session keeps `sessions/<pid>.json`. A kill leaves it behind, so the process is checked too. */
function runningSessions(root: string): string[] {
  const folder = path.join(root, "sessions");
  return entriesOf(folder).flatMap((entry) => {
    const record = (entry.isFile() && parseObject(readText(path.join(folder, entry.name)) ?? "")) || {};
    const host = identifyProcess(asCount(record.pid));
    const ticks = String(record.procStart ?? "");
    const isSameProcess = !/^\d+$/.test(ticks) || process.platform !== "linux" || host.start.endsWith(`:${ticks}`);
    return isRunning(host) && isSameProcess ? [asText(record.sessionId)] : [];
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
  owns,
  identify,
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
  runningSessions,
  memoryPaths: (root, project) => [path.join(root, "projects", folderName(project), "memory")],
  retention,
  resumeCommands: (file) => [["claude", "--resume", file.session_id]],
};
