// Where Gemini CLI keeps a session:
//   tmp/<slug>/chats/session-<minute>-<first 8 of id>.jsonl    the chat (.json before 0.47)
//   tmp/<slug>/chats/<session>/<subagent>.jsonl                subagents
// The chat names no folder: tmp/<slug>/.project_root or projects.json does.

import fs from "node:fs";
import path from "node:path";
import type { FileIdentity } from "../../model/file.js";
import { entriesOf, filesUnder, isVisible, readText } from "../../platform/files.js";
import { sha256Hex } from "../../util/hash.js";
import type { Json } from "../../util/json.js";
import { asList, asObject, asText, parseObject } from "../../util/json.js";
import type { Head, HookCall, Listing, Source, SourceRecord } from "../harness.js";
import { findRecord, segmentsOf, UUID } from "../shared/common.js";
import { retention } from "./settings.js";

const CHAT = /^session-.*\.jsonl?$/;
const NAMED_BY_GEMINI = /^session-\d{4}-\d\d-\d\dT[\d-]+-\w+\.jsonl?$/;
const WHOLE_UUID = new RegExp(`^${UUID.source}$`, "i");

function list(root: string): Listing {
  const listing: Listing = { files: [], folders: [] };
  for (const { name: slug } of entriesOf(path.join(root, "tmp"))) {
    if (!isVisible(slug)) continue;
    const chats = path.join(root, "tmp", slug, "chats");
    const entries = entriesOf(chats);
    const names = entries.map((entry) => entry.name).filter((name) => CHAT.test(name));
    const byIdStart = new Map(
      names
        .sort()
        .reverse()
        .map((name) => [/-(\w+)\.jsonl?$/.exec(name)?.[1], name]),
    );
    for (const name of names) listing.files.push(chats + path.sep + name);
    for (const { name } of entries.filter((entry) => entry.isDirectory())) {
      const owner = byIdStart.get(name.slice(0, 8));
      if (owner || WHOLE_UUID.test(name))
        listing.folders.push({ path: path.join(chats, name), owner: path.join(chats, owner ?? "?") });
    }
  }
  return listing;
}

/** After a resume the payload can name a short-lived stub, so every chat of the session is read. */
function sessionFiles(_root: string, { transcriptPath, sessionId }: HookCall): string[] {
  const chats = path.dirname(transcriptPath);
  const names = entriesOf(chats).filter(
    ({ name }) => name.includes(`-${sessionId.slice(0, 8)}.json`) && CHAT.test(name),
  );
  const named = fs.existsSync(transcriptPath) ? [transcriptPath] : [];
  return [
    ...named,
    ...names.map(({ name }) => path.join(chats, name)),
    ...filesUnder(path.join(chats, path.basename(sessionId)), isVisible),
  ];
}

function owns(file: string, head: Head): boolean {
  const segments = segmentsOf(file);
  const chats = segments.lastIndexOf("chats");
  const [first = "", ...rest] = chats < 0 ? [] : segments.slice(chats + 1);
  if (rest.length === 0 ? NAMED_BY_GEMINI.test(first) : WHOLE_UUID.test(first) && rest.every(isVisible)) return true;
  return /\.jsonl?$/.test(file) && "projectHash" in findRecord(head(file, formatOf(file)), () => true);
}

function formatOf(file: string): "lines" | "document" | "opaque" {
  return file.endsWith(".jsonl") ? "lines" : file.endsWith(".json") ? "document" : "opaque";
}

/** Project folders by path, each with its slug. */
export function registeredProjects(root: string): [folder: string, slug: string][] {
  const projects = asObject(parseObject(readText(path.join(root, "projects.json")) ?? "")?.projects);
  return Object.entries(projects).map(([folder, slug]) => [folder, asText(slug)]);
}

export function markedProject(slugFolder: string): string | undefined {
  return readText(path.join(slugFolder, ".project_root"))?.trim();
}

function identify(file: string, head: Head): FileIdentity {
  const segments = segmentsOf(file);
  const format = formatOf(file);
  const header = format === "opaque" ? {} : findRecord(head(file, format), () => true);
  const chats = segments.lastIndexOf("chats");
  const top = chats > 0 ? chats + 1 : segments.length - 1;
  const parent = top < segments.length - 1 ? segments[top] : undefined;
  const slugFolder = segments.slice(0, top - 1).join(path.sep);
  const slug = path.basename(slugFolder);
  // Up to 0.26 the folder is named after the hash of the project's path.
  const registered = (): string | undefined =>
    registeredProjects(path.join(slugFolder, "..", "..")).find(
      ([folder, itsSlug]) => itsSlug === slug || sha256Hex(folder) === header.projectHash,
    )?.[0];
  return {
    session_id: parent ?? (asText(header.sessionId) || path.basename(file)),
    name: ["tmp", slug, "chats", ...segments.slice(top)].join("/"),
    role: format === "opaque" ? "side" : parent || header.kind === "subagent" ? "agent" : "main",
    format,
    cwd: markedProject(slugFolder) || registered() || null,
  };
}

/** Up to 0.46 a chat is one document. Its other fields come last, because `lastUpdated` changes with every message. */
function recordsOf({ messages, ...fields }: Json): SourceRecord[] {
  const records = asList(messages)
    .map(asObject)
    .map((record, index) => ({ id: asText(record.id) || `${index}`, record, isStart: record.type === "user" }));
  return [...records, { id: "session", record: fields, isStart: false }];
}

export const source: Source = {
  folders: ["tmp"],
  list,
  sessionFiles,
  owns,
  identify,
  isOfFolder: (file, folder) => (file.name.split("/")[1] === sha256Hex(folder) ? "certainly" : undefined),
  recordsOf,
  memoryPaths: (_root, project) => [path.join(project, "GEMINI.md")],
  retention,
};
