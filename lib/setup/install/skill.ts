// The /rescue skill, which hands the brief to the model when the person asks for it.

import fs from "node:fs";
import { harnessNamed } from "../../harness/index.js";
import { readInstalls } from "../../home/installs.js";
import { readText } from "../../platform/files.js";
import { launcherLine } from "./runtime.js";
import type { Edits } from "./settings-file.js";

const SIGNATURE = "<!-- Written by session-recorder install. Delete this line to keep your own changes. -->";

/** What is typed after /rescue goes through a quoted here-document, in which a shell reads nothing as code. */
function skillText(): string {
  const command = `${launcherLine("cli")} rescue --skill`;
  return `---
name: rescue
description: Pick up a session that was cut short, or get this one's requests back after a compaction.
argument-hint: "[session id]"
disable-model-invocation: true
allowed-tools: [${JSON.stringify(`Bash(${command}:*)`)}]
---
${SIGNATURE}

\`\`\`!
${command} <<'END_OF_ARGUMENTS'
$ARGUMENTS
END_OF_ARGUMENTS
\`\`\`

Tell me in a few lines where that work stopped and what is left to do. Check the files before you rely on the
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

/** Brings up to date the skills that an earlier version installed. */
export function refreshSkills(): void {
  for (const { harness, root, folder } of readInstalls() ?? []) {
    const file = harnessNamed(harness).setup.skillFile?.(root, folder);
    const text = file && readText(file);
    if (file && text?.includes(SIGNATURE) && text !== skillText()) fs.writeFileSync(file, skillText());
  }
}
