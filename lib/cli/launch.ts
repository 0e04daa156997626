// The `session-recorder` script.
import { runBundle } from "../system/code-cache.js";

const QUERIES = ["rescue", "lookup", "grep", "blame", "tail", "sessions", "show", "stats"];

runBundle(__dirname, QUERIES.includes(process.argv[2] ?? "") ? "queries" : "cli", require);
