// Records what is left of a session, and that it ended.
import { recordSession } from "../lib/capture/hook.js";
import { runHook } from "../lib/fronts/hook/run.js";

runHook("session-end", (hook) => recordSession(hook, "ends"));
