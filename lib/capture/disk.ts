// A transcript on disk as a source of bytes.
import fs from "node:fs";
import { crc32 } from "node:zlib";
import { BATCH_BYTES, tailCrcOf } from "../derive/batch.js";
import { firstRecords, recordsIn } from "../derive/records.js";
import type { Harness, Head } from "../harness/harness.js";
import type { ByteSource, FileHeader, Stamp, TrackedFile } from "../model/file.js";
import { type Place, placeOf } from "../platform/checkouts.js";
import { unlessMissing } from "../platform/files.js";
import type { Json } from "../util/json.js";

export interface DiskFile extends ByteSource {
  stamp: Stamp;
  close(): void;
}

export class FileChangedError extends Error {}

/** Undefined where there is no regular file. It does not block, should the path name a pipe. */
export function openOnDisk(path: string): DiskFile | undefined {
  const descriptor = unlessMissing(() => fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
  if (descriptor === undefined) return undefined;
  const stats = fs.fstatSync(descriptor);
  const close = (): void => fs.closeSync(descriptor);
  if (!stats.isFile()) return void close();
  return {
    size: stats.size,
    stamp: {
      born: Math.min(stats.birthtimeMs || stats.mtimeMs, stats.mtimeMs),
      mtime: Math.floor(stats.mtimeMs),
      ctime: changeTime(stats),
      inode: stats.ino,
    },
    close,
    read(start, end) {
      const bytes = Buffer.allocUnsafe(end - start);
      for (let filled = 0; filled < bytes.length; ) {
        const count = fs.readSync(descriptor, bytes, filled, bytes.length - filled, start + filled);
        if (count === 0) throw new FileChangedError(`${path} shrank while it was read`);
        filled += count;
      }
      return bytes;
    },
  };
}

/** Unlike mtime, no program can set ctime back. Whole milliseconds survive the trip through JSON. */
export function changeTime(stats: fs.Stats): number {
  return Math.floor(stats.ctimeMs);
}

function crcOf(source: ByteSource, size: number): number {
  let crc = 0;
  for (let start = 0; start < size; start += BATCH_BYTES)
    crc = crc32(source.read(start, Math.min(size, start + BATCH_BYTES)), crc);
  return crc;
}

/** Whether the file still begins with what was recorded. A large file that simply grew is checked only at the seam. */
export function continues(disk: DiskFile, known: TrackedFile): boolean {
  if (disk.size < known.size) return false;
  const simplyGrew = disk.size > known.size && disk.stamp.inode === known.inode && known.size > BATCH_BYTES;
  return simplyGrew ? tailCrcOf(disk, known.size) === known.tail_crc : crcOf(disk, known.size) === known.crc;
}

/** The records of a JSON Lines file, read only as far as they are asked for. */
export function recordsOnDisk(path: string, isRecord: (value: Json) => boolean): Generator<Json> {
  return whileOpen(path, (disk) => recordsIn(disk, isRecord));
}

function* whileOpen(path: string, read: (disk: DiskFile) => Iterable<Json>): Generator<Json> {
  const disk = openOnDisk(path);
  if (!disk) return;
  try {
    yield* read(disk);
  } finally {
    disk.close();
  }
}

export function headReader(harness: Harness): Head {
  return (path, format) => whileOpen(path, (disk) => firstRecords(disk, harness.parser.isRecord, format));
}

/** Remembers the place of each folder, since a history has many sessions in few. */
export type PlaceCache = Map<string, Place>;

export function cachedPlace(places: PlaceCache, cwd: string): Place {
  const place = places.get(cwd) ?? placeOf(cwd);
  places.set(cwd, place);
  return place;
}

export function headerOf(harness: Harness, path: string, places: PlaceCache): FileHeader {
  const identity = harness.source.identify(path, headReader(harness));
  const place = identity.cwd ? cachedPlace(places, identity.cwd) : { project: null, checkout: null };
  return { ...identity, ...place, harness: harness.name, path };
}
