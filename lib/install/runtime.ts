// The copy of the bundles and the addon that hooks run from, so that a deleted checkout cannot stop them.
//   runtime/<build>/    one build; never changed once it is in place
//   runtime/hook.sh     what the harness's settings name; replaced atomically to switch builds
//   runtime/cli.sh      the same for the command, the MCP server and the skill
// On Windows the two are .cjs files that Node runs.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { HookName } from "../harness/harness.js";
import { homeFolder, inHome } from "../home/places.js";
import { addonPath, isAddonUsable } from "../store/open.js";
import { ADDON_FILE, BUILD_FOLDER, type BuildInfo, buildInfo, CLI_SCRIPT } from "../system/build.js";
import { writeCodeCaches } from "../system/code-cache.js";
import {
  entriesOf,
  makePrivateFolder,
  PRIVATE_FILE,
  PRIVATE_FOLDER,
  readText,
  temporaryName,
  writeAtomically,
} from "../system/files.js";
import { shellWord } from "../system/shell.js";
import { versionRank } from "../system/version.js";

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

function launcherText(script: string, isHook: boolean): string {
  if (IS_WINDOWS)
    return `process.env.SESSION_RECORDER_HOME ||= ${JSON.stringify(homeFolder())};\nrequire(${JSON.stringify(script)});\n`;
  return [
    "#!/bin/sh",
    "# Written by session-recorder install.",
    `node=${shellWord(process.execPath)}`,
    '[ -x "$node" ] || node=node',
    `[ -n "$SESSION_RECORDER_HOME" ] || export SESSION_RECORDER_HOME=${shellWord(homeFolder())}`,
    // A project's NODE_OPTIONS can break Node, and extra certificates double its start-up.
    isHook ? "unset NODE_OPTIONS NODE_EXTRA_CA_CERTS" : "unset NODE_EXTRA_CA_CERTS",
    `exec "$node" ${shellWord(script)} "$@"`,
    "",
  ].join("\n");
}

/** The folder of the build that hooks run now. */
function activeRuntime(): string | undefined {
  const name = /[\\/](build-[\w.-]+)[\\/]+hook\.cjs/.exec(readText(launcher("hook")) ?? "")?.[1];
  return name && path.join(inHome("runtime"), name);
}

function ownBuild(): BuildInfo {
  const build = buildInfo();
  if (!build) throw new Error(`${BUILD_FOLDER} holds no build. Run "npm run build".`);
  return build;
}

/** Copies this build beside the store and points the launchers at it. Hooks that fire meanwhile run the old one. */
export function installRuntime(): void {
  const previous = activeRuntime();
  const addon = isAddonUsable() ? addonPath() : undefined;
  const name = `build-${ownBuild().id}-${process.version}${addon ? "" : "-no-addon"}`;
  const files = new Map(
    entriesOf(BUILD_FOLDER)
      .filter((it) => !it.name.endsWith(".cache"))
      .map((it) => [it.name, path.join(BUILD_FOLDER, it.name)]),
  );
  if (addon) files.set(ADDON_FILE, addon);
  const isIntact = (folder: string): boolean =>
    [...files].every(
      ([file, source]) =>
        fs.existsSync(path.join(folder, file)) &&
        fs.readFileSync(source).equals(fs.readFileSync(path.join(folder, file))),
    );

  let folder = previous && path.basename(previous).startsWith(name) ? previous : path.join(inHome("runtime"), name);
  if (!isIntact(folder)) {
    if (fs.existsSync(folder)) folder = path.join(inHome("runtime"), `${name}-${Date.now()}`);
    const staging = temporaryName(folder);
    makePrivateFolder(staging);
    for (const [file, source] of files)
      fs.writeFileSync(path.join(staging, file), fs.readFileSync(source), { mode: PRIVATE_FILE, flush: true });
    writeCodeCaches(staging, PRIVATE_FILE);
    fs.renameSync(staging, folder);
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

/** After an upgrade of the package, the first command brings the hooks along. It never takes them back a version. */
export function refreshRuntime(): void {
  const active = activeRuntime();
  const [installed, own] = [active ? buildInfo(active) : undefined, buildInfo()];
  if (!installed || !own || installed.id === own.id || !isAddonUsable()) return;
  if ((versionRank(own.version) ?? 0) >= (versionRank(installed.version) ?? 0)) installRuntime();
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
