import type { Db } from "./db.js";
import type { StoredFile } from "./files.js";

/** Archived files that name no folder, and so are in no project. */
export function filesOfUnknownFolder(db: Db): StoredFile[] {
  return db.all("SELECT * FROM files WHERE session IN (SELECT id FROM sessions WHERE project IS NULL) AND cwd IS NULL");
}
