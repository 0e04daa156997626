// Registers the recorder with harnesses, and takes it out again.
import fs from "node:fs";
import path from "node:path";
import type { Harness } from "../../harness/harness.js";
import { DEFAULT_HARNESS, HARNESSES, harnessNamed } from "../../harness/index.js";
import { knownRoots } from "../../harness/roots.js";
import { type Install, readInstalls, writeInstalls } from "../../home/installs.js";
import { homeFolder } from "../../home/places.js";
import { placeOf } from "../../platform/checkouts.js";
import { entriesOf } from "../../platform/files.js";
import { errorMessage } from "../../util/errors.js";
import { findProgram, installRuntime, removeRuntime } from "./runtime.js";
import { applyUnderLocks, Edits, setHooks, setMcpServer } from "./settings-file.js";
import { setSkill } from "./skill.js";

/** An option that is undefined stays as the last install left it. */
export interface InstallOptions {
  harness?: string;
  /** The folder to install in, for `--scope local`. */
  folder: string | null;
  backfill: boolean;
  recall?: boolean;
  mcp?: boolean;
  dryRun: boolean;
}

/** What was done for one harness. A problem with one does not stop the others. */
export interface InstallResult {
  harness: Harness;
  settingsFile: string;
  changedFiles: string[];
  notes: string[];
  problem?: string;
}

export function harnessesPresent(): Harness[] {
  const present = HARNESSES.filter((harness) => fs.existsSync(harness.root()) || findProgram(harness.setup.program));
  return present.length > 0 ? present : [DEFAULT_HARNESS];
}

/** Gives a function that reads the harness's files and makes them match `install`, or hold nothing of the recorder. */
function planner(install: Install, isWanted: boolean): () => Promise<Edits> {
  const { root, folder } = install;
  const harness = harnessNamed(install.harness);
  const settings = harness.setup.hookSettings(root, folder);
  // This may start the harness to ask its version, which must not happen under the harness's own lock.
  const events = isWanted ? settings.events() : {};
  return async () => {
    const edits = new Edits(install.foundEmpty);
    setHooks(edits, harness.name, settings, events);
    await setMcpServer(edits, harness.setup.mcpSettings(root, folder), isWanted && install.mcp);
    const skill = harness.setup.skillFile?.(root, folder);
    if (isWanted && settings.nextStep) edits.notes.push(settings.nextStep);
    if (skill && !setSkill(edits, skill, isWanted) && isWanted)
      edits.notes.push(`${skill} is your own, so /rescue was not added.`);
    return edits;
  };
}

/** Applies one install's edits. The runtime and the record go first, so that no hook fires without them. */
export async function register(install: Install, dryRun: boolean): Promise<InstallResult> {
  const outcome: InstallResult = {
    harness: harnessNamed(install.harness),
    settingsFile: install.settingsFile,
    changedFiles: [],
    notes: [],
  };
  try {
    const plan = planner(install, true);
    // A file that cannot be edited is found here, before anything is written.
    let edits = await plan();
    if (!dryRun) {
      installRuntime();
      edits = await applyUnderLocks(plan, ({ foundEmpty }) => {
        const others = (readInstalls() ?? []).filter((other) => other.settingsFile !== install.settingsFile);
        writeInstalls([...others, { ...install, foundEmpty: [...foundEmpty] }]);
      });
    }
    return { ...outcome, changedFiles: edits.changedFiles(), notes: edits.notes };
  } catch (error) {
    return { ...outcome, problem: errorMessage(error) };
  }
}

function freshInstall(harness: Harness, root: string, folder: string | null): Install {
  const settingsFile = harness.setup.hookSettings(root, folder).file;
  const project = folder && placeOf(folder).project;
  return {
    harness: harness.name,
    root,
    settingsFile,
    folder,
    project,
    since: Date.now(),
    recall: false,
    mcp: false,
    foundEmpty: [],
  };
}

export async function install(options: InstallOptions): Promise<InstallResult[]> {
  const outcomes: InstallResult[] = [];
  for (const harness of options.harness ? [harnessNamed(options.harness)] : harnessesPresent()) {
    const fresh = freshInstall(harness, harness.root(), options.folder);
    const base = readInstalls()?.find((earlier) => earlier.settingsFile === fresh.settingsFile) ?? fresh;
    const chosen = {
      since: options.backfill ? 0 : base.since,
      recall: options.recall ?? base.recall,
      mcp: options.mcp ?? base.mcp,
    };
    outcomes.push(await register({ ...base, ...chosen }, options.dryRun));
  }
  return outcomes;
}

/** Also looks in each harness's user settings, in case the record of installs was lost. */
export async function uninstall(only: string | undefined): Promise<InstallResult[]> {
  const recorded = readInstalls() ?? [];
  const unrecorded = knownRoots(only).map(({ harness, root }) => freshInstall(harness, root, null));
  const targets = new Map(
    [...unrecorded, ...recorded.filter((it) => (only ?? it.harness) === it.harness)].map((it) => [it.settingsFile, it]),
  );
  const outcomes: InstallResult[] = [];
  for (const target of targets.values()) {
    const harness = harnessNamed(target.harness);
    const outcome: InstallResult = { harness, settingsFile: target.settingsFile, changedFiles: [], notes: [] };
    try {
      const edits = await applyUnderLocks(planner(target, false));
      removeEmptyFolders(harness.setup.skillFile?.(target.root, target.folder));
      outcomes.push({ ...outcome, changedFiles: edits.changedFiles() });
    } catch (error) {
      if (recorded.includes(target)) outcomes.push({ ...outcome, problem: errorMessage(error) });
    }
  }
  const remaining = recorded.filter(
    (it) => !outcomes.some((done) => done.settingsFile === it.settingsFile && !done.problem),
  );
  if (fs.existsSync(homeFolder())) writeInstalls(remaining);
  if (remaining.length === 0) removeRuntime();
  return outcomes;
}

/** The skill's own folder, and `skills/` if that was all it held. */
function removeEmptyFolders(skillFile: string | undefined): void {
  for (const folder of skillFile ? [path.dirname(skillFile), path.dirname(path.dirname(skillFile))] : []) {
    if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && entriesOf(folder).length === 0)
      fs.rmdirSync(folder);
  }
}
