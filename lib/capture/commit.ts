// The one way that anything is recorded. Bytes, cursor and turns go into one transaction, so a kill leaves all or
// nothing. Hooks, backfills, merges and rebuilds all save their batches here.

import type { Batch } from "../derive/batch.js";
import { applyEvents, emptyDraft } from "../derive/draft.js";
import type { TrackedFile } from "../model/file.js";
import type { Project } from "../model/project.js";
import { insertChunk } from "../store/archive.js";
import type { Chunk } from "../store/chunk.js";
import type { Db } from "../store/db.js";
import { draftName, loadDraft, saveLink } from "../store/drafts.js";
import { insertFile, setTitle, updateFile } from "../store/files.js";
import { dropDrafts } from "../store/maintenance.js";
import type { Observation } from "../store/observations.js";
import { saveObservation } from "../store/observations.js";
import { projectFor } from "../store/projects.js";
import { sessionRow } from "../store/turns.js";
import { groupBy } from "../util/lists.js";
import { isInATranscript } from "./observed-turns.js";
import { dropRepeatedSnapshots } from "./snapshots.js";
import { type Touched, updateTurns } from "./update-turns.js";

/** A batch that is ready to store: its file has the new cursor, and its bytes are compressed. */
export interface PackedBatch extends Pick<Batch, "events" | "links" | "title"> {
  file: TrackedFile;
  /** Absent where the archive has these bytes already. */
  chunk?: Chunk;
}

/** The row of the file that a batch continues, or how to add one. */
export type FileRow = number | { isCurrent: boolean; project?: Project };

/** Runs `work` under the write lock, and then brings the turns up to date with what it saved. */
export function commit<T>(db: Db, work: (commit: Commit) => T): T {
  return db.write(() => {
    const open = new Commit(db);
    const result = work(open);
    updateTurns(db, open.touched);
    return result;
  });
}

export class Commit {
  readonly touched: Touched = { drafts: new Map(), sessions: new Set(), turns: new Set(), observed: new Set() };
  private readonly db: Db;

  constructor(db: Db) {
    this.db = db;
  }

  /** Returns the id of the file's row. */
  saveBatch({ file, chunk, events, links, title }: PackedBatch, row: FileRow): number {
    const { db, touched } = this;
    const session = sessionRow(db, file.harness, file.session_id);
    const id = typeof row === "number" ? row : insertFile(db, session, file, row.isCurrent, row.project);
    if (id === row) updateFile(db, id, session, file);
    if (chunk) insertChunk(db, id, chunk);
    if (chunk && file.format === "snapshot" && file.parsed > 0) dropRepeatedSnapshots(db, file.path);
    if (title) setTitle(db, id, title);
    for (const [alias, target] of links) saveLink(db, session, alias, target);
    for (const [key, own] of groupBy(events, (event) => event.key)) {
      const name = draftName(id, key);
      const draft =
        touched.drafts.get(name)?.draft ??
        loadDraft(db, id, key) ??
        emptyDraft(own[0]?.start ?? 0, own[0]?.stateBefore);
      if (applyEvents(draft, own)) touched.drafts.set(name, { session, file: id, key, draft });
    }
    touched.sessions.add(session);
    touched.observed.add(session);
    return id;
  }

  saveObservation(observation: Observation): void {
    const { db, touched } = this;
    const { kind, data } = observation;
    if (kind === "prompt" && isInATranscript(db, observation)) return;
    const session = sessionRow(db, observation.harness, observation.session_id);
    if ((kind === "prompt" || kind === "turn") && data.project) projectFor(db, data.project);
    if (kind === "prompt" || kind === "turn" || kind === "remnant") touched.observed.add(session);
    if (saveObservation(db, session, observation) && ["outcome", "prompt", "title"].includes(kind))
      touched.sessions.add(session);
  }

  /** Forgets what was derived from a session's files. Its turns go, unless their batches are saved again. */
  dropDerived(session: number): void {
    const { touched } = this;
    for (const turn of dropDrafts(this.db, session)) touched.turns.add(turn);
    touched.sessions.add(session);
    touched.observed.add(session);
  }
}
