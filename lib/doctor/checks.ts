// Whether recording works. The checks record and mend nothing.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import prettyBytes from "pretty-bytes";
import { findBacklog } from "../capture/catch-up.js";
import { Policy } from "../capture/policy.js";
import { Sink } from "../capture/sink.js";
import { harnessNamed } from "../harness/index.js";
import { type Root, retentionText } from "../harness/roots.js";
import { readHealth } from "../home/health.js";
import { type Install, readInstalls } from "../home/installs.js";
import { homeFolder, inHome } from "../home/places.js";
import { harnessesPresent } from "../install/install.js";
import { ownHooks } from "../install/settings-file.js";
import { archivedPieces } from "../store/archive.js";
import type { Db } from "../store/db.js";
import { fallbackBatches } from "../store/fallback.js";
import { allFiles, type StoredFile } from "../store/files.js";
import { structuralFault, syncToDisk } from "../store/maintenance.js";
import { asStoreError, type Trouble } from "../store/open.js";
import { countTurns } from "../store/queries.js";
import { errorMessage } from "../system/errors.js";
import { filesUnder, readText, spelledAsOnDisk } from "../system/files.js";
import { asText, parseObject } from "../system/json.js";
import { parseSettings } from "../system/json-file.js";
import { shortPath } from "../system/paths.js";
import { counted, distinct } from "../system/text.js";
import { DAY_MS, localTime } from "../system/time.js";

const LOCK_WAIT_MS = 2000;
const PROBE_TIMEOUT_MS = 20_000;
const FIX = 'Run "session-recorder doctor --fix".';

export interface Finding {
  check: string;
  /** A `note` is worth knowing, but recording works. */
  level: "ok" | "note" | "problem";
  text: string;
  cure?: string;
  /** What `--fix` does about it. */
  remedy?: "reinstall" | "replace-store" | "catch-up" | "permissions";
}

export async function examine(): Promise<Finding[]> {
  const installs = readInstalls() ?? [];
  const sink = new Sink({ waitMs: LOCK_WAIT_MS });
  try {
    const roots = installs.map(({ harness, root }) => ({ harness: harnessNamed(harness), root }));
    return [
      ...checkHooks(installs),
      ...checkHistory(),
      ...(await checkStore(sink)),
      ...checkSettingsAndBacklog(sink, installs),
      checkFallback(),
      ...checkFolder(),
      ...(roots.length > 0 ? roots : harnessesPresent().map((harness) => ({ harness, root: harness.root() }))).map(
        checkRetention,
      ),
    ];
  } finally {
    sink.close();
  }
}

function checkHooks(installs: Install[]): Finding[] {
  const level = installs.length === 0 ? "problem" : "note";
  const absent = harnessesPresent().filter((harness) => !installs.some((install) => install.harness === harness.name));
  return [
    ...installs.map(checkInstall),
    ...absent.map((harness): Finding => {
      const cure = `Run "session-recorder install${level === "note" ? ` --harness ${harness.name}` : ""}".`;
      return { check: harness.label, level, text: "no hooks are installed", cure };
    }),
  ];
}

