import fs from "node:fs";
import prettyBytes from "pretty-bytes";
import { findBacklog } from "../capture/catch-up.js";
import { Policy } from "../capture/policy.js";
import type { Sink } from "../capture/sink.js";
import { type Root, retentionText } from "../harness/roots.js";
import type { Install } from "../home/installs.js";
import { inHome } from "../home/places.js";
import { errorMessage } from "../system/errors.js";
import { spelledAsOnDisk } from "../system/files.js";
import { counted } from "../system/text.js";
import { DAY_MS } from "../system/time.js";
import { FIX, type Finding } from "./finding.js";

export function checkSettingsAndBacklog(sink: Sink, installs: Install[]): Finding[] {
  let policy: Policy;
  try {
    policy = new Policy();
  } catch (error) {
    return [
      {
        check: "Settings",
        level: "problem",
        text: "unreadable, so nothing is recorded until they are mended",
        cure: errorMessage(error),
      },
    ];
  }
  const unknown = policy.config.unknownKeys.map((key): Finding => {
    return {
      check: "Settings",
      level: "problem",
      text: `"${key}" in ${inHome("config")} means nothing`,
      cure: "Use endCommand, memoryPaths or excludeProjects.",
    };
  });
  const missing = policy.config.excludeProjects
    .filter((folder) => !fs.existsSync(spelledAsOnDisk(folder)))
    .map(
      (folder): Finding => ({ check: "Settings", level: "note", text: `the excluded folder ${folder} does not exist` }),
    );
  const { files, bytes } = findBacklog(sink, policy, installs);
  const days = Math.floor((Date.now() - (files[0]?.mtime ?? Date.now())) / DAY_MS);
  const text = `${counted(files.length, "file")} (${prettyBytes(bytes)}) not yet archived${days > 0 ? `; at risk, the oldest is ${counted(days, "day")} old` : ""}`;
  // The last lines of a running session always wait for the next hook.
  const backlog: Finding = {
    check: "Backlog",
    level: days > 0 ? "problem" : "note",
    text,
    cure: days > 0 ? FIX : undefined,
    remedy: "catch-up",
  };
  return [...unknown, ...missing, files.length > 0 ? backlog : { check: "Backlog", level: "ok", text: "none" }];
}

export function checkRetention(root: Root): Finding {
  const { days, setting } = root.harness.retention(root.root);
  const finding: Finding = { check: "Retention", level: "ok", text: retentionText(root) };
  return days !== null && days <= 0
    ? { ...finding, level: "problem", cure: `Set ${setting} to 1 or more: there is nothing to record otherwise.` }
    : finding;
}
