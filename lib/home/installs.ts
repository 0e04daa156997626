import { readText, writeAtomically } from "../platform/files.js";
import { asList, type Json, parseObject } from "../util/json.js";
import { inHome } from "./places.js";

/** One settings file that holds the recorder's hooks. */
export interface Install {
  harness: string;
  /** The harness's own folder, such as `~/.claude`. */
  root: string;
  settingsFile: string;
  /** For `--scope local`: the folder whose settings hold the hooks, and the only project covered. */
  folder: string | null;
  project: string | null;
  /** Epoch milliseconds. A catch-up leaves alone the sessions that were last written before then. */
  since: number;
  recall: boolean;
  mcp: boolean;
  /** Files and keys that were there, empty, before `install`. `uninstall` removes any other that it empties. */
  foundEmpty: string[];
}

/** A harness's folder in which a hook has run, though `install` never named it. */
export interface HookedRoot {
  harness: string;
  root: string;
  /** The hook is not one that `install` wrote: a person or a plugin registered it. */
  isByHand: boolean;
}

function read(): Json {
  return parseObject(readText(inHome("installs")) ?? "") ?? {};
}

function write(installs: Install[] | undefined, hooked: HookedRoot[]): void {
  writeAtomically(inHome("installs"), `${JSON.stringify({ installs, hooked }, null, 2)}\n`);
}

/** Undefined where `install` never ran, and empty after `uninstall`. */
export function readInstalls(): Install[] | undefined {
  const { installs } = read();
  return installs === undefined ? undefined : (asList(installs) as Install[]);
}

/** With the last install, the folders in which hooks have run are dropped too. */
export function writeInstalls(installs: Install[]): void {
  write(installs, installs.length > 0 ? readHookedRoots() : []);
}

export function readHookedRoots(): HookedRoot[] {
  return asList(read().hooked) as HookedRoot[];
}

export function addHookedRoot(added: HookedRoot): void {
  const others = readHookedRoots().filter(({ harness, root }) => harness !== added.harness || root !== added.root);
  write(readInstalls(), [...others, added]);
}
