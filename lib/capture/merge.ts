// Merges archived bytes from elsewhere (the fallback, a backup, a damaged store) into the store. What the store has
// already is dropped, and turns are derived again from the rest.

import path from "node:path";
import { crc32 } from "node:zlib";
import { type Batch, readBatches } from "../derive/batch.js";
import { banOn } from "../home/never-record.js";
import { type ByteSource, type Owner, START, type TrackedFile } from "../model/file.js";
import type { Project } from "../model/project.js";
import { sessionKey } from "../model/turn.js";
import { archivedSource, crcOfPrefix, insertChunk } from "../store/archive.js";
import { type Chunk, chunkOf } from "../store/chunk.js";
import type { Db } from "../store/db.js";
import { fileAt, fileById, filesOfSession, insertFile, retireFile, type StoredFile } from "../store/files.js";
import { deleteFile, hasHoles } from "../store/holes.js";
import type { Observation } from "../store/observations.js";
import { sessionRow } from "../store/turns.js";
import { groupBy } from "../util/lists.js";
import { headerIn } from "./capture.js";
import type { FileRow, PackedBatch } from "./commit.js";
import { type Commit, commit } from "./commit.js";
import type { Policy } from "./policy.js";

export interface Unpacked {
  chunk: Chunk;
  bytes: Buffer;
}

export interface MergeOptions {
  /** The text comes from this store's own past, so an exclusion that was added since does not apply. */
  isAlreadyRecorded?: boolean;
  /** Paths that the source knows as separate files, though they may be alike: a session in two config folders. */
  separatePaths?: ReadonlySet<string>;
  /** This store's row for the project that the source has a file in. */
  projectOf?: (file: TrackedFile) => Project | undefined;
}

/** Runs `work` in one transaction. The policy is read under its lock, so a `forget` that came first is never undone. */
export function merging<T>(db: Db, policy: Policy, options: MergeOptions, work: (merge: Merge) => T): T {
  return commit(db, (open) => {
    policy.refresh();
    return work(new Merge(db, policy, options, open));
  });
}

export class Merge {
  private readonly db: Db;
  private readonly policy: Policy;
  private readonly options: MergeOptions;
  private readonly commit: Commit;
  /** The ids of each session's files, by base name. A session can have thousands. */
  private readonly files = new Map<string, Map<string, number[]>>();

  constructor(db: Db, policy: Policy, options: MergeOptions, open: Commit) {
    this.db = db;
    this.policy = policy;
    this.options = options;
    this.commit = open;
  }

  /** Returns false where the chunk continues bytes that the store does not have. */
  addChunk(incoming: TrackedFile, { chunk, bytes }: Unpacked): boolean {
    const { db } = this;
    if (this.isRefused(incoming)) return true;
    const end = chunk.start + chunk.length;
    const sharingItsStart = this.versionsOf(incoming)
      .filter((file) => file.size >= chunk.start && crcOfPrefix(db, file, chunk.start) === chunk.crc_before)
      .reverse();
    const agreeing = sharingItsStart.filter((file) => {
      const overlap = Math.min(file.size, end);
      return (
        overlap === chunk.start ||
        crcOfPrefix(db, file, overlap) === crc32(bytes.subarray(0, overlap - chunk.start), chunk.crc_before)
      );
    });
    if (agreeing.some((file) => file.size >= end)) return true;
    const [target] = agreeing;
    const base = target ?? sharingItsStart[0];
    if (!base && chunk.start > 0) return false;

    const earlier = base && archivedSource(db, base);
    const source: ByteSource = {
      size: end,
      read(from, to) {
        const own = bytes.subarray(Math.max(0, from - chunk.start), Math.max(0, to - chunk.start));
        return earlier && from < chunk.start
          ? Buffer.concat([earlier.read(from, Math.min(to, chunk.start)), own])
          : own;
      },
    };
    this.extend(incoming, { chunk, source, target });
    return true;
  }

  /** Adds a file that has holes as a generation of its own, which nothing ever extends. */
  addFileWithHoles(incoming: TrackedFile, chunks: Iterable<Chunk>): void {
    const { db } = this;
    if (this.isRefused(incoming)) return;
    const session = sessionRow(db, incoming.harness, incoming.session_id);
    // With no ctime and no inode, a transcript that is still on disk is compared in full, and archived afresh.
    const file = { ...incoming, ...START, ctime: 0, inode: 0 };
    const id = insertFile(db, session, file, !fileAt(db, file.path), this.options.projectOf?.(incoming));
    let size = 0;
    for (const chunk of chunks) {
      insertChunk(db, id, chunk);
      size += chunk.length;
    }
    const batches: PackedBatch[] = [];
    const { project } = fileById(db, id) ?? file;
    for (const batch of readBatches(file, archivedSource(db, { id, size }), START)) {
      if (this.isRefused(file, batch)) return void deleteFile(db, id);
      const { to, events, links, title } = batch;
      batches.push({ file: { ...file, ...to, project }, events, links, title });
    }
    for (const batch of batches) this.commit.saveBatch(batch, id);
  }

