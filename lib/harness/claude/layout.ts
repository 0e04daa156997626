// Where Claude Code keeps a session:
//   projects/<folder>/<session>.jsonl     the transcript
//   projects/<folder>/<session>/…         subagents, large tool results, the title
//   projects/<folder>/agent-<id>.jsonl    subagents in 2.0
import fs from "node:fs";
import path from "node:path";
import { entriesOf, filesUnder } from "../../system/files.js";
import { asText, type Json } from "../../system/json.js";
import { findRecord, segmentsOf, UUID } from "../common.js";
import type { FileIdentity, Format, Head, HookCall, Listing } from "../harness.js";

const SUFFIX = ".jsonl";
const WHOLE_UUID = new RegExp(`^${UUID.source}$`, "i");
const SIDE_FOLDERS = ["subagents", "tool-results"];

/** The folder name for a start directory. It is lossy, so a project never comes from it. */
export function folderName(cwd: string): string {
  return cwd.replace(/[^A-Za-z0-9]/g, "-");
}

function projectFolders(root: string): string[] {
  const projects = path.join(root, "projects");
  return entriesOf(projects).map((entry) => projects + path.sep + entry.name);
}

export function list(root: string): Listing {
  const listing: Listing = { files: [], folders: [] };
  for (const folder of projectFolders(root)) {
    for (const entry of entriesOf(folder)) {
      const child = folder + path.sep + entry.name;
      if (entry.name.endsWith(SUFFIX)) listing.files.push(child);
      else if (entry.isDirectory() && entry.name !== "memory")
        listing.folders.push({ path: child, owner: child + SUFFIX });
    }
  }
  return listing;
}

export function sessionFiles(root: string, { transcriptPath, sessionId }: HookCall): string[] {
  // In a git worktree the payload can name a folder that does not exist.
  const transcripts = fs.existsSync(transcriptPath)
    ? [transcriptPath]
    : projectFolders(root)
        .map((folder) => path.join(folder, path.basename(sessionId) + SUFFIX))
        .filter((file) => fs.existsSync(file));
  return transcripts.flatMap((file) => [file, ...filesUnder(file.slice(0, -SUFFIX.length))]);
}

export function agentFiles(transcript: string, agentId: string): string[] {
  return [path.join(path.dirname(transcript), path.basename(`agent-${agentId}${SUFFIX}`))];
}

export function isRecord(value: Json): boolean {
  return typeof value.type === "string" && ("sessionId" in value || "parentUuid" in value || "leafUuid" in value);
}

export function owns(file: string, head: Head): boolean {
  const segments = segmentsOf(file);
  if (sessionFolderIndex(segments) >= 0) return true;
  return file.endsWith(SUFFIX) && (segments.at(-3) === "projects" || isRecord(findRecord(head(file), isRecord)));
}

/** For a file inside a session's folder, that folder's position in the path; otherwise -1. */
function sessionFolderIndex(segments: string[]): number {
  const side = segments.slice(0, -1).findLastIndex((segment) => SIDE_FOLDERS.includes(segment));
  const projects = segments.slice(0, -2).lastIndexOf("projects");
  if (projects >= 0 && projects + 3 === segments.length) return -1;
  if (side > 0 && side > projects) return side - 1;
  const isSession = WHOLE_UUID.test(segments[projects + 2] ?? "") && projects >= 0;
  return isSession ? projects + 2 : -1;
}

export function identify(file: string, head: Head): FileIdentity {
  const segments = segmentsOf(file);
  const base = path.basename(file);
  const inside = sessionFolderIndex(segments);
  const isAgent = base.startsWith("agent-") && base.endsWith(SUFFIX);
  const top = inside >= 0 ? inside : segments.length - 1;
  const folder = segments.slice(0, top).join(path.sep);
  const firstWith = (transcript: string, field: string): string =>
    asText(findRecord(head(transcript), (record) => asText(record[field]))[field]);

  // `--resume` goes by the file's name, and a resumed 1.0 session starts with records of the old id.
  const stem = base.slice(0, -SUFFIX.length);
  const session_id = segments[inside] ?? (WHOLE_UUID.test(stem) ? stem : firstWith(file, "sessionId") || stem);
  const role = isAgent ? "agent" : inside >= 0 || !base.endsWith(SUFFIX) ? "side" : "main";
  const transcript = role === "main" ? file : path.join(folder, path.basename(session_id) + SUFFIX);
  const cwd = firstWith(transcript, "cwd") || (isAgent ? firstWith(file, "cwd") : "") || null;
  const home = segments[top - 2] === "projects" || !cwd ? path.basename(folder) : folderName(cwd);
  const sideFormat: Format = base.endsWith(".meta.json") ? "document" : "opaque";
  const name = ["projects", home, ...segments.slice(top)].join("/");
  return { session_id, name, role, format: role === "side" ? sideFormat : "lines", cwd };
}
