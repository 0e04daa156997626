// Claude Code copies a file, byte for byte, before it first edits it, and again at each prompt if it has changed.
// The copies' names are hashes, so only these records say which file and which moment each one holds.
import { backupAlias } from "../../model/events.js";
import { asObject, asText, asTime, type Json } from "../../util/json.js";
import { absolutePath } from "../shared/common.js";

export const BACKUP_FOLDER = "file-history";

/** From a snapshot, which lists the latest backup of every file, or from a record of a single new backup. */
export function backupLinks(record: Json, sessionId: string): [alias: string, name: string][] {
  const backups = record.backup
    ? { [asText(record.trackingPath)]: record.backup }
    : asObject(asObject(record.snapshot).trackedFileBackups);
  return Object.entries(backups).flatMap(([tracked, value]): [string, string][] => {
    const { backupFileName, backupTime, realParentDir } = asObject(value);
    const [at, name, folder] = [asTime(backupTime), asText(backupFileName), asText(realParentDir)];
    if (!at || (!name && backupFileName !== null)) return [];
    const file = folder ? absolutePath(tracked.replace(/^.*[\\/]/, ""), folder) : tracked;
    return [[backupAlias(at, file), name && `${BACKUP_FOLDER}/${sessionId}/${name}`]];
  });
}