  /** `owner` says where the observation's session ran, if the observation itself does not. */
  addObservation(observation: Observation, owner?: Owner): void {
    const { cwd, project } =
      observation.kind === "prompt" || observation.kind === "turn" ? observation.data : (owner ?? NOWHERE);
    if (
      this.isRefused({ session_id: observation.session_id, cwd, project }) ||
      banOn(this.policy.never, observation.key)
    )
      return;
    this.commit.saveObservation(observation);
  }

  private isRefused(owner: Owner, batch?: Batch): boolean {
    return this.policy.whyRefused(owner, { isAlreadyRecorded: this.options.isAlreadyRecorded, batch }) !== undefined;
  }

  /** The stored files that may be this one at another time. */
  private versionsOf(incoming: TrackedFile): StoredFile[] {
    const { db } = this;
    const isSeparate = (file: StoredFile): boolean =>
      file.path !== incoming.path && [file, incoming].every(({ path }) => this.options.separatePaths?.has(path));
    // A file that was archived before its first line was whole may be under another session id.
    const unidentified = [fileAt(db, incoming.path)].flatMap((file) =>
      file?.parsed === 0 && file.session_id !== incoming.session_id ? file : [],
    );
    return [...unidentified, ...this.namesakesOf(incoming).flatMap((id) => fileById(db, id) ?? [])].filter(
      (file) => isSameFile(file, incoming) && !isSeparate(file) && !hasHoles(db, file.id),
    );
  }

  /** The list is this merge's own, so an id that is pushed to it is remembered. */
  private namesakesOf(file: TrackedFile): number[] {
    let byName = this.files.get(sessionKey(file));
    if (!byName) {
      const groups = groupBy(filesOfSession(this.db, file.harness, file.session_id), baseName);
      byName = new Map([...groups].map(([name, group]) => [name, group.map(({ id }) => id)]));
      this.files.set(sessionKey(file), byName);
    }
    const ids = byName.get(baseName(file)) ?? [];
    byName.set(baseName(file), ids);
    return ids;
  }

  private extend(incoming: TrackedFile, { chunk, source, target }: Extension): void {
    const { db } = this;
    const header = headerIn(incoming);
    const occupant = fileAt(db, header.path);
    const project = this.options.projectOf?.(incoming);
    // This store may know of a move that the source does not.
    const folder = (target?.cwd === header.cwd ? target.project : project?.folder) ?? header.project;
    let row: FileRow = target?.id ?? { isCurrent: (occupant?.mtime ?? 0) <= incoming.mtime, project };
    for (const batch of readBatches(header, source, target ?? START)) {
      if (this.isRefused(header, batch)) return;
      // No ctime matches 0, so the next capture compares the file on disk with these bytes.
      const file = {
        ...header,
        ...batch.to,
        project: folder,
        born: target?.born ?? incoming.born,
        mtime: incoming.mtime,
        ctime: 0,
        inode: incoming.inode,
      };
      if (target?.current && occupant && occupant.id !== target.id) retireFile(db, header.path);
      const isWholeChunk = batch.from.size === chunk.start && batch.bytes.length === chunk.length;
      row = this.commit.saveBatch({ ...batch, file, chunk: isWholeChunk ? chunk : chunkOf(batch) }, row);
      if (!this.namesakesOf(file).includes(row)) this.namesakesOf(file).push(row);
    }
  }
}

const NOWHERE = { cwd: null, project: null };

function baseName(file: TrackedFile): string {
  return path.posix.basename(file.name);
}

/** A transcript keeps its name when it moves. A side file's name says little, so it must be in the same place. */
export function isSameFile(file: TrackedFile, other: TrackedFile): boolean {
  return file.name === other.name || (file.role !== "side" && file.size > 0 && baseName(file) === baseName(other));
}

interface Extension {
  chunk: Chunk;
  source: ByteSource;
  /** The file to append to. Without one, a new generation begins. */
  target: StoredFile | undefined;
}
