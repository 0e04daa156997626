// What the store has lost, and what would be lost with it.
import fs from "node:fs";
import { markedAt } from "../../home/health.js";
import { lossesIn, namedSessions } from "../../retention/losses.js";
import type { Db } from "../../store/db.js";
import { filesWithHoles } from "../../store/holes.js";
import { missingTranscripts } from "../../store/inventory.js";
import { sessionsIn } from "../../store/queries.js";
import { unsalvagedStores } from "../../store/set-aside.js";
import { transcriptPaths } from "../../store/totals.js";
import { localTime } from "../../util/local-time.js";
import { counted } from "../../util/text.js";
import { FIX, type Finding } from "./finding.js";

export const IMPORT_BACKUP = 'If you have a backup from before, "session-recorder import FILE" brings that back.';

export function checkLosses(db: Db): Finding[] {
  const check = "Losses";
  const [unsalvaged] = unsalvagedStores();
  if (unsalvaged)
    return [{ check, level: "problem", text: `${unsalvaged} is only partly salvaged`, cure: FIX, remedy: "catch-up" }];
  const findings: Finding[] = [];
  const missing = missingTranscripts(db);
  if (missing.length > 0) {
    findings.push({
      check,
      level: "problem",
      text: `the store was emptied or replaced, and no longer has ${namedSessions(missing)}`,
      cure: `${IMPORT_BACKUP} "session-recorder doctor --fix" records again what is on disk, and gives up the rest.`,
      remedy: "catch-up",
    });
  }
  const losses = lossesIn(db);
  if (losses.length > 0) {
    const isOnDisk = filesWithHoles(db).some((file) => fs.existsSync(file.path));
    const text = `damage has cost ${namedSessions(losses)} some bytes`;
    findings.push({ check, level: "note", text, cure: IMPORT_BACKUP, remedy: isOnDisk ? "catch-up" : undefined });
  }
  return findings;
}

export function checkBackup(db: Db): Finding {
  const onDisk = new Set(transcriptPaths(db).flatMap(({ session, path }) => (fs.existsSync(path) ? session : [])));
  const onlyHere = sessionsIn(db, {}).filter((row) => row.turns > 0 && !onDisk.has(row.id));
  const last = markedAt("lastBackup")?.toISOString();
  const count = `${counted(onlyHere.length, "session")} ${onlyHere.length === 1 ? "exists" : "exist"} only in the store`;
  const text = `${count}; ${last ? `the last backup was on ${localTime(last)}` : "no backup was made yet"}`;
  return onlyHere.some((row) => !last || (row.ended_at ?? "") > last)
    ? { check: "Backup", level: "note", text, cure: 'Run "session-recorder backup FILE".' }
    : { check: "Backup", level: "ok", text };
}
