// Folders as a person names them in a setting: with `~`, `$HOME` and globs. Each stands for what lies below it too.
import fs from "node:fs";
import path from "node:path";
import { distinct } from "../util/lists.js";
import { isWithin, realPath, spelledAsOnDisk } from "./files.js";
import { expandPath } from "./paths.js";

const HOME_VARIABLE = /^(?:\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=$|[\\/])/i;
/** Another variable, another person's home, or a negation. A hook could not tell what these mean. */
const UNSUPPORTED = /^(?:\$[\w{]|%\w+%|~[^\\/]|!)|[\\/](?:\$[A-Z_{]|%\w+%)/;
const GLOB_CHARACTER = /[*?[{]/;
const SEPARATOR = process.platform === "win32" ? /[\\/]/ : /\//;

export interface FolderPattern {
  /** The part before any glob, as an absolute path. */
  base: string;
  /** The rest, with forward slashes, or "". */
  glob: string;
}

/** A relative path starts at `from`. One that begins with `**` matches anywhere. */
export function parseFolderPattern(written: string, from: string): FolderPattern {
  const text = written.replace(HOME_VARIABLE, "~");
  if (UNSUPPORTED.test(text) && !fs.existsSync(expandPath(text, from)))
    throw new Error(`"${written}" cannot be understood. Write a path, in which ~, $HOME and globs work.`);
  const segments = text.split(SEPARATOR);
  while (segments.length > 1 && ["", "**"].includes(segments.at(-1) ?? "")) segments.pop();
  const found = segments.findIndex((segment) => GLOB_CHARACTER.test(segment));
  const first = found < 0 ? segments.length : found;
  const base = segments[0] === "**" ? "/" : first === 0 ? "." : `${segments.slice(0, first).join("/")}/`;
  return { base: expandPath(base, from), glob: segments.slice(first).join("/") };
}

/** Returns a test for whether a folder is, or lies below, one that the pattern names. */
export function folderTest({ base, glob }: FolderPattern): (folder: string) => boolean {
  const bases = distinct([base, realPath(spelledAsOnDisk(base))]);
  const matchesBelow = glob ? globTest(glob) : () => true;
  return (folder) =>
    path.isAbsolute(folder) && bases.some((it) => isWithin(it, folder) && matchesBelow(path.relative(it, folder)));
}

function globTest(written: string): (relative: string) => boolean {
  const picomatch: typeof import("picomatch") = require("picomatch");
  const glob = written.normalize();
  const matches = picomatch(glob, { dot: true, nocase: true, nonegate: true });
  return (relative) => {
    const segments = relative.normalize().split(path.sep);
    // A folder's own name can hold brackets.
    return segments.map((_, last) => segments.slice(0, last + 1).join("/")).some((it) => it === glob || matches(it));
  };
}
