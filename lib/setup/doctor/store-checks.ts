import fs from "node:fs";
import prettyBytes from "pretty-bytes";
import type { Writer } from "../../capture/writer.js";
import { homeFolder, inHome } from "../../home/places.js";
import { filesUnder } from "../../platform/files.js";
import { shortPath } from "../../platform/paths.js";
import { namedSessions } from "../../retention/losses.js";
import type { Db } from "../../store/db.js";
import { fallbackBatches } from "../../store/fallback.js";
import { allFiles, type StoredFile } from "../../store/files.js";
import { syncToDisk } from "../../store/maintenance.js";
import { asStoreError, openReadOnly } from "../../store/open.js";
import { countTurns } from "../../store/queries.js";
import { damagedFiles, faultInRows, structuralFault } from "../../store/verify.js";
import { counted } from "../../util/text.js";
import { FIX, type Finding } from "./finding.js";
import { checkBackup, checkLosses } from "./loss-checks.js";
import { checkParsing, checkWorkWithoutTurns } from "./parsing-checks.js";

export async function checkStore(writer: Writer): Promise<Finding[]> {
  const { db } = writer;
  try {
    const hidden = writer.storeError?.kind === "outdated" ? await faultInOutdatedStore() : undefined;
    if (hidden) return [damageFinding(hidden)];
    if (!db || writer.storeError) throw writer.storeError;
    // Only a write shows a lock or a read-only disk.
    syncToDisk(db);
    const fault = structuralFault(db) ?? faultInRows(db) ?? (await faultInArchive(db));
    if (fault) return [damageFinding(fault)];
    const files = allFiles(db);
    return [
      describeStore(db, files),
      ...checkLosses(db),
      checkBackup(db),
      checkParsing(files),
      ...checkWorkWithoutTurns(db, files),
    ];
  } catch (error) {
    const storeError = asStoreError(error);
    if (!storeError) throw error;
    const [text = "", ...cure] = storeError.message.split(/(?<=\.) /);
    const remedy =
      storeError.kind === "damaged" ? "replace-store" : storeError.kind === "outdated" ? "catch-up" : undefined;
    return [{ check: "Store", level: "problem", text, cure: cure.join(" ") || "Unset it.", remedy }];
  }
}

function damageFinding(fault: string): Finding {
  const text = `${inHome("store")} is damaged: ${fault}`;
  return { check: "Store", level: "problem", text, cure: FIX, remedy: "replace-store" };
}

/** Damage would stop the upgrade, and can itself make a store look outdated. */
async function faultInOutdatedStore(): Promise<string | undefined> {
  const db = openReadOnly(inHome("store"));
  try {
    return structuralFault(db) ?? (await faultInArchive(db));
  } finally {
    db.close();
  }
}

async function faultInArchive(db: Db): Promise<string | undefined> {
  const damaged = await damagedFiles(db);
  return damaged.length > 0 ? `bytes of ${namedSessions(damaged)} cannot be read` : undefined;
}

function describeStore(db: Db, files: StoredFile[]): Finding {
  const { turns, sessions } = countTurns(db, {});
  const archived = prettyBytes(files.reduce((sum, file) => sum + file.size, 0));
  return {
    check: "Store",
    level: "ok",
    text: `integrity checked: ${counted(turns, "turn")} in ${counted(sessions, "session")}, ${archived} archived`,
  };
}

export function checkFallback(): Finding {
  const { length } = fallbackBatches();
  if (length === 0) return { check: "Fallback", level: "ok", text: "not in use" };
  return {
    check: "Fallback",
    level: "problem",
    text: `${counted(length, "commit")} waiting to be merged into the store`,
    cure: FIX,
    remedy: "catch-up",
  };
}

export function checkFolder(): Finding[] {
  const files = filesUnder(homeFolder()).flatMap((file) => fs.statSync(file, { throwIfNoEntry: false }) ?? []);
  const setAside = fs.existsSync(inHome("damaged"))
    ? `; damaged files are kept in ${shortPath(inHome("damaged"))}`
    : "";
  const size = prettyBytes(files.reduce((sum, file) => sum + file.size, 0));
  const findings: Finding[] = [
    { check: "Size on disk", level: "ok", text: `${size} in ${shortPath(homeFolder())}${setAside}` },
  ];
  if (process.platform !== "win32" && (fs.statSync(homeFolder(), { throwIfNoEntry: false })?.mode ?? 0) & 0o077) {
    findings.push({
      check: "Privacy",
      level: "problem",
      text: `other users can enter ${homeFolder()}`,
      cure: FIX,
      remedy: "permissions",
    });
  }
  if (fs.existsSync(inHome("forgetting"))) {
    findings.push({
      check: "Privacy",
      level: "problem",
      text: "a forget has not finished",
      cure: `Close other programs that read the store. ${FIX}`,
      remedy: "catch-up",
    });
  }
  if (fs.existsSync(inHome("cleaning")))
    findings.push({
      check: "Cleaning",
      level: "problem",
      text: "a clean has not finished",
      cure: FIX,
      remedy: "catch-up",
    });
  return findings;
}
