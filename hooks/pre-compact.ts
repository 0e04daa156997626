// Records the turn so far, before the harness compacts it.
import { recordSession } from "../lib/hook/record.js";
import { runHook } from "../lib/hook/run.js";

runHook("pre-compact", (hook) => recordSession(hook, "goes-on"));
