// The /rescue skill, which hands the brief to the model when the person asks for it.
import { launcherLine } from "./runtime.js";
import type { Edits } from "./settings-file.js";

const SIGNATURE = "<!-- Written by session-recorder install. Delete this line to keep your own changes. -->";

function skillText(): string {
  const command = `${launcherLine("cli")} rescue --as-record`;
  return `---
name: rescue
description: Pick up the last session in this project that died or was left unfinished, from Session Recorder.
disable-model-invocation: true
allowed-tools: [${JSON.stringify(`Bash(${command})`)}]
---
${SIGNATURE}

!\`${command}\`

Tell me in a few lines where that session stopped and what is left to do. Check the files before you rely on the
record, and wait for my go-ahead before you change anything.
`;
}

/** Returns false where the person has a skill of that name, which is left alone. */
export function setSkill(edits: Edits, file: string, isWanted: boolean): boolean {
  const existing = edits.read(file);
  if (existing !== undefined && !existing.includes(SIGNATURE)) return false;
  edits.write(file, isWanted ? skillText() : undefined);
  return true;
}
