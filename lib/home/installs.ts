import { readText, writeAtomically } from "../system/files.js";
import { asList, parseObject } from "../system/json.js";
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

/** Undefined where `install` never ran, and empty after `uninstall`. */
export function readInstalls(): Install[] | undefined {
  const record = parseObject(readText(inHome("installs")) ?? "");
  return record && (asList(record.installs) as Install[]);
}

export function writeInstalls(installs: Install[]): void {
  writeAtomically(inHome("installs"), `${JSON.stringify({ installs }, null, 2)}\n`);
}
