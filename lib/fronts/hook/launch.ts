// The script that a harness runs: `hook.cjs HOOK HARNESS`. Worker threads start through it too.
import { runBundle } from "../../platform/code-cache.js";

runBundle(__dirname, process.argv[2] ?? "stop", require);
