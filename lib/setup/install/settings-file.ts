// A harness's settings file, in which the recorder is a guest.
import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import type { HookSettings, McpSettings } from "../../harness/harness.js";
import { PRIVATE_FILE, realPath, unlessMissing, writeAtomically } from "../../platform/files.js";
import { asList, asObject, asText } from "../../util/json.js";
import { parseSettings } from "../../util/json-file.js";
import { withLocks } from "./file-locks.js";
import { type JsonPath, JsonText } from "./json-edit.js";
import { cliCommand, hookCommand, isOwnHookCommand } from "./runtime.js";

const SERVER_NAME = "session-recorder";
const MAX_LINK_HOPS = 16;

/** Changes files in memory first, so that nothing is written unless all of it can be. */
export class Edits {
  /** Files and keys that were there but empty, as `file` and `file#key.key`. */
  readonly foundEmpty: Set<string>;
  /** What the person should be told about these edits. */
  readonly notes: string[] = [];
  private readonly files = new Map<string, { before: string | undefined; after: string | undefined }>();

  constructor(foundEmpty: readonly string[] = []) {
    this.foundEmpty = new Set(foundEmpty);
  }

  read(file: string): string | undefined {
    const known = this.files.get(file);
    if (known) return known.after;
    const bytes = unlessMissing(() => fs.readFileSync(file));
    if (bytes && !isUtf8(bytes)) throw new Error(`${file} is not UTF-8. Save it as UTF-8 and try again.`);
    this.files.set(file, { before: bytes?.toString(), after: bytes?.toString() });
    return bytes?.toString();
  }

  /** Undefined deletes the file. */
  write(file: string, text: string | undefined): void {
    this.read(file);
    this.files.set(file, { before: this.files.get(file)?.before, after: text });
  }

  /** Edits a JSON file. Afterwards, those of `containers` that the edit left empty are removed, and so is the file. */
  editJson(file: string, comments: boolean, containers: JsonPath[], edit: (json: JsonText) => void): void {
    const before = this.read(file);
    parseSettings(file, before ?? "", { comments });
    const json = new JsonText(file, before ?? "");
    const untouched = json.text;
    const label = (container: JsonPath): string => `${file}#${container.join(".")}`;
    for (const container of [...containers, []])
      if (before !== undefined && json.isEmpty(container)) this.foundEmpty.add(label(container));
    edit(json);
    if (json.text === untouched) return;
    const isLeftOver = (container: JsonPath): boolean =>
      json.isEmpty(container) && !this.foundEmpty.has(label(container));
    for (const container of containers) if (isLeftOver(container)) json.remove(container);
    this.write(file, isLeftOver([]) && json.text.trim() === "{}" ? undefined : json.text);
  }

  changedFiles(): string[] {
    return [...this.files].filter(([, { before, after }]) => before !== after).map(([file]) => file);
  }

  apply(): void {
    for (const file of this.changedFiles()) {
      const text = this.files.get(file)?.after;
      const target = linkTarget(file);
      if (text === undefined && target === realPath(path.dirname(file)) + path.sep + path.basename(file))
        fs.rmSync(file);
      else replace(target, text ?? "{}\n");
    }
  }
}

/**
 * Applies the edits that `plan` makes. A harness may be rewriting the same files, so `plan` runs again, and reads them
 * again, once their locks are held. `beforeWriting` also runs under the locks.
 */
export async function applyUnderLocks(
  plan: () => Promise<Edits>,
  beforeWriting?: (edits: Edits) => void,
): Promise<Edits> {
  const locked = new Set<string>();
  for (;;) {
    const applied = await withLocks(locked, async () => {
      const edits = await plan();
      const unlocked = edits.changedFiles().filter((file) => !locked.has(file));
      for (const file of unlocked) locked.add(file);
      if (unlocked.length > 0) return undefined;
      beforeWriting?.(edits);
      edits.apply();
      return edits;
    });
    if (applied) return applied;
  }
}

/** Follows a link even to a file that does not exist yet, so that the link stays a link. */
function linkTarget(file: string): string {
  let target = file;
  for (let hop = 0; hop < MAX_LINK_HOPS && fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink(); hop++) {
    target = path.resolve(realPath(path.dirname(target)), fs.readlinkSync(target));
  }
  return realPath(target);
}

