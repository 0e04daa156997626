import fs from "node:fs";
import path from "node:path";
import { ROOT } from "./files.js";

const ADDON = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";

/** Copies the built package into a home, which runs that copy from then on. Returns its folder. */
export function copyOfPackage(home, { addon = true } = {}) {
  const folder = home.path("package");
  for (const name of addon ? ["dist", ADDON] : ["dist"])
    fs.cpSync(path.join(ROOT, name), path.join(folder, name), { recursive: true });
  home.bin = path.join(folder, "dist/session-recorder.cjs");
  return folder;
}
