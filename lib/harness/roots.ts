import { readHookedRoots, readInstalls } from "../home/installs.js";
import { counted } from "../util/text.js";
import type { Harness } from "./harness.js";
import { HARNESSES } from "./index.js";

/** One harness's folder. */
export interface Root {
  harness: Harness;
  root: string;
}

/** Each harness's folder as the environment names it, then any other that hooks were installed or have run in. */
export function knownRoots(only?: string): Root[] {
  const others = [...(readInstalls() ?? []), ...readHookedRoots()];
  return HARNESSES.filter((harness) => (only ?? harness.name) === harness.name).flatMap((harness) => {
    const hooked = others.filter((it) => it.harness === harness.name).map((it) => it.root);
    return [...new Set([harness.root(), ...hooked])].map((root) => ({ harness, root }));
  });
}

export function retentionText({ harness, root }: Root): string {
  const { days, setting, exception } = harness.source.retention(root);
  if (days === null) return `${harness.label} does not delete transcripts by age`;
  return `${harness.label} deletes transcripts after ${counted(days, "day")} (${setting})${exception ? `, except ${exception}` : ""}`;
}
