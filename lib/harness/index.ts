import { UsageError } from "../util/errors.js";
import { claude } from "./claude/index.js";
import { codex } from "./codex/index.js";
import { gemini } from "./gemini/index.js";
import type { Harness } from "./harness.js";

export const HARNESSES: readonly Harness[] = [claude, codex, gemini];

/** Assumed where nothing names a harness: a hook run by hand, or a machine that has none yet. */
export const DEFAULT_HARNESS: Harness = claude;

export function harnessNamed(name: string): Harness {
  const found = HARNESSES.find((harness) => harness.name === name.toLowerCase());
  if (found) return found;
  throw new UsageError(`Unknown harness "${name}". Choose from ${HARNESSES.map((it) => it.name).join(", ")}.`);
}
