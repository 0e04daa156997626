// The `session-recorder` script.
import { runBundle } from "../system/code-cache.js";

runBundle(__dirname, "cli", require);
