// V8's compiled code for a bundle, kept beside it. It saves a hook the time that parsing the bundle takes.
// V8 does not check a cache's bytes, and crashes on damaged ones. So the file begins with a CRC-32 of its own rest,
// and one of the bundle.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";
import { crc32 } from "node:zlib";

export const BUNDLE_SUFFIX = ".bundle.js";
const CRC_BYTES = 4;

/** A bundle's text is one function expression. */
type Bundle = (require: NodeJS.Require, folder: string) => void;

/** V8 rejects the cache of another version or other flags, and then compiles as usual. */
function cacheFile(bundle: string): string {
  return `${bundle}.${process.arch}.cache`;
}

/** Undefined where the cache is missing or damaged. */
function readCache(bundle: string): { bundleCrc: number; code: Buffer } | undefined {
  if (!fs.existsSync(cacheFile(bundle))) return undefined;
  const bytes = fs.readFileSync(cacheFile(bundle));
  if (bytes.length <= 2 * CRC_BYTES || bytes.readUInt32BE() !== crc32(bytes.subarray(CRC_BYTES))) return undefined;
  return { bundleCrc: bytes.readUInt32BE(CRC_BYTES), code: bytes.subarray(2 * CRC_BYTES) };
}

export function runBundle(folder: string, name: string, load: NodeJS.Require): void {
  const file = path.join(folder, name + BUNDLE_SUFFIX);
  const [source, cache] = [fs.readFileSync(file), readCache(file)];
  if (cache && cache.bundleCrc !== crc32(source)) {
    fs.writeSync(2, `${file} is damaged. Install the package again, and run its "session-recorder install".\n`);
    process.exit(1);
  }
  const script = new vm.Script(source.toString(), { filename: file, cachedData: cache?.code });
  (script.runInThisContext() as Bundle)(load, folder);
}

function bundlesIn(folder: string): string[] {
  return fs.readdirSync(folder).flatMap((name) => (name.endsWith(BUNDLE_SUFFIX) ? path.join(folder, name) : []));
}

export function areCodeCachesSound(folder: string): boolean {
  return bundlesIn(folder).every((file) => readCache(file) !== undefined);
}

export function writeCodeCaches(folder: string, mode?: number): void {
  const v8 = process.getBuiltinModule("node:v8");
  for (const file of bundlesIn(folder)) {
    const source = fs.readFileSync(file);
    v8.setFlagsFromString("--no-lazy");
    const script = new vm.Script(source.toString(), { filename: file });
    v8.setFlagsFromString("--lazy");
    const bytes = Buffer.concat([Buffer.alloc(2 * CRC_BYTES), script.createCachedData()]);
    bytes.writeUInt32BE(crc32(source), CRC_BYTES);
    bytes.writeUInt32BE(crc32(bytes.subarray(CRC_BYTES)));
    fs.writeFileSync(cacheFile(file), bytes, { mode, flush: true });
  }
}
