// Records the turn that just ended. Interrupt and StopFailure run this too.
import { recordSession } from "../lib/capture/hook.js";
import { runHook } from "../lib/fronts/hook/run.js";

runHook("stop", (hook) => recordSession(hook, "goes-on"));
