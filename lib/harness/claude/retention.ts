// Which transcripts Claude Code deletes, and when.

import path from "node:path";
import { asCount, asText } from "../../util/json.js";
import type { OldTranscript } from "../harness.js";
import { findRecord, readSettings } from "../shared/common.js";

const DEFAULT_RETENTION_DAYS = 30;
/** How records name the desktop app and Cowork as their writer. */
const DESKTOP_ENTRYPOINT = /^(?:claude-desktop|local-agent)/;

export function retention(root: string): { days: number; setting: string; exception: string } {
  const days = readSettings(path.join(root, "settings.json")).cleanupPeriodDays;
  return {
    days: typeof days === "number" ? days : DEFAULT_RETENTION_DAYS,
    setting: "cleanupPeriodDays",
    exception: "the desktop app's",
  };
}

/** The sweep spares a session that began or last went on in the desktop app, which would list it and fail to open it. */
export function whyKept(root: string, { ageDays, fromStart, fromEnd }: OldTranscript): string | undefined {
  const isOfDesktop = [fromStart, fromEnd].some((records) =>
    DESKTOP_ENTRYPOINT.test(asText(findRecord(records, (record) => record.cwd).entrypoint)),
  );
  if (!isOfDesktop) return undefined;
  const limit = asCount(readSettings(path.join(root, "settings.json")).desktopSessionCleanupPeriodDays);
  return limit > 0 && ageDays >= limit ? undefined : "kept for Claude's desktop app (desktopSessionCleanupPeriodDays)";
}
