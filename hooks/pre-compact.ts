// Records the turn so far, before the harness compacts it.
import { recordSession } from "../lib/capture/hook.js";
import { runHook } from "../lib/fronts/hook/run.js";

runHook("pre-compact", (hook) => recordSession(hook, "goes-on"));
