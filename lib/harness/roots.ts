import { readInstalls } from "../home/installs.js";
import { counted } from "../system/text.js";
import type { Harness } from "./harness.js";
import { HARNESSES } from "./index.js";

/** One harness's folder. */
export interface Root {
  harness: Harness;
  root: string;
}

/** Each harness's folder as the environment names it, then any other that hooks were installed in. */
export function knownRoots(only?: string): Root[] {
  const installs = readInstalls() ?? [];
  return HARNESSES.filter((harness) => (only ?? harness.name) === harness.name).flatMap((harness) => {
    const installed = installs.filter((install) => install.harness === harness.name).map((install) => install.root);
    return [...new Set([harness.root(), ...installed])].map((root) => ({ harness, root }));
  });
}

export function retentionText({ harness, root }: Root): string {
  const { days, setting } = harness.retention(root);
  if (days === null) return `${harness.label} does not delete transcripts by age`;
  return `${harness.label} deletes transcripts after ${counted(days, "day")} (${setting})`;
}
