// The script that a harness runs: `hook.cjs HOOK HARNESS`.
import { runBundle } from "../system/code-cache.js";

runBundle(__dirname, process.argv[2] ?? "stop", require);
