// The index of which turn made which commit.
import type { GitCommit } from "../model/turn.js";
import type { Db } from "./db.js";

/** Git prints at least this much of a hash. */
const SHORTEST_HASH = 7;

export function indexCommits(db: Db, doc: number, commits: readonly GitCommit[]): void {
  db.run("DELETE FROM commits WHERE doc = ?", doc);
  for (const { hash } of commits) db.run("INSERT OR IGNORE INTO commits VALUES (?, ?)", doc, hash);
}

/** The fingerprints of the turns that made a commit, oldest first. `hash` may be longer or shorter than git printed it. */
export function turnsThatCommitted(db: Db, hash: string): string[] {
  if (!/^[0-9a-f]{4,64}$/.test(hash)) return [];
  return db.column(
    `SELECT DISTINCT fingerprint FROM commits JOIN turns USING (doc)
     WHERE hash GLOB ? AND substr(hash, 1, ?) = substr(?, 1, length(hash)) ORDER BY started_at`,
    ...[`${hash.slice(0, SHORTEST_HASH)}*`, hash.length, hash],
  );
}
