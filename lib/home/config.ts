import os from "node:os";
import { readText } from "../system/files.js";
import { parseSettings } from "../system/json-file.js";
import { expandPath } from "../system/paths.js";
import { inHome } from "./places.js";

export interface Config {
  /** What the team types to end a session, such as `/wrap-up`. */
  endCommand: string | undefined;
  /** More curated memory. A relative path is looked up in each project. */
  memoryPaths: string[];
  /** Absolute folders whose sessions are never recorded. */
  excludeProjects: string[];
  /** Keys that mean nothing, which `doctor` reports. */
  unknownKeys: string[];
}

/** Throws on a file that cannot be understood: recording without its exclusions would leak. */
export function readConfig(): Config {
  const file = inHome("config");
  const config: Config = { endCommand: undefined, memoryPaths: [], excludeProjects: [], unknownKeys: [] };
  const text = readText(file);
  if (text === undefined) return config;
  for (const [key, value] of Object.entries(parseSettings(file, text, { comments: true }))) {
    const texts = (): string[] =>
      [value ?? []].flat().flatMap((item: unknown) => {
        if (typeof item !== "string") throw new Error(`${file}: "${key}" must be text or a list of texts.`);
        return item.trim() || [];
      });
    const name = key.replace(/[\s_-]|s\s*$/gi, "").toLowerCase();
    if (name === "endcommand") config.endCommand = texts()[0];
    else if (name === "memorypath") config.memoryPaths = texts();
    else if (/^excluded?project$/.test(name))
      config.excludeProjects = texts().map((it) => expandPath(it, os.homedir()));
    else config.unknownKeys.push(key);
  }
  return config;
}
