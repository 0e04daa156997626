import fs from "node:fs";
import type { Scope } from "../model/scope.js";
import { sumUsage, type Tally, type Usage } from "../model/turn.js";
import type { Db } from "../store/db.js";
import { countTurns, sessionsIn } from "../store/queries.js";
import { archivedBytes, mostFrequent, transcriptPaths, usageByDay, usageByModel } from "../store/totals.js";

const TOP = 10;

export interface Stats {
  turns: number;
  sessions: number;
  projects: number;
  /** Sessions whose transcripts are gone from the disk. */
  sessions_only_here: number;
  /** Before compression. */
  bytes_archived: number;
  usage: Usage;
  by_model: (Usage & { model: string })[];
  by_day: (Usage & { day: string; turns: number })[];
  /** Each counted once for every turn that used or changed it. */
  tools: Tally[];
  files: Tally[];
}

export function statsOf(db: Db, scope: Scope): Stats {
  const sessions = sessionsIn(db, scope);
  const onDisk = new Set(transcriptPaths(db).flatMap(({ session, path }) => (fs.existsSync(path) ? [session] : [])));
  const by_model = usageByModel(db, scope);
  return {
    ...countTurns(db, scope),
    sessions_only_here: sessions.filter((session) => session.turns > 0 && !onDisk.has(session.id)).length,
    bytes_archived: archivedBytes(
      db,
      sessions.map((session) => session.id),
    ),
    usage: sumUsage(by_model),
    by_model,
    by_day: usageByDay(db, scope),
    tools: mostFrequent(db, "tools", scope, TOP),
    files: mostFrequent(db, "files", scope, TOP),
  };
}
