// Where Claude Code keeps a session:
//   projects/<folder>/<session>.jsonl     the transcript
//   projects/<folder>/<session>/…         subagents, large tool results, the title
//   projects/<folder>/agent-<id>.jsonl    subagents in 2.0
//   file-history/<session>/<hash>@v<n>    its backups of the files that it edited

import fs from "node:fs";
import path from "node:path";
import type { FileIdentity, Format } from "../../model/file.js";
import { entriesOf, filesUnder, isVisible, readText } from "../../platform/files.js";
import { processStartedAt } from "../../platform/process.js";
import { asCount, asText, parseObject } from "../../util/json.js";
import type { Head, HookCall, Listing, OpenSession, Source } from "../harness.js";
import { findRecord, segmentsOf, UUID } from "../shared/common.js";
import { BACKUP_FOLDER } from "./backups.js";
import { readHistoryEntry } from "./history.js";
import { isRecord } from "./parser.js";
import { retention, whyKept } from "./retention.js";

const SUFFIX = ".jsonl";
const WHOLE_UUID = new RegExp(`^${UUID.source}$`, "i");
const SIDE_FOLDERS = ["subagents", "tool-results"];
const BACKUP_NAME = /^[\da-f]+@v\d+$/;

/** The folder name for a start directory. It is lossy, so a project never comes from it. */
function folderName(cwd: string): string {
  return cwd.replace(/[^A-Za-z0-9]/g, "-");
}

function projectFolders(root: string): string[] {
  const projects = path.join(root, "projects");
  return entriesOf(projects).flatMap(({ name }) => (isVisible(name) ? projects + path.sep + name : []));
}

/** People keep folders of their own beside the sessions', and Claude Code keeps `memory/` there. */
function isSessionFolder(folder: string): boolean {
  return WHOLE_UUID.test(path.basename(folder)) || fs.existsSync(folder + SUFFIX);
}

/** The transcripts of a session, in whichever project folders they are. */
function transcriptsNamed(root: string, sessionId: string): string[] {
  return projectFolders(root)
    .map((folder) => path.join(folder, path.basename(sessionId) + SUFFIX))
    .filter((file) => fs.existsSync(file));
}

function isBackup(file: string): boolean {
  const [folder, sessionId = "", name = ""] = segmentsOf(file).slice(-3);
  return folder === BACKUP_FOLDER && WHOLE_UUID.test(sessionId) && BACKUP_NAME.test(name);
}

/** A session has many backups, and finding its transcript means looking into every project folder. */
const transcriptsOfBackups = new Map<string, string>();

function transcriptOfBackup(file: string): string | undefined {
  const folder = path.dirname(file);
  const known = transcriptsOfBackups.get(folder);
  if (known && fs.existsSync(known)) return known;
  const [transcript] = transcriptsNamed(path.join(folder, "..", ".."), path.basename(folder));
  if (transcript) transcriptsOfBackups.set(folder, transcript);
  return transcript;
}

function list(root: string): Listing {
  const listing: Listing = { files: [], folders: [] };
  const backups = path.join(root, BACKUP_FOLDER);
  const withBackups = new Set(entriesOf(backups).flatMap((it) => (it.isDirectory() ? it.name + SUFFIX : [])));
  for (const folder of projectFolders(root)) {
    for (const entry of entriesOf(folder)) {
      const child = folder + path.sep + entry.name;
      if (withBackups.delete(entry.name))
        listing.folders.push({ path: backups + path.sep + entry.name.slice(0, -SUFFIX.length), owner: child });
      if (entry.name.endsWith(SUFFIX)) listing.files.push(child);
      else if (entry.isDirectory() && isSessionFolder(child))
        listing.folders.push({ path: child, owner: child + SUFFIX });
    }
  }
  return listing;
}

function sessionFiles(root: string, { transcriptPath, sessionId }: HookCall): string[] {
  // In a git worktree the payload can name a folder that does not exist.
  const transcripts = fs.existsSync(transcriptPath) ? [transcriptPath] : transcriptsNamed(root, sessionId);
  return transcripts.flatMap((file) => [
    file,
    ...filesUnder(file.slice(0, -SUFFIX.length), isVisible),
    ...filesUnder(path.join(root, BACKUP_FOLDER, path.basename(file, SUFFIX))).filter(isBackup),
  ]);
}

