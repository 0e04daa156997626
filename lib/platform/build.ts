import path from "node:path";
import { parseObject } from "../util/json.js";
import { readText } from "./files.js";

/** Filled in by scripts/build.ts. Absent when the sources run directly. */
declare const BUNDLED: boolean | undefined;

/** The folder of the built bundles: `dist/`, or the runtime copy beside the store. */
export const BUILD_FOLDER: string = typeof BUNDLED === "undefined" ? path.join(__dirname, "../../dist") : __dirname;

export const CLI_SCRIPT = "session-recorder.cjs";
export const ADDON_FILE = "better_sqlite3.node";

export interface BuildInfo {
  version: string;
  /** A hash of the bundles. */
  id: string;
}

export function buildInfo(folder: string = BUILD_FOLDER): BuildInfo | undefined {
  return parseObject(readText(path.join(folder, "build.json")) ?? "") as BuildInfo | undefined;
}