function replace(file: string, text: string): void {
  const old = fs.statSync(file, { throwIfNoEntry: false });
  writeAtomically(file, text, old ? old.mode & 0o7777 : PRIVATE_FILE);
  if (old && process.getuid?.() === 0) fs.chownSync(file, old.uid, old.gid);
}

/** The recorder's own entries in a settings file, last first, so that removing one does not move the others. */
export function ownHooks(hooks: unknown): { event: string; path: JsonPath; command: string }[] {
  return Object.entries(asObject(hooks))
    .flatMap(([event, groups]) =>
      asList(groups).flatMap((group, groupIndex) =>
        asList(asObject(group).hooks).map((entry, index) => ({
          event,
          path: ["hooks", event, groupIndex, "hooks", index],
          command: asText(asObject(entry).command),
        })),
      ),
    )
    .filter(({ command }) => isOwnHookCommand(command))
    .reverse();
}

/** Makes the file hold exactly one entry for each of `events`. One that is there keeps its place, which Codex's approval goes by. */
export function setHooks(
  edits: Edits,
  harness: string,
  settings: HookSettings,
  events: ReturnType<HookSettings["events"]>,
): void {
  const present = Object.keys(asObject(parseSettings(settings.file, edits.read(settings.file) ?? "", settings).hooks));
  const containers = [...new Set([...present, ...Object.keys(events)])].map((event) => ["hooks", event]);
  edits.editJson(settings.file, settings.comments, [...containers, ["hooks"]], (json) => {
    const missing = new Map(Object.entries(events));
    for (const { event, path: entry } of ownHooks(json.get(["hooks"]))) {
      const hook = missing.get(event);
      missing.delete(event);
      if (hook) json.set(entry, settings.entry(hookCommand(hook, harness), event));
      else json.remove(asList(json.get(entry.slice(0, -1))).length > 1 ? entry : entry.slice(0, -2));
    }
    for (const [event, hook] of missing)
      json.set(["hooks", event, -1], { hooks: [settings.entry(hookCommand(hook, harness), event)] });
  });
}

export async function setMcpServer(
  edits: Edits,
  { file, syntax, table }: McpSettings,
  isWanted: boolean,
): Promise<void> {
  const [command, script] = cliCommand();
  const server = { command, args: [script, "mcp"] };
  if (!isWanted && !edits.read(file)?.includes(SERVER_NAME)) return;
  if (syntax === "toml") return setTomlTable(edits, file, table.join("."), isWanted ? server : undefined);
  const containers = table.map((_, index) => table.slice(0, table.length - index));
  const entry = [...table, SERVER_NAME];
  edits.editJson(file, syntax === "jsonc", containers, (json) =>
    isWanted ? json.set(entry, { ...asObject(json.get(entry)), ...server }) : json.remove(entry),
  );
}

async function setTomlTable(edits: Edits, file: string, parent: string, server: object | undefined): Promise<void> {
  const toml = await import("smol-toml");
  const parse = (text: string): unknown => {
    try {
      return toml.parse(text.replace(/^\uFEFF/, ""))[parent];
    } catch (error) {
      const line = error instanceof toml.TomlError ? `, line ${error.line}` : "";
      throw new Error(`${file}${line}: not valid TOML, or "${parent}" cannot take a table. Mend it and try again.`);
    }
  };
  const before = edits.read(file) ?? "";
  const current = asObject(asObject(parse(before))[SERVER_NAME]);
  if (server && JSON.stringify({ command: current.command, args: current.args }) === JSON.stringify(server)) return;
  const eol = before.includes("\r\n") ? "\r\n" : "\n";
  // The table and its sub-tables, each up to its last setting: comments after that belong to what follows.
  const ownTable = new RegExp(
    `(?:\\r?\\n)?^\\[${parent}\\."?${SERVER_NAME}"?(?:\\.[^\\]\\n]+)?\\].*(?:\\s*\\n(?![#[])[ \\t]*\\S.*)*(?:\\r?\\n)?`,
    "gm",
  );
  let after = before.replace(ownTable, "");
  if (server)
    after += `${after ? "\n" : ""}[${parent}.${SERVER_NAME}]\n${toml.stringify(server).trim()}\n`.replaceAll("\n", eol);
  parse(after);
  edits.write(file, after || undefined);
}
