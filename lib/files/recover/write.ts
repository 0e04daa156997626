// Writes recovered files. Their names come from transcripts, so none is trusted to stay where it should.
import fs from "node:fs";
import path from "node:path";
import { inHome } from "../../home/places.js";
import { isWithin, realPath, temporaryName, writeAtomically } from "../../platform/files.js";
import { onDisk } from "./saved.js";

/** Git runs what it finds in its own folder. Windows ignores dots and spaces at the end of a name, and has short names. */
const GIT_FOLDER = /^(?:\.git|git~1)[. ]*$/i;

/** Where `name` really is below `root`. It throws unless that is a regular file there, or nothing yet. */
function safeTarget(root: string, name: string): string {
  const [top, target] = [realPath(root), realPath(path.join(root, name))];
  const parts = path.relative(top, target).split(path.sep);
  if (!isWithin(top, target)) throw new Error(`it leads outside ${root}`);
  if (parts.some((part) => GIT_FOLDER.test(part))) throw new Error("it lies in git's own folder");
  for (let count = 1; count <= parts.length; count++) {
    const stats = fs.lstatSync(path.join(top, ...parts.slice(0, count)), { throwIfNoEntry: false });
    if (!stats) break;
    // Links that lead somewhere are resolved by now.
    if (stats.isSymbolicLink()) throw new Error("a symlink on its path leads nowhere");
    if (count < parts.length ? !stats.isDirectory() : !stats.isFile())
      throw new Error("something else is in its place");
  }
  return target;
}

/** A rename replaces the name and not the content, so a hard link from elsewhere keeps what it had. */
function replace(target: string, bytes: Buffer): void {
  const mode = fs.statSync(target, { throwIfNoEntry: false })?.mode;
  const temporary = temporaryName(target);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  try {
    fs.writeFileSync(temporary, bytes, { flag: "wx", flush: true, mode });
    if (mode !== undefined) fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, target);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Replaces nothing. */
export function writeBelow(folder: string, name: string, bytes: Buffer): void {
  const target = safeTarget(folder, name);
  const present = onDisk(target);
  if (present && !present.equals(bytes)) throw new Error(`${target} exists with other content`);
  if (!present) replace(target, bytes);
}

/** A new folder for copies of what one run replaces. It is made when the first copy is. */
export function folderForCopies(): string {
  return path.join(inHome("replaced"), `${new Date().toISOString().replace(/[:.]/g, "-")}-${process.pid}`);
}

/** Returns where the content that it replaced is kept, if there was any. */
export function putBack(checkout: string, name: string, bytes: Buffer, copies: string): string | undefined {
  const target = safeTarget(checkout, name);
  const [present, copy] = [onDisk(target), path.join(copies, name)];
  if (present) writeAtomically(copy, present);
  replace(target, bytes);
  return present && copy;
}
