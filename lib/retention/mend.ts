// Closes holes with another copy of the same file: one that was archived afresh from disk, or that a backup brought.
import { isSameFile } from "../capture/merge.js";
import { rebuildSessions } from "../capture/rebuild.js";
import type { Db } from "../store/db.js";
import { fileById, filesOfSession, type StoredFile } from "../store/files.js";
import { covers, deleteCoveredFile, filesWithHoles, fillHole, hasHoles, holesIn } from "../store/holes.js";
import { releaseKeptTurns } from "../store/observations.js";
import { type SessionRow, sessionById } from "../store/queries.js";
import { groupBy } from "../util/lists.js";

/** Returns the sessions that are whole again. */
export function mendHoles(db: Db): SessionRow[] {
  return [...groupBy(filesWithHoles(db), (file) => file.session)].flatMap(([session, damaged]) =>
    db.write(() => {
      const row = sessionById(db, session);
      if (!row) return [];
      const files = filesOfSession(db, row.harness, row.session_id);
      // Newest first, so that of two equal copies the one that was there before stays.
      const changes = damaged.toReversed().filter((file) => mendFile(db, file, files));
      if (changes.length === 0) return [];
      const rebuild = (): void => rebuildSessions(db, [row]);
      rebuild();
      if (damaged.some((file) => hasHoles(db, file.id))) return [];
      if (releaseKeptTurns(db, session)) rebuild();
      return [row];
    }),
  );
}

/** Fills what it can of a file's holes, and then keeps only one of two copies. Returns whether anything changed. */
function mendFile(db: Db, { id }: StoredFile, files: StoredFile[]): boolean {
  const file = fileById(db, id);
  if (!file) return false;
  const copies = files.filter((it) => it.id !== id && isSameFile(it, file)).flatMap((it) => fileById(db, it.id) ?? []);
  const filled = holesIn(db, id).filter((hole) => copies.some((copy) => fillHole(db, file, hole, copy)));
  // The same session in another config folder is a file of its own.
  const replaces = (heir: StoredFile, old: StoredFile): boolean =>
    (heir.path === old.path || !old.current) && covers(db, heir, old);
  const heir = copies.find((copy) => replaces(copy, file));
  if (heir) deleteCoveredFile(db, file, heir);
  const covered = heir ? [] : copies.filter((copy) => replaces(file, copy));
  for (const copy of covered) deleteCoveredFile(db, copy, file);
  return heir !== undefined || filled.length + covered.length > 0;
}
