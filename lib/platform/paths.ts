import os from "node:os";
import path from "node:path";
import { isWithin } from "./files.js";

/** An absolute path for one that a person wrote, where `~` is their home. */
export function expandPath(written: string, base: string = process.cwd()): string {
  return path.resolve(
    base,
    written.replace(/^~(?=$|[\\/])/, () => os.homedir()),
  );
}

/** A path as a person would write it: relative to `base` where it lies below it, else with `~` for home. */
export function shortPath(target: string, base?: string | null): string {
  if (!path.isAbsolute(target)) return target;
  if (base && target !== base && isWithin(base, target)) return path.relative(base, target);
  return isWithin(os.homedir(), target) ? path.join("~", path.relative(os.homedir(), target)) : target;
}
