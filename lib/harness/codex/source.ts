// Where Codex keeps a thread: sessions/YYYY/MM/DD/rollout-<time>-<thread>[_<segment>].jsonl, or the same name in
// archived_sessions/. A subagent's thread has a file of its own, and belongs to the session that spawned it.

import fs from "node:fs";
import path from "node:path";
import type { FileIdentity } from "../../model/file.js";
import { entriesOf, filesUnder, isVisible } from "../../platform/files.js";
import { asObject, asText, asTime, type Json } from "../../util/json.js";
import type { Head, HistoryEntry, HookCall, Listing, OldTranscript, Source } from "../harness.js";
import { findRecord, segmentsOf, UUID } from "../shared/common.js";

const ROLLOUT = /(?:^|[\\/])rollout-[^\\/]+\.json(?:l|l\.zst)?$/;
const NAMED_BY_CODEX = new RegExp(`^rollout-\\d{4}-\\d\\d-\\d\\d.*${UUID.source}`, "i");
export const ARCHIVED = "archived_sessions";

function list(root: string): Listing {
  const files = ["sessions", ARCHIVED].flatMap((folder) => filesUnder(path.join(root, folder), isVisible));
  return { files: files.filter((file) => ROLLOUT.test(file)), folders: [] };
}

function sessionFiles(root: string, { transcriptPath, sessionId }: HookCall): string[] {
  return fs.existsSync(transcriptPath) ? [transcriptPath] : list(root).files.filter((file) => file.includes(sessionId));
}

/** A subagent's file lies in the folder of the day it began: its parent's, or today's in a resumed thread. */
function agentFiles(transcript: string, threadId: string): string[] {
  const now = new Date();
  const today = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => String(part).padStart(2, "0"));
  const folders = new Set([path.dirname(transcript), path.join(transcript, "../../../..", ...today)]);
  return [...folders].flatMap((folder) =>
    entriesOf(folder).flatMap(({ name }) => (name.includes(threadId) ? [path.join(folder, name)] : [])),
  );
}

function owns(file: string, head: Head): boolean {
  if (ROLLOUT.test(file) && NAMED_BY_CODEX.test(path.basename(file))) return true;
  return file.endsWith(".jsonl") && findRecord(head(file), () => true).type === "session_meta";
}

/** Codex names its folders after dates, so a rollout in any other was put there by a person. */
function whyKept(root: string, { path: file }: OldTranscript): string | undefined {
  const folders = segmentsOf(path.relative(root, file)).slice(1, -1);
  return folders.every((name) => /^\d+$/.test(name)) ? undefined : "with a file in a folder that Codex did not make";
}

function identify(file: string, head: Head): FileIdentity {
  const base = path.basename(file);
  const format = base.endsWith(".zst") ? "compressed" : "lines";
  const first = base.endsWith(".json") ? undefined : findRecord(head(file, format), () => true);
  const meta = asObject(first?.type === "session_meta" ? first.payload : undefined);
  const subagent = asObject(meta.source).subagent;
  const parent = asText(meta.parent_thread_id) || asText(asObject(asObject(subagent).thread_spawn).parent_thread_id);
  const own = asText(meta.id) || UUID.exec(base)?.[0] || base;
  const day = /^rollout-(\d{4})-(\d\d)-(\d\d)/.exec(base)?.slice(1) ?? [];
  const folders = segmentsOf(file).at(-2) === ARCHIVED ? [ARCHIVED] : ["sessions", ...day];
  // The earliest rollouts begin with a bare header, and hold no events.
  const isReadable = first !== undefined && ("type" in first || !("id" in first));
  return {
    session_id: subagent ? asText(meta.session_id) || parent || own : own,
    name: [...folders, base].join("/"),
    role: subagent ? "agent" : "main",
    format: isReadable ? format : "unsupported",
    cwd: asText(meta.cwd) || null,
  };
}

function readIndexEntry(record: Json): HistoryEntry | undefined {
  const at = asTime(record.updated_at);
  return at ? { kind: "title", sessionId: asText(record.id), at, text: asText(record.thread_name) } : undefined;
}

export const source: Source = {
  folders: ["sessions", ARCHIVED],
  list,
  sessionFiles,
  agentFiles,
  owns,
  identify,
  history: { file: (root) => path.join(root, "session_index.jsonl"), read: readIndexEntry },
  memoryPaths: () => [],
  retention: () => ({ days: null, setting: "" }),
  whyKept,
};
