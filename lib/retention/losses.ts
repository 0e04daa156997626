// Says what damage has cost each session.
import path from "node:path";
import prettyBytes from "pretty-bytes";
import type { SessionName } from "../model/turn.js";
import type { Db } from "../store/db.js";
import { filesOfSession, type StoredFile } from "../store/files.js";
import { covers, hasHoles, holesIn } from "../store/holes.js";
import { observationsOf } from "../store/observations.js";
import type { SessionRow } from "../store/queries.js";
import { sessionsWithDamage } from "../store/totals.js";
import { distinct } from "../util/lists.js";
import { counted } from "../util/text.js";

const IDS_SHOWN = 10;

export interface Loss extends SessionName {
  /** What is missing, as a clause. */
  text: string;
}

/** The files whose holes no other of these files makes up for. */
export function incompleteFiles(db: Db, files: StoredFile[]): StoredFile[] {
  return files.filter(
    (file) =>
      hasHoles(db, file.id) &&
      !files.some((it) => it.name === file.name && covers(db, it, file) && !hasHoles(db, it.id)),
  );
}

export function describeHoles(db: Db, file: StoredFile): string {
  const lost = holesIn(db, file.id).reduce((sum, hole) => sum + hole.length, 0);
  const share = lost === file.size ? "all" : prettyBytes(lost);
  return `${share} of ${path.posix.basename(file.name)} (${prettyBytes(file.size)}) was lost to damage`;
}

/** For a session of which only the turns are left. */
export function describeLostTranscript(db: Db, row: SessionRow, files: StoredFile[]): string | undefined {
  const isLost = !files.some((file) => file.role === "main") && observationsOf(db, row.id, "turn").length > 0;
  return isLost ? "its transcript was lost to damage" : undefined;
}

/** Every session that lacks bytes. */
export function lossesIn(db: Db): Loss[] {
  return sessionsWithDamage(db).flatMap((row) => {
    const files = filesOfSession(db, row.harness, row.session_id);
    const holes = incompleteFiles(db, files).map((file) => describeHoles(db, file));
    const lacks = [describeLostTranscript(db, row, files) ?? [], holes].flat();
    return lacks.length > 0
      ? { ...row, text: `${lacks.join("; ")}; ${counted(row.turns, "turn")} can still be read` }
      : [];
  });
}

/** "2 sessions (ID, ID)". A long list is cut. */
export function namedSessions(sessions: readonly Pick<SessionName, "session_id">[]): string {
  const ids = distinct(sessions.map((it) => it.session_id));
  const more = ids.length > IDS_SHOWN ? [`and ${ids.length - IDS_SHOWN} more`] : [];
  return `${counted(ids.length, "session")} (${[...ids.slice(0, IDS_SHOWN), ...more].join(", ")})`;
}
