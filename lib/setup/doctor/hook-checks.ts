// Whether the hooks are registered, run, and have succeeded lately.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { coverage } from "../../capture/coverage.js";
import { harnessNamed } from "../../harness/index.js";
import { readHealth } from "../../home/health.js";
import type { Install } from "../../home/installs.js";
import { readText } from "../../platform/files.js";
import { shortPath } from "../../platform/paths.js";
import type { StoreErrorKind } from "../../store/open.js";
import { errorMessage } from "../../util/errors.js";
import { parseObject } from "../../util/json.js";
import { parseSettings } from "../../util/json-file.js";
import { localTime } from "../../util/local-time.js";
import { counted } from "../../util/text.js";
import { harnessesPresent } from "../install/install.js";
import { isRuntimeDamaged } from "../install/runtime.js";
import { ownHooks } from "../install/settings-file.js";
import { FIX, type Finding } from "./finding.js";

const PROBE_TIMEOUT_MS = 20_000;

export function checkHooks(installs: Install[]): Finding[] {
  const covered = coverage();
  const level = covered.length === 0 ? "problem" : "note";
  const absent = harnessesPresent().filter((harness) => !covered.some((it) => it.harness === harness.name));
  const others = covered.filter(
    (it) => !installs.some(({ harness, root }) => harness === it.harness && root === it.root),
  );
  return [
    ...installs.map(checkInstall),
    ...others.map(({ harness, root }): Finding => {
      return { check: harnessNamed(harness).label, level: "ok", text: `hooks have run in ${shortPath(root)}` };
    }),
    ...absent.map((harness): Finding => {
      const cure = `Run "session-recorder install${level === "note" ? ` --harness ${harness.name}` : ""}".`;
      return { check: harness.label, level, text: "no hooks are installed", cure };
    }),
  ];
}

function checkInstall(install: Install): Finding {
  const harness = harnessNamed(install.harness);
  const settings = harness.setup.hookSettings(install.root, install.folder);
  const problem = (text: string, cure = FIX): Finding => ({
    check: harness.label,
    level: "problem",
    text,
    cure,
    remedy: cure === FIX ? "reinstall" : undefined,
  });
  const where = shortPath(settings.file);
  if (install.folder && !fs.existsSync(install.folder))
    return { check: harness.label, level: "note", text: `${install.folder} had hooks, and is gone` };
  let hooks: ReturnType<typeof ownHooks>;
  try {
    hooks = ownHooks(parseSettings(settings.file, readText(settings.file) ?? "", settings).hooks);
  } catch (error) {
    return problem("its settings cannot be read, so no hook runs", errorMessage(error));
  }
  const missing = Object.keys(settings.events()).filter((event) => !hooks.some((hook) => hook.event === event));
  if (missing.length > 0) return problem(`no hook for ${missing.join(", ")} in ${where}`);

  const started = performance.now();
  const input = JSON.stringify({ session_recorder_probe: true });
  const { stdout } = spawnSync(hooks.at(-1)?.command ?? "", {
    shell: true,
    input,
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
  });
  const answer = parseObject(stdout ?? "");
  if (!answer || !("trouble" in answer))
    return problem(`the hooks in ${where} do not run: their runtime is missing or damaged, or Node is gone`);
  if (isRuntimeDamaged()) return problem(`the runtime of the hooks in ${where} is damaged`);
  if ((answer.trouble as StoreErrorKind) === "addon")
    return problem("the hooks cannot load SQLite, and record to the JSON fallback");
  const cure = harness.setup.whyHooksCannotRun?.(install.root, settings.file);
  if (cure) return problem(`${harness.label} does not run the hooks in ${where}`, cure);
  const text = `${counted(hooks.length, "hook")} in ${where}; a trial ran in ${Math.round(performance.now() - started)} ms`;
  return { check: harness.label, level: "ok", text };
}

export function checkHistory(): Finding[] {
  const { lastSuccess, lastProblem, failure } = readHealth();
  const entry = failure ?? lastProblem;
  const error: Finding = {
    check: "Last error",
    level: "ok",
    text: entry ? `${localTime(entry.at)}, ${entry.message}` : "none",
  };
  return [
    { check: "Last success", level: "ok", text: lastSuccess ? localTime(lastSuccess) : "no hook has fired yet" },
    failure ? { ...error, level: "problem", cure: `Mend that cause. ${FIX}`, remedy: "catch-up" } : error,
  ];
}
