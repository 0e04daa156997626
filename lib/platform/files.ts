import fs from "node:fs";
import path from "node:path";
import { errorCode } from "../util/errors.js";

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Runs `read`, giving undefined where the path does not exist. Other errors are thrown. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function isUnwritable(error: unknown): boolean {
  // On a read-only disk, a recursive mkdir reports ENOENT.
  if ((error as NodeJS.ErrnoException).syscall === "mkdir") return true;
  return /^E(?:ROFS|ACCES|PERM|NOSPC|DQUOT|FBIG)$/.test(errorCode(error));
}

export function ignoringReadOnly(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
}

/** A file's text, or undefined. It checks first because a thrown error costs a hook more than a system call. */
export function readText(file: string): string | undefined {
  return fs.existsSync(file) ? unlessMissing(() => fs.readFileSync(file, "utf8")) : undefined;
}

/** A folder's entries. One that is missing or cannot be read is empty, so it never hides its neighbours. */
export function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  } catch {
    return [];
  }
}

/** The regular files below a folder. Links are not followed: what they point to belongs to someone else. */
export function filesUnder(folder: string, isWanted: (name: string) => boolean = () => true): string[] {
  return entriesOf(folder).flatMap((entry) => {
    if (!isWanted(entry.name)) return [];
    const child = folder + path.sep + entry.name;
    if (entry.isDirectory()) return filesUnder(child, isWanted);
    return entry.isFile() ? [child] : [];
  });
}

/** No harness hides a session's files. What is hidden among them is another program's, such as git's. */
export function isVisible(name: string): boolean {
  return !name.startsWith(".");
}

export function makePrivateFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
}

/** Ends the name of a file that is being written, or checked before its deletion. No capture reads one. */
export const TEMPORARY_SUFFIX = ".recorder.tmp";

export function temporaryName(file: string): string {
  return `${file}.${process.pid}${TEMPORARY_SUFFIX}`;
}

/** Writes aside, flushes and renames: a crash leaves the old content or the new, never a mix. */
export function writeAtomically(file: string, content: string | Uint8Array, mode: number = PRIVATE_FILE): void {
  makePrivateFolder(path.dirname(file));
  const temporary = temporaryName(file);
  try {
    fs.writeFileSync(temporary, content, { mode, flush: true });
    fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Whether `child` is `parent` or lies below it. */
export function isWithin(parent: string, child: string): boolean {
  const relative = path.relative(parent, child);
  return relative !== ".." && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** A path with its links resolved, as far as it exists. */
export function realPath(target: string): string {
  const parent = path.dirname(target);
  if (parent === target) return target;
  return fs.existsSync(target) ? fs.realpathSync.native(target) : path.join(realPath(parent), path.basename(target));
}

const folded = (name: string): string => name.normalize("NFKC").toLowerCase();

/** An absolute path that a person typed, in the letter case and Unicode form that it has on disk. */
export function spelledAsOnDisk(target: string): string {
  if (path.dirname(target) === target || fs.existsSync(target)) return target;
  const [parent, name] = [spelledAsOnDisk(path.dirname(target)), path.basename(target)];
  const alike = entriesOf(parent).filter((entry) => folded(entry.name) === folded(name));
  return path.join(parent, alike.length === 1 ? (alike[0] as fs.Dirent).name : name);
}

/** Whether a path is absolute on any system: transcripts travel between them. */
export function isAbsoluteAnywhere(target: string): boolean {
  return path.win32.isAbsolute(target);
}
