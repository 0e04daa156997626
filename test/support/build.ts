import { execFileSync } from "node:child_process";
import path from "node:path";

/** The tests run the bundles, so those must be of the sources as they are now. */
export function setup() {
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], {
    cwd: path.join(import.meta.dirname, "../.."),
    stdio: "inherit",
  });
}
