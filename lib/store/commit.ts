// Writes batches and facts. Bytes, cursor and turns go into one transaction, so a kill leaves all or nothing.
import type { Batch, Entry } from "../derive/batch.js";
import { applyEntries, emptyPart } from "../derive/part.js";
import { groupBy } from "../system/text.js";
import { insertChunk } from "./archive.js";
import type { Chunk } from "./chunk.js";
import type { Db } from "./db.js";
import { type Fact, saveFact } from "./facts.js";
import { fileAt, insertFile, setTitle, type Tracked, updateFile } from "./files.js";
import { loadPart, partName, saveLink } from "./parts.js";
import { nothingTouched, settle, type Touched } from "./settle.js";

export type Findings = Pick<Batch, "entries" | "links" | "title">;

/** One batch, ready to store. */
export interface Step extends Findings {
  /** The file with its cursor after the batch. */
  file: Tracked;
  chunk: Chunk;
  /** The cursor that the reader found before it. A move has another path; a rewrite has one, yet starts at byte 0. */
  seen: Pick<Tracked, "path" | "size" | "crc"> | undefined;
  isNewGeneration: boolean;
}

export function sessionRow(db: Db, harness: string, sessionId: string): number {
  const known = db.value<number>("SELECT id FROM sessions WHERE session_id = ? AND harness = ?", sessionId, harness);
  return known ?? db.insert("INSERT INTO sessions (session_id, harness) VALUES (?, ?)", sessionId, harness);
}

/** Runs `work` under the write lock, then derives whatever it touched. */
export function writeAndSettle<T>(db: Db, work: (touched: Touched) => T): T {
  return db.write(() => {
    const touched = nothingTouched();
    const result = work(touched);
    settle(db, touched);
    return result;
  });
}

/** Returns the paths whose steps were dropped because another writer had moved their cursor. */
export function commit(db: Db, steps: readonly Step[], facts: readonly Fact[]): Set<string> {
  return writeAndSettle(db, (touched) => {
    const overtaken = new Set<string>();
    for (const step of steps)
      if (overtaken.has(step.file.path) || !commitStep(db, step, touched)) overtaken.add(step.file.path);
    for (const fact of facts) commitFact(db, fact, touched);
    return overtaken;
  });
}

function commitStep(db: Db, step: Step, touched: Touched): boolean {
  const { file, seen } = step;
  const stored = fileAt(db, seen?.path ?? file.path);
  if (stored?.size !== seen?.size || stored?.crc !== seen?.crc) return false;
  if (seen && seen.path !== file.path && fileAt(db, file.path)) return false;
  const session = sessionRow(db, file.harness, file.session_id);
  if (stored) touched.sessions.add(stored.session);
  const id = stored && !step.isNewGeneration ? stored.id : insertFile(db, session, file, true);
  if (id === stored?.id) updateFile(db, id, session, file);
  insertChunk(db, id, step.chunk);
  applyFindings(db, session, id, step, touched);
  return true;
}

export function commitFact(db: Db, fact: Fact, touched: Touched): void {
  const session = sessionRow(db, fact.harness, fact.session_id);
  const changed = saveFact(db, session, fact);
  if (fact.kind === "prompt") touched.prompts.add(session);
  if (changed && (fact.kind === "outcome" || fact.kind === "prompt")) touched.sessions.add(session);
  if (changed && fact.turn) touched.turns.add(fact.turn);
}

/** Folds what a batch of a file means into that file's parts. */
export function applyFindings(db: Db, session: number, file: number, findings: Findings, touched: Touched): void {
  touched.sessions.add(session);
  touched.prompts.add(session);
  if (findings.title) setTitle(db, file, findings.title);
  for (const [alias, target] of findings.links) saveLink(db, session, alias, target);
  for (const [key, entries] of groupBy(findings.entries, (entry: Entry) => entry.key)) {
    const name = partName(file, key);
    const part =
      touched.parts.get(name)?.part ??
      loadPart(db, file, key) ??
      emptyPart(entries[0]?.start ?? 0, entries[0]?.stateBefore);
    if (applyEntries(part, entries)) touched.parts.set(name, { session, file, key, part });
  }
}
