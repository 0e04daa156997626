// The copy of the bundles and the addon that hooks run from, so that a deleted checkout cannot stop them.
//   runtime/<build>/    one build; never changed once it is in place
//   runtime/hook.sh     what the harness's settings name; replaced atomically to switch builds
//   runtime/cli.sh      the same for the command, the MCP server and the skill
// On Windows the two are .cjs files that Node runs.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { HookName } from "../../harness/harness.js";
import { homeFolder, inHome } from "../../home/places.js";
import { ADDON_FILE, BUILD_FOLDER, type BuildInfo, buildInfo, CLI_SCRIPT } from "../../platform/build.js";
import { entriesOf, PRIVATE_FOLDER, readText, writeAtomically } from "../../platform/files.js";
import { shellWord } from "../../platform/shell.js";
import { isAddonUsable } from "../../store/open.js";
import { versionRank } from "../../util/version.js";
import { isCopyOf, isSound, ownFiles, writeCopy } from "./runtime-files.js";

const IS_WINDOWS = process.platform === "win32";
const OWN_HOOK = /[\\/]runtime[\\/]hook\.(?:sh|cjs)['"]? (?:stop|session-end|pre-compact|session-start) \w+/;

export function launcher(name: "hook" | "cli"): string {
  return path.join(inHome("runtime"), `${name}.${IS_WINDOWS ? "cjs" : "sh"}`);
}

/** The program and arguments that run the command from the runtime copy. */
export function cliCommand(): [string, string] {
  return [IS_WINDOWS ? "node" : "sh", launcher("cli")];
}

/** As a line for whichever shell a harness uses. On Windows it must suit cmd, PowerShell and Git Bash alike. */
export function launcherLine(name: "hook" | "cli"): string {
  return IS_WINDOWS ? `node "${launcher(name).replaceAll("\\", "/")}"` : `sh ${shellWord(launcher(name))}`;
}

/** It succeeds silently even with the runtime gone: exit 2 or 127 would send the model round in a loop. */
export function hookCommand(hook: HookName, harness: string): string {
  return `${launcherLine("hook")} ${hook} ${harness}${IS_WINDOWS ? "" : " 2>/dev/null || true"}`;
}

export function isOwnHookCommand(command: string): boolean {
  return OWN_HOOK.test(command);
}

/** A hook always exits with 0. So when it does not, it could not start, and its launcher must speak for it. */
const CANNOT_START = "The hooks cannot start: their runtime is damaged, or Node is missing.";
const CANNOT_START_NOTICE = JSON.stringify({
  systemMessage: `Session Recorder: recording has been failing. ${CANNOT_START} Run "session-recorder doctor --fix".`,
});

function launcherText(script: string, isHook: boolean): string {
  return `${(IS_WINDOWS ? nodeLauncher : shellLauncher)(script, isHook).join("\n")}\n`;
}

function shellLauncher(script: string, isHook: boolean): string[] {
  const start = [
    "#!/bin/sh",
    "# Written by session-recorder install.",
    `node=${shellWord(process.execPath)}`,
    '[ -x "$node" ] || node=node',
    `[ -n "$SESSION_RECORDER_HOME" ] || export SESSION_RECORDER_HOME=${shellWord(homeFolder())}`,
  ];
  const run = `"$node" ${shellWord(script)} "$@"`;
  // A project's NODE_OPTIONS can break Node, and extra certificates double its start-up.
  if (!isHook) return [...start, "unset NODE_EXTRA_CA_CERTS", `exec ${run}`];
  return [
    ...start,
    "unset NODE_OPTIONS NODE_EXTRA_CA_CERTS",
    run,
    "# The other codes mean that the hook was told to stop: SIGHUP, SIGINT, SIGKILL, SIGTERM.",
    "case $? in 0 | 129 | 130 | 137 | 143) exit 0 ;; esac",
    `[ "$1" != session-start ] || echo ${shellWord(CANNOT_START_NOTICE)}`,
    "umask 077",
    // Each line replaces the last, since nothing would trim a log while no hook runs.
    `echo ${shellWord(CANNOT_START)} >"$SESSION_RECORDER_HOME/${path.basename(inHome("cannotStart"))}"`,
  ];
}

function nodeLauncher(script: string, isHook: boolean): string[] {
  const start = `process.env.SESSION_RECORDER_HOME ||= ${JSON.stringify(homeFolder())};`;
  const run = `require(${JSON.stringify(script)});`;
  if (!isHook) return [start, run];
  return [
    start,
    'process.on("exit", (code) => {',
    "  if (code === 0) return;",
    "  process.exitCode = 0;",
    `  if (process.argv[2] === "session-start") require("fs").writeSync(1, ${JSON.stringify(CANNOT_START_NOTICE)});`,
    `  require("fs").writeFileSync(${JSON.stringify(inHome("cannotStart"))}, ${JSON.stringify(CANNOT_START)});`,
    "});",
    run,
  ];
}

/** The folder of the build that hooks run now. */
function activeRuntime(): string | undefined {
  const name = /[\\/](build-[\w.-]+)[\\/]+hook\.cjs/.exec(readText(launcher("hook")) ?? "")?.[1];
  return name && path.join(inHome("runtime"), name);
}

/** Whether any file that the hooks run from is missing, or has changed since it was installed. */
export function isRuntimeDamaged(): boolean {
  const folder = activeRuntime();
  // Another version may keep other checksums, or none.
  const isOtherBuild = folder && !path.basename(folder).startsWith(`build-${ownBuild().id}-`);
  return !folder || (!isOtherBuild && !isSound(folder));
}

function ownBuild(): BuildInfo {
  const build = buildInfo();
  if (!build) throw new Error(`${BUILD_FOLDER} holds no build. Run "npm run build".`);
  return build;
}

/** Copies this build beside the store and points the launchers at it. Hooks that fire meanwhile run the old one. */
export function installRuntime(): void {
  const previous = activeRuntime();
  const files = ownFiles();
  const name = `build-${ownBuild().id}-${process.version}${files.has(ADDON_FILE) ? "" : "-no-addon"}`;
  let folder = previous && path.basename(previous).startsWith(name) ? previous : path.join(inHome("runtime"), name);
  if (!isCopyOf(files, folder)) {
    if (fs.existsSync(folder)) folder = path.join(inHome("runtime"), `${name}-${Date.now()}`);
    writeCopy(files, folder);
  }
  fs.chmodSync(homeFolder(), PRIVATE_FOLDER);
  writeAtomically(launcher("hook"), launcherText(path.join(folder, "hook.cjs"), true));
  writeAtomically(launcher("cli"), launcherText(path.join(folder, CLI_SCRIPT), false));
  // The previous build stays for the processes that are running it.
  if (previous !== folder) removeBuilds([folder, previous, BUILD_FOLDER]);
}

function removeBuilds(kept: (string | undefined)[]): void {
  for (const entry of entriesOf(inHome("runtime"))) {
    const folder = path.join(inHome("runtime"), entry.name);
    if (entry.isDirectory() && !kept.includes(folder)) removeIfUnused(folder);
  }
}

/** Windows refuses to delete a loaded addon. It goes at the next install. */
function removeIfUnused(folder: string): void {
  try {
    fs.rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    if (!IS_WINDOWS) throw error;
  }
}

/** After an upgrade of the package, the first command brings the hooks along. It never takes them back a version. Returns whether it did. */
export function refreshRuntime(): boolean {
  const active = activeRuntime();
  const [installed, own] = [active ? buildInfo(active) : undefined, buildInfo()];
  if (!installed || !own || installed.id === own.id || !isAddonUsable()) return false;
  if ((versionRank(own.version) ?? 0) < (versionRank(installed.version) ?? 0)) return false;
  installRuntime();
  return true;
}

/** Where a program is on PATH. The folders that npm and npx add for one run do not count. */
export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => folder && !folder.includes("node_modules"));
  const names = IS_WINDOWS ? [`${name}.exe`, `${name}.cmd`] : [name];
  return folders.flatMap((folder) => names.map((it) => path.join(folder, it))).find((file) => fs.existsSync(file));
}

