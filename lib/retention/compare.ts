import { openOnDisk } from "../capture/disk.js";
import { type ArchivedFile, archivedPieces } from "../store/archive.js";
import type { Db } from "../store/db.js";

/** How a file on disk relates to an archived one. `shorter` and `longer` agree as far as both go. */
export type Comparison = "same" | "shorter" | "longer" | "different";

/** Reads the archive back and compares every byte. It throws where some of them are damaged or lost. */
export async function compareWithArchive(db: Db, file: ArchivedFile, path: string): Promise<Comparison> {
  const disk = openOnDisk(path);
  if (!disk) return "different";
  try {
    for await (const { start, bytes } of archivedPieces(db, [{ id: file.id, size: Math.min(file.size, disk.size) }])) {
      if (!bytes.equals(disk.read(start, start + bytes.length))) return "different";
    }
    return disk.size === file.size ? "same" : disk.size < file.size ? "shorter" : "longer";
  } finally {
    disk.close();
  }
}

/** Files and sessions are worked on this many at a time, to keep the thread pool busy. */
export const CONCURRENCY = 4;
