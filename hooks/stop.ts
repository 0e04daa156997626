// Records the turn that just ended. Interrupt and StopFailure run this too.
import { recordSession } from "../lib/hook/record.js";
import { runHook } from "../lib/hook/run.js";

runHook("stop", (hook) => recordSession(hook, "goes-on"));