function checkInstall(install: Install): Finding {
  const harness = harnessNamed(install.harness);
  const settings = harness.hookSettings(install.root, install.folder);
  const problem = (text: string, cure = FIX): Finding => ({
    check: harness.label,
    level: "problem",
    text,
    cure,
    remedy: cure === FIX ? "reinstall" : undefined,
  });
  const where = shortPath(settings.file);
  if (install.folder && !fs.existsSync(install.folder))
    return { check: harness.label, level: "note", text: `${install.folder} had hooks, and is gone` };
  let hooks: ReturnType<typeof ownHooks>;
  try {
    hooks = ownHooks(parseSettings(settings.file, readText(settings.file) ?? "", settings).hooks);
  } catch (error) {
    return problem("its settings cannot be read, so no hook runs", errorMessage(error));
  }
  const missing = Object.keys(settings.events()).filter((event) => !hooks.some((hook) => hook.event === event));
  if (missing.length > 0) return problem(`no hook for ${missing.join(", ")} in ${where}`);

  const started = performance.now();
  const input = JSON.stringify({ session_recorder_probe: true });
  const { stdout } = spawnSync(hooks.at(-1)?.command ?? "", {
    shell: true,
    input,
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
  });
  const answer = parseObject(stdout ?? "");
  if (!answer) return problem(`the hooks in ${where} do not run: their runtime or Node is missing`);
  if ((answer.trouble as Trouble) === "addon")
    return problem("the hooks cannot load SQLite, and record to the JSON fallback");
  const obstacle = harness.obstacle?.(install.root, settings.file);
  if (obstacle) return problem(`${harness.label} does not run the hooks in ${where}`, obstacle);
  const text = `${counted(hooks.length, "hook")} in ${where}; a trial ran in ${Math.round(performance.now() - started)} ms`;
  return { check: harness.label, level: "ok", text };
}

function checkHistory(): Finding[] {
  const { lastSuccess, lastProblem, failure } = readHealth();
  const entry = failure ?? lastProblem;
  const error: Finding = {
    check: "Last error",
    level: "ok",
    text: entry ? `${localTime(entry.at)}, ${entry.message}` : "none",
  };
  return [
    { check: "Last success", level: "ok", text: lastSuccess ? localTime(lastSuccess) : "no hook has fired yet" },
    failure ? { ...error, level: "problem", cure: `Mend that cause. ${FIX}`, remedy: "catch-up" } : error,
  ];
}

async function checkStore(sink: Sink): Promise<Finding[]> {
  const { db } = sink;
  try {
    if (!db || sink.trouble) throw sink.trouble;
    // Only a write shows a lock or a read-only disk.
    syncToDisk(db);
    const fault = structuralFault(db);
    if (fault)
      return [
        {
          check: "Store",
          level: "problem",
          text: `${inHome("store")} is damaged: ${fault}`,
          cure: FIX,
          remedy: "replace-store",
        },
      ];
    const files = allFiles(db);
    for await (const piece of archivedPieces(db, files)) void piece;
    return [describeStore(db, files), checkParsing(files)];
  } catch (error) {
    const trouble = asStoreError(error);
    if (!trouble) throw error;
    const [text = "", ...cure] = trouble.message.split(/(?<=\.) /);
    const remedy =
      trouble.trouble === "damaged" ? "replace-store" : trouble.trouble === "outdated" ? "catch-up" : undefined;
    return [{ check: "Store", level: "problem", text, cure: cure.join(" ") || "Unset it.", remedy }];
  }
}

function describeStore(db: Db, files: StoredFile[]): Finding {
  const { turns, sessions } = countTurns(db, {});
  const archived = prettyBytes(files.reduce((sum, file) => sum + file.size, 0));
  return {
    check: "Store",
    level: "ok",
    text: `integrity checked: ${counted(turns, "turn")} in ${counted(sessions, "session")}, ${archived} archived`,
  };
}

function checkParsing(files: StoredFile[]): Finding {
  const damaged = files.filter((file) => file.skipped > 0);
  const skipped = damaged.reduce((sum, file) => sum + file.skipped, 0);
  const kinds = distinct(files.flatMap((file) => (file.unknown ? file.unknown.split(" ") : [])));
  const unsupported = files.filter((file) => file.format === "unsupported");
  const example = (list: StoredFile[]): string =>
    `${list.length > 1 ? "such as " : ""}${shortPath(asText(list.at(-1)?.path))}`;
  const notes = [
    skipped > 0 && `${counted(skipped, "line")} skipped as damaged or over 64 MiB (${example(damaged)})`,
    kinds.length > 0 && `unknown record kinds: ${kinds.join(", ")}`,
    unsupported.length > 0 &&
      `${counted(unsupported.length, "file")} in a format that cannot be parsed yet (${example(unsupported)})`,
  ].filter(Boolean);
  if (notes.length === 0) return { check: "Parsing", level: "ok", text: "no skipped lines, no unknown record kinds" };
  return { check: "Parsing", level: "note", text: `${notes.join("; ")}. All of it is archived.` };
}

