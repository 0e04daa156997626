// The files of one runtime copy, and the record by which damage to them is found and mended.
import fs from "node:fs";
import path from "node:path";
import { crc32 } from "node:zlib";
import { ADDON_FILE, BUILD_FOLDER } from "../../platform/build.js";
import { areCodeCachesSound, writeCodeCaches } from "../../platform/code-cache.js";
import {
  entriesOf,
  makePrivateFolder,
  PRIVATE_FILE,
  readText,
  temporaryName,
  unlessMissing,
} from "../../platform/files.js";
import { addonPath, isAddonUsable } from "../../store/open.js";
import { parseObject } from "../../util/json.js";

const CHECKSUMS = "checksums.json";

/** By file name. `origin` is the package's own file, of which this is a copy. */
type Checksums = Record<string, { crc: number; origin: string }>;
export type BuildFiles = Map<string, { bytes: Buffer; origin: string }>;

function checksumsIn(folder: string): Checksums | undefined {
  return parseObject(readText(path.join(folder, CHECKSUMS)) ?? "") as Checksums | undefined;
}

function readIfSound(file: string, crc: number): Buffer | undefined {
  const bytes = unlessMissing(() => fs.readFileSync(file));
  return bytes && crc32(bytes) === crc ? bytes : undefined;
}

/** The running build's files. Where that is a runtime copy itself, the package stands in for a damaged one. */
export function ownFiles(): BuildFiles {
  const files: BuildFiles = new Map();
  const checksums = checksumsIn(BUILD_FOLDER);
  for (const [name, { crc, origin }] of Object.entries(checksums ?? {})) {
    const bytes = readIfSound(path.join(BUILD_FOLDER, name), crc) ?? readIfSound(origin, crc);
    if (!bytes)
      throw new Error(
        `${name} is damaged in ${BUILD_FOLDER}. Install the package again, and run its "session-recorder install".`,
      );
    files.set(name, { bytes, origin });
  }
  if (checksums) return files;
  const add = (name: string, origin: string): void => void files.set(name, { bytes: fs.readFileSync(origin), origin });
  for (const { name } of entriesOf(BUILD_FOLDER))
    if (!name.endsWith(".cache") && name !== CHECKSUMS) add(name, path.join(BUILD_FOLDER, name));
  const addon = isAddonUsable() ? addonPath() : undefined;
  if (addon) add(ADDON_FILE, addon);
  return files;
}

/** Whether a runtime copy is as it was written. */
export function isSound(folder: string): boolean {
  const checksums = checksumsIn(folder);
  if (!checksums || !areCodeCachesSound(folder)) return false;
  return Object.entries(checksums).every(([name, { crc }]) => readIfSound(path.join(folder, name), crc));
}

export function isCopyOf(files: BuildFiles, folder: string): boolean {
  return isSound(folder) && [...files].every(([name, { bytes }]) => readIfSound(path.join(folder, name), crc32(bytes)));
}

/** The folder appears whole or not at all. */
export function writeCopy(files: BuildFiles, folder: string): void {
  const staging = temporaryName(folder);
  const write = (name: string, content: Buffer | string): void =>
    fs.writeFileSync(path.join(staging, name), content, { mode: PRIVATE_FILE, flush: true });
  makePrivateFolder(staging);
  const checksums: Checksums = {};
  for (const [name, { bytes, origin }] of files) {
    write(name, bytes);
    checksums[name] = { crc: crc32(bytes), origin };
  }
  write(CHECKSUMS, JSON.stringify(checksums));
  writeCodeCaches(staging, PRIVATE_FILE);
  fs.renameSync(staging, folder);
}
