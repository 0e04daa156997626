import fs from "node:fs";
import prettyBytes from "pretty-bytes";
import { findBacklog } from "../../capture/catch-up.js";
import { type Coverage, coverage } from "../../capture/coverage.js";
import { headerOf, type PlaceCache } from "../../capture/disk.js";
import { Policy } from "../../capture/policy.js";
import { changedFiles } from "../../capture/scan.js";
import type { Writer } from "../../capture/writer.js";
import { knownRoots, type Root, retentionText } from "../../harness/roots.js";
import { timesOfForgetting } from "../../home/never-record.js";
import { spelledAsOnDisk } from "../../platform/files.js";
import { shortPath } from "../../platform/paths.js";
import { currentStamps } from "../../store/files.js";
import { orNothing } from "../../util/errors.js";
import { distinct } from "../../util/lists.js";
import { counted } from "../../util/text.js";
import { DAY_MS } from "../../util/time.js";
import { FIX, type Finding } from "./finding.js";

/** How long doctor mentions a forgotten session after its last new record. */
const MENTION_MS = 7 * DAY_MS;

export function checkSettingsAndBacklog(writer: Writer): Finding[] {
  const policy = new Policy();
  const { problem, excludeProjects } = policy.config;
  if (problem) return [{ check: "Settings", level: "problem", text: "they cannot be understood", cure: problem }];
  const missing = excludeProjects
    .filter(({ base }) => !fs.existsSync(spelledAsOnDisk(base)))
    .map(
      ({ base }): Finding => ({ check: "Settings", level: "note", text: `the excluded folder ${base} does not exist` }),
    );
  const covered = coverage();
  return [
    ...missing,
    ...checkCoverage(covered),
    ...checkForgotten(writer, policy),
    checkBacklog(writer, policy, covered),
  ];
}

/** A harness that is recorded in one folder, while the environment names another. */
function checkCoverage(covered: Coverage[]): Finding[] {
  return knownRoots().flatMap(({ harness, root }): Finding[] => {
    const roots = covered.filter((it) => it.harness === harness.name).map((it) => it.root);
    if (roots.length === 0 || roots.includes(root) || !fs.existsSync(root)) return [];
    const text = `no hook has been installed or has run in ${shortPath(root)}, so its sessions are not recorded`;
    return [
      {
        check: harness.label,
        level: "problem",
        text,
        cure: `Run "session-recorder install --harness ${harness.name}".`,
      },
    ];
  });
}

function checkForgotten(writer: Writer, policy: Policy): Finding[] {
  const { never } = policy;
  if (never.forgotten.size === 0) return [];
  const forgottenAt = timesOfForgetting(never);
  const places: PlaceCache = new Map();
  const goingOn = changedFiles(knownRoots(), { stamps: writer.ifReadable(currentStamps) }).flatMap((file) => {
    if (file.mtime < Date.now() - MENTION_MS) return [];
    const session_id = orNothing(() => headerOf(file.harness, file.path, places).session_id);
    return never.forgotten.has(session_id) && file.mtime > (forgottenAt.get(session_id) ?? 0) ? session_id : [];
  });
  return distinct(goingOn).map((id) => ({
    check: "Forgotten",
    level: "note",
    text: `session ${id} has gone on since it was forgotten, and is not recorded. A new session will be`,
  }));
}

function checkBacklog(writer: Writer, policy: Policy, covered: Coverage[]): Finding {
  const { files, bytes } = findBacklog(writer, policy, covered, { isThorough: true });
  if (files.length === 0) return { check: "Backlog", level: "ok", text: "none" };
  const days = Math.floor((Date.now() - (files[0]?.mtime ?? Date.now())) / DAY_MS);
  const text = `${counted(files.length, "file")} (${prettyBytes(bytes)}) not yet archived${days > 0 ? `; at risk, the oldest is ${counted(days, "day")} old` : ""}`;
  // The last lines of a running session always wait for the next hook.
  return {
    check: "Backlog",
    level: days > 0 ? "problem" : "note",
    text,
    cure: days > 0 ? FIX : undefined,
    remedy: "catch-up",
  };
}

export function checkRetention(root: Root): Finding {
  const { days, setting } = root.harness.source.retention(root.root);
  const finding: Finding = { check: "Retention", level: "ok", text: retentionText(root) };
  return days !== null && days <= 0
    ? { ...finding, level: "problem", cure: `Set ${setting} to 1 or more: there is nothing to record otherwise.` }
    : finding;
}
