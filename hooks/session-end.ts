// Records what is left of a session, and that it ended.
import { recordSession } from "../lib/hook/record.js";
import { runHook } from "../lib/hook/run.js";

runHook("session-end", (hook) => recordSession(hook, "ends"));
