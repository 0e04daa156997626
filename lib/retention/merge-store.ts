// Merges another store into this one, for `import` and for salvage. Damage in it costs only the bytes that it hit.

import { GROUP_BYTES } from "../capture/capture.js";
import { type Merge, type MergeOptions, merging } from "../capture/merge.js";
import type { Policy } from "../capture/policy.js";
import type { Project } from "../model/project.js";
import { sessionKey } from "../model/turn.js";
import { type Chunk, emptyChunk, holeChunk, isHole, unpackIfSound } from "../store/chunk.js";
import type { StoreContents } from "../store/contents.js";
import type { Db } from "../store/db.js";
import type { StoredFile } from "../store/files.js";
import { deleteUnusedProjects, importedProject } from "../store/projects.js";
import { groupBy } from "../util/lists.js";
import { observationsThatKeepTurns } from "./kept-turns.js";
import { mendHoles } from "./mend.js";

interface Options extends Pick<MergeOptions, "isAlreadyRecorded"> {
  onProgress?: (fraction: number) => void;
}

/** Returns the source's files in which it found damage that was not yet on record. Safe to repeat. */
export function mergeStore(db: Db, policy: Policy, source: StoreContents, options: Options): StoredFile[] {
  const separatePaths = new Set(source.files.filter((file) => file.current).map((file) => file.path));
  const projects = db.write(() => new Map(source.projects().map((it) => [it.id, importedProject(db, it)])));
  const projectOf = (file: Partial<StoredFile>): Project | undefined => projects.get(file.project_id ?? 0);
  const inTransaction = (work: (merge: Merge) => void): void =>
    merging(db, policy, { ...options, separatePaths, projectOf }, work);
  const total = source.files.reduce((sum, file) => sum + file.size, 1);
  const withHoles: StoredFile[] = [];
  let [group, groupBytes]: [Parameters<Merge["addChunk"]>[], number] = [[], 0];
  // A turn is derived once for each transaction that touches it, so chunks go in as large groups.
  const flush = (): void => {
    inTransaction((merge) => {
      for (const [file, piece] of group) merge.addChunk(file, piece);
    });
    options.onProgress?.(groupBytes / total);
    [group, groupBytes] = [[], 0];
  };
  // Only a transcript tells whether its session entered an excluded folder, so its other files wait for it.
  const waits = (file: StoredFile): number => Number(policy.hasExclusions && file.role !== "main");
  for (const file of source.files.toSorted((a, b) => waits(a) - waits(b))) {
    for (const { chunk, bytes } of piecesOf(source, file)) {
      if (!bytes) {
        withHoles.push(file);
        break;
      }
      group.push([file, { chunk, bytes }]);
      groupBytes += bytes.length;
      if (groupBytes >= GROUP_BYTES) flush();
    }
  }
  flush();

  const damaged = new Set<StoredFile>();
  function* chunksOf(file: StoredFile): Generator<Chunk> {
    for (const { chunk, isNewHole } of piecesOf(source, file)) {
      if (isNewHole) damaged.add(file);
      yield chunk;
    }
  }
  for (const file of withHoles) inTransaction((merge) => merge.addFileWithHoles(file, chunksOf(file)));
  const owners = new Map(source.files.filter((file) => file.role === "main").map((file) => [sessionKey(file), file]));
  inTransaction((merge) => {
    for (const observation of source.observations())
      merge.addObservation(observation, owners.get(sessionKey(observation)));
  });
  const mended = new Set(mendHoles(db).map(sessionKey));
  const harmed = [...damaged].filter((file) => !mended.has(sessionKey(file)));
  for (const [session] of groupBy([...harmed, ...source.incompleteSessions], sessionKey).values()) {
    const observations = session ? observationsThatKeepTurns(db, session, source.turnsOf(session)) : [];
    if (observations.length === 0) continue;
    inTransaction((merge) => {
      for (const observation of observations) merge.addObservation(observation);
    });
  }
  db.write(() => deleteUnusedProjects(db));
  return [...damaged];
}

interface Piece {
  chunk: Chunk;
  /** Undefined for a hole. */
  bytes?: Buffer;
  isNewHole?: boolean;
}

/** A file from its first byte to its last: the chunks that are sound, and a hole for each run that is not. */
function* piecesOf(source: StoreContents, file: StoredFile): Generator<Piece> {
  if (file.size === 0) return yield { chunk: emptyChunk(), bytes: Buffer.alloc(0) };
  let [offset, crc] = [0, 0];
  const holeUpTo = (end: number, crcAtEnd: number): Piece => ({
    chunk: holeChunk({ start: offset, length: end - offset, crc_before: crc, crc: crcAtEnd }),
    isNewHole: true,
  });
  const listed = source.chunksOf(file);
  for (const { start, length, crc_before, load } of listed) {
    // A chunk's own checksum does not cover its place, so it must also fit the file and continue the one before.
    if (start < offset || start + length > file.size || (start === offset && crc_before !== crc)) continue;
    const chunk = load();
    const bytes = unpackIfSound(chunk);
    if (!chunk || !(bytes || isHole(chunk))) continue;
    if (start > offset) yield holeUpTo(start, crc_before);
    yield { chunk, bytes };
    [offset, crc] = [start + length, chunk.crc];
  }
  const last = listed.findLast(({ start, length }) => start + length === file.size);
  // Where the checksum of the whole file is reached early, it is the file's size that was damaged.
  if (offset < file.size && crc !== file.crc) yield holeUpTo(file.size, last?.crc ?? file.crc);
}
