// V8's compiled code for a bundle, kept beside it. It saves a hook the time that parsing the bundle takes.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";

export const BUNDLE_SUFFIX = ".bundle.js";

/** A bundle's text is one function expression. */
type Bundle = (require: NodeJS.Require, folder: string) => void;

/** V8 rejects the cache of another version or other flags, and then compiles as usual. */
function cacheFile(bundle: string): string {
  return `${bundle}.${process.arch}.cache`;
}

export function runBundle(folder: string, name: string, load: NodeJS.Require): void {
  const file = path.join(folder, name + BUNDLE_SUFFIX);
  const cachedData = fs.existsSync(cacheFile(file)) ? fs.readFileSync(cacheFile(file)) : undefined;
  (new vm.Script(fs.readFileSync(file, "utf8"), { filename: file, cachedData }).runInThisContext() as Bundle)(
    load,
    folder,
  );
}

/** V8 checks only the length of the source, so a folder's bundles must not change after this. */
export function writeCodeCaches(folder: string, mode?: number): void {
  const v8 = process.getBuiltinModule("node:v8");
  for (const name of fs.readdirSync(folder).filter((it) => it.endsWith(BUNDLE_SUFFIX))) {
    const file = path.join(folder, name);
    v8.setFlagsFromString("--no-lazy");
    const script = new vm.Script(fs.readFileSync(file, "utf8"), { filename: file });
    v8.setFlagsFromString("--lazy");
    fs.writeFileSync(cacheFile(file), script.createCachedData(), { mode, flush: true });
  }
}