function agentFiles(transcript: string, agentId: string): string[] {
  return [path.join(path.dirname(transcript), path.basename(`agent-${agentId}${SUFFIX}`))];
}

function owns(file: string, head: Head): boolean {
  // Only its transcript says what a backup is a copy of, and whether that may be recorded.
  if (isBackup(file)) return transcriptOfBackup(file) !== undefined;
  const segments = segmentsOf(file);
  const inside = sessionFolderIndex(segments);
  if (inside >= 0)
    return segments.slice(inside).every(isVisible) && isSessionFolder(segments.slice(0, inside + 1).join(path.sep));
  if (!file.endsWith(SUFFIX)) return false;
  const stem = path.basename(file, SUFFIX);
  const isNamedAsOurs = segments.at(-3) === "projects" && (WHOLE_UUID.test(stem) || /^agent-a?[\da-f]+$/.test(stem));
  return isNamedAsOurs || isRecord(findRecord(head(file), isRecord));
}

function transcriptOf(file: string, sessionId: string): string {
  if (isBackup(file)) return transcriptOfBackup(file) ?? file;
  const segments = segmentsOf(file);
  const folder = segments.slice(0, sessionFolderIndex(segments)).join(path.sep);
  return path.join(folder, path.basename(sessionId) + SUFFIX);
}

/** For a file inside a session's folder, that folder's position in the path; otherwise -1. */
function sessionFolderIndex(segments: string[]): number {
  const side = segments.slice(0, -1).findLastIndex((segment) => SIDE_FOLDERS.includes(segment));
  const projects = segments.slice(0, -2).lastIndexOf("projects");
  if (projects >= 0 && projects + 3 === segments.length) return -1;
  if (projects >= 0 && WHOLE_UUID.test(segments[projects + 2] ?? "")) return projects + 2;
  return side > 0 && side > projects ? side - 1 : -1;
}

function identify(file: string, head: Head): FileIdentity {
  const segments = segmentsOf(file);
  const base = path.basename(file);
  const inside = sessionFolderIndex(segments);
  const isAgent = base.startsWith("agent-") && base.endsWith(SUFFIX);
  const top = inside >= 0 ? inside : segments.length - 1;
  const folder = segments.slice(0, top).join(path.sep);
  const firstWith = (transcript: string, field: string): string =>
    asText(findRecord(head(transcript), (record) => asText(record[field]))[field]);
  if (isBackup(file)) {
    const [name, transcript] = [segments.slice(-3).join("/"), transcriptOfBackup(file)];
    const cwd = (transcript && firstWith(transcript, "cwd")) || null;
    return { session_id: path.basename(path.dirname(file)), name, role: "side", format: "opaque", cwd };
  }

  // `--resume` goes by the file's name, and a resumed 1.0 session starts with records of the old id.
  const stem = base.slice(0, -SUFFIX.length);
  const session_id = segments[inside] ?? (WHOLE_UUID.test(stem) ? stem : firstWith(file, "sessionId") || stem);
  const role = isAgent ? "agent" : inside >= 0 || !base.endsWith(SUFFIX) ? "side" : "main";
  const transcript = role === "main" ? file : transcriptOf(file, session_id);
  const cwd = firstWith(transcript, "cwd") || (isAgent ? firstWith(file, "cwd") : "") || null;
  const home = segments[top - 2] === "projects" || !cwd ? path.basename(folder) : folderName(cwd);
  const sideFormat: Format = base.endsWith(".meta.json") ? "document" : "opaque";
  const name = ["projects", home, ...segments.slice(top)].join("/");
  return { session_id, name, role, format: role === "side" ? sideFormat : "lines", cwd };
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

export const source: Source = {
  folders: ["projects", BACKUP_FOLDER],
  list,
  sessionFiles,
  agentFiles,
  transcriptOf,
  owns,
  identify,
  isOfFolder: (file, folder) => (file.name.split("/")[1] === folderName(folder) ? "perhaps" : undefined),
  history: { file: (root) => path.join(root, "history.jsonl"), read: readHistoryEntry },
  openSessions,
  memoryPaths: (root, project) => [path.join(root, "projects", folderName(project), "memory")],
  retention,
  whyKept,
};