function shimFile(): string {
  return path.join(os.homedir(), ".local", "bin", IS_WINDOWS ? "session-recorder.cmd" : "session-recorder");
}

function shimText(): string {
  return IS_WINDOWS ? `@${launcherLine("cli")} %*\r\n` : `#!/bin/sh\nexec ${launcherLine("cli")} "$@"\n`;
}

function isOwnShim(): boolean {
  return /^(?:#!\/bin\/sh\nexec sh|@node) .*[\\/]runtime[\\/]cli\.(?:sh|cjs)/.test(readText(shimFile()) ?? "");
}

/** Makes `session-recorder` a command. Returns the line that the person must still run, if any. */
export function installCommand(): string | undefined {
  const folder = path.dirname(shimFile());
  if (isOwnShim() || (!findProgram("session-recorder") && !fs.existsSync(shimFile()))) {
    fs.mkdirSync(folder, { recursive: true });
    writeAtomically(shimFile(), shimText(), 0o755);
  }
  if (findProgram("session-recorder")) return undefined;
  return IS_WINDOWS ? `$env:Path += ";${folder}"` : 'export PATH="$HOME/.local/bin:$PATH"';
}

export function removeRuntime(): void {
  if (isOwnShim()) fs.rmSync(shimFile());
  removeIfUnused(inHome("runtime"));
}
