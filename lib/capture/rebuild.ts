import { readBatches, START } from "../derive/batch.js";
import { archivedSource } from "../store/archive.js";
import { applyFindings, writeAndSettle } from "../store/commit.js";
import type { Db } from "../store/db.js";
import { allFiles, updateFile } from "../store/files.js";
import { dropDerived } from "../store/maintenance.js";
import { markParserCurrent } from "../store/migrations.js";

/** Derives turns and index again from the archive alone. It is one transaction: a kill leaves the old ones. */
export function rebuild(db: Db, onBytes?: (count: number) => void): void {
  writeAndSettle(db, (touched) => {
    dropDerived(db, touched);
    for (const file of allFiles(db)) {
      let cursor = START;
      for (const batch of readBatches(file, archivedSource(db, file), START)) {
        applyFindings(db, file.session, file.id, batch, touched);
        onBytes?.(batch.bytes.length);
        cursor = batch.to;
      }
      updateFile(db, file.id, file.session, { ...file, ...cursor });
    }
    markParserCurrent(db);
  });
}
