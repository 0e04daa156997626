import os from "node:os";
import { getNodeValue, parseTree } from "jsonc-parser";
import { readText } from "../platform/files.js";
import { type FolderPattern, parseFolderPattern } from "../platform/folder-pattern.js";
import { errorMessage } from "../util/errors.js";
import { parseSettings } from "../util/json-file.js";
import { inHome } from "./places.js";

/** Keys that people and editors add to any JSON file. */
const REMARK = /^(?:\$schema|\/\/.*|\$?comment)$/;

export interface Config {
  /** What the team types to end a session, such as `/wrap-up`. */
  endCommand: string | undefined;
  /** More curated memory. A relative path is looked up in each project. */
  memoryPaths: string[];
  /** The folders whose sessions are not recorded. */
  excludeProjects: FolderPattern[];
  /** What could not be understood. It may have been an exclusion, so nothing is recorded while there is a problem. */
  problem: string | undefined;
}

export function defaultConfig(): Config {
  return { endCommand: undefined, memoryPaths: [], excludeProjects: [], problem: undefined };
}

export function readConfig(): Config {
  const file = inHome("config");
  const config = defaultConfig();
  const attempt = (step: () => void, prefix = ""): void => {
    try {
      step();
    } catch (error) {
      config.problem ??= `Nothing is recorded until the settings are mended. ${prefix}${errorMessage(error)}`;
    }
  };
  attempt(() => {
    for (const [key, value] of settingsIn(file)) attempt(() => apply(config, key, value), `${file}: `);
  });
  return config;
}

/** A key that is written twice comes twice, so that a second list of exclusions does not cancel the first. */
function settingsIn(file: string): [key: string, value: unknown][] {
  const text = readText(file);
  if (text === undefined) return [];
  parseSettings(file, text, { comments: true });
  const properties = parseTree(text.trim(), [], { allowTrailingComma: true })?.children ?? [];
  return properties.map(({ children = [] }) => children.map(getNodeValue) as [string, unknown]);
}

function apply(config: Config, key: string, value: unknown): void {
  const texts = (): string[] =>
    [value ?? []].flat().flatMap((item: unknown) => {
      if (typeof item !== "string") throw new Error(`"${key}" must be text or a list of texts.`);
      return item.trim() || [];
    });
  const name = key.replace(/[\s_-]|s\s*$/gi, "").toLowerCase();
  if (name === "endcommand") config.endCommand = texts()[0];
  else if (name === "memorypath") config.memoryPaths.push(...texts());
  else if (/^excluded?project$/.test(name))
    config.excludeProjects.push(...texts().map((it) => parseFolderPattern(it, os.homedir())));
  else if (!REMARK.test(name))
    throw new Error(`"${key}" is not a setting. Use endCommand, memoryPaths or excludeProjects.`);
}
