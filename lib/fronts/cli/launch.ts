// The `session-recorder` script.
import { runBundle } from "../../platform/code-cache.js";

runBundle(__dirname, "cli", require);