function checkSettingsAndBacklog(sink: Sink, installs: Install[]): Finding[] {
  let policy: Policy;
  try {
    policy = new Policy();
  } catch (error) {
    return [
      {
        check: "Settings",
        level: "problem",
        text: "unreadable, so nothing is recorded until they are mended",
        cure: errorMessage(error),
      },
    ];
  }
  const unknown = policy.config.unknownKeys.map((key): Finding => {
    return {
      check: "Settings",
      level: "problem",
      text: `"${key}" in ${inHome("config")} means nothing`,
      cure: "Use endCommand, memoryPaths or excludeProjects.",
    };
  });
  const missing = policy.config.excludeProjects
    .filter((folder) => !fs.existsSync(spelledAsOnDisk(folder)))
    .map(
      (folder): Finding => ({ check: "Settings", level: "note", text: `the excluded folder ${folder} does not exist` }),
    );
  const { files, bytes } = findBacklog(sink, policy, installs);
  const days = Math.floor((Date.now() - (files[0]?.mtime ?? Date.now())) / DAY_MS);
  const text = `${counted(files.length, "file")} (${prettyBytes(bytes)}) not yet archived${days > 0 ? `; at risk, the oldest is ${counted(days, "day")} old` : ""}`;
  // The last lines of a running session always wait for the next hook.
  const backlog: Finding = {
    check: "Backlog",
    level: days > 0 ? "problem" : "note",
    text,
    cure: days > 0 ? FIX : undefined,
    remedy: "catch-up",
  };
  return [...unknown, ...missing, files.length > 0 ? backlog : { check: "Backlog", level: "ok", text: "none" }];
}

function checkFallback(): Finding {
  const { length } = fallbackBatches();
  if (length === 0) return { check: "Fallback", level: "ok", text: "not in use" };
  return {
    check: "Fallback",
    level: "problem",
    text: `${counted(length, "commit")} waiting to be merged into the store`,
    cure: FIX,
    remedy: "catch-up",
  };
}

function checkFolder(): Finding[] {
  const files = filesUnder(homeFolder()).flatMap((file) => fs.statSync(file, { throwIfNoEntry: false }) ?? []);
  const setAside = fs.existsSync(inHome("damaged"))
    ? `; damaged files are kept in ${shortPath(inHome("damaged"))}`
    : "";
  const size = prettyBytes(files.reduce((sum, file) => sum + file.size, 0));
  const findings: Finding[] = [
    { check: "Size on disk", level: "ok", text: `${size} in ${shortPath(homeFolder())}${setAside}` },
  ];
  if (process.platform !== "win32" && (fs.statSync(homeFolder(), { throwIfNoEntry: false })?.mode ?? 0) & 0o077) {
    findings.push({
      check: "Privacy",
      level: "problem",
      text: `other users can enter ${homeFolder()}`,
      cure: FIX,
      remedy: "permissions",
    });
  }
  if (fs.existsSync(inHome("forgetting"))) {
    findings.push({
      check: "Privacy",
      level: "problem",
      text: "a forget has not finished",
      cure: `Close other programs that read the store. ${FIX}`,
      remedy: "catch-up",
    });
  }
  if (fs.existsSync(inHome("cleaning")))
    findings.push({
      check: "Cleaning",
      level: "problem",
      text: "a clean has not finished",
      cure: FIX,
      remedy: "catch-up",
    });
  return findings;
}

function checkRetention(root: Root): Finding {
  const { days, setting } = root.harness.retention(root.root);
  const finding: Finding = { check: "Retention", level: "ok", text: retentionText(root) };
  return days !== null && days <= 0
    ? { ...finding, level: "problem", cure: `Set ${setting} to 1 or more: there is nothing to record otherwise.` }
    : finding;
}
