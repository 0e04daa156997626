// Catches up on what no hook saw, and tells the person if the previous session died.
import { runHook } from "../lib/fronts/hook/run.js";
import { startSession, voice } from "../lib/fronts/hook/start.js";

runHook("session-start", startSession, voice);
