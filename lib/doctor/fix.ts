// Mends what the checks found, as far as a program can.
import fs from "node:fs";
import { Policy } from "../capture/policy.js";
import { mark } from "../home/health.js";
import { readInstalls } from "../home/installs.js";
import { homeFolder } from "../home/places.js";
import { register } from "../install/install.js";
import { Recorder } from "../recorder.js";
import { salvage, setStoreAside } from "../retention/salvage.js";
import { openStore } from "../store/open.js";
import { errorMessage } from "../system/errors.js";
import { PRIVATE_FOLDER } from "../system/files.js";
import { counted } from "../system/text.js";
import type { Finding } from "./finding.js";

const LOCK_WAIT_MS = 10_000;

/** Returns what it did, a sentence each. */
export async function fix(findings: readonly Finding[]): Promise<string[]> {
  const remedies = new Set(findings.map((finding) => finding.remedy));
  const done: string[] = [];
  if (remedies.has("permissions")) {
    fs.chmodSync(homeFolder(), PRIVATE_FOLDER);
    done.push("Made the store's folder private.");
  }
  for (const install of remedies.has("reinstall") ? (readInstalls() ?? []) : []) {
    if (install.folder && !fs.existsSync(install.folder)) continue;
    const { harness, problem } = await register(install, false);
    done.push(problem ?? `Installed the hooks for ${harness.label} again.`);
  }
  try {
    if (remedies.has("replace-store")) done.push(...replaceStore());
    if (remedies.has("replace-store") || remedies.has("catch-up")) done.push(...(await catchUp()));
  } catch (error) {
    done.push(errorMessage(error));
  }
  return done;
}

function replaceStore(): string[] {
  const policy = new Policy();
  const damaged = setStoreAside();
  const db = openStore({ waitMs: LOCK_WAIT_MS });
  try {
    const { whole, partial } = salvage(db, policy, damaged);
    return [
      `Set the damaged store aside as ${damaged}.`,
      `Salvaged ${counted(whole, "file")} whole and ${partial} in part.`,
    ];
  } finally {
    db.close();
  }
}

async function catchUp(): Promise<string[]> {
  const problems: string[] = [];
  const recorder = await Recorder.open((message) => problems.push(message));
  try {
    if (!(await recorder.catchUp()) || recorder.sink.trouble) return problems;
    mark("lastSuccess");
    return ["Recorded everything that was waiting."];
  } finally {
    recorder.close();
  }
}
