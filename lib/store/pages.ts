// Reads an SQLite file page by page without SQLite, as https://sqlite.org/fileformat2.html describes it.
// Never use it on a file that this process has open in SQLite: closing a descriptor drops the process's locks.
import fs from "node:fs";
import { unlessMissing } from "../platform/files.js";

/** Every store has this page size, so it is known even when the header is gone. */
export const PAGE_BYTES = 8192;

const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const WAL_MAGIC = { littleEndian: 0x377f0682, bigEndian: 0x377f0683 };
const FREE_LIST_OFFSET = 32;

/** Page 2, and each page after the run that it describes, is a pointer map: a kind and a parent for each page. */
const MAP_ENTRY_BYTES = 5;
const PAGES_PER_MAP = Math.floor(PAGE_BYTES / MAP_ENTRY_BYTES) + 1;
const MAP_KIND = { root: 1, free: 2, branch: 5 };

export class Pages {
  count: number;
  private readonly file: number;
  private readonly wal: number | undefined;
  /** Where the write-ahead log has a newer version of a page. */
  private readonly newer = new Map<number, number>();

  constructor(file: string) {
    this.file = fs.openSync(file, "r");
    this.wal = unlessMissing(() => fs.openSync(`${file}-wal`, "r"));
    this.count = Math.ceil(fs.fstatSync(this.file).size / PAGE_BYTES);
    if (this.wal !== undefined) this.readLog(this.wal);
  }

  /** Pages count from 1. What is missing or cannot be read is zeros. */
  read(page: number): Buffer {
    const inLog = this.newer.get(page);
    if (this.wal !== undefined && inLog !== undefined) return bytesAt(this.wal, inLog, PAGE_BYTES);
    return bytesAt(this.file, (page - 1) * PAGE_BYTES, PAGE_BYTES);
  }

  /**
   * The pages that may belong to a table or an index. Freed pages are left out, because they still hold rows that were
   * replaced or deleted. The pointer map and the free list each name them, so one of the two may be damaged.
   */
  *inTrees(): Generator<number> {
    const free = this.freeList();
    for (let mapPage = 2; mapPage < this.count; mapPage += PAGES_PER_MAP) {
      const map = this.read(mapPage);
      for (let page = mapPage + 1; page < mapPage + PAGES_PER_MAP && page <= this.count; page++) {
        const entry = (page - mapPage - 1) * MAP_ENTRY_BYTES;
        const [kind, parent] = [map.readUInt8(entry), map.readUInt32BE(entry + 1)];
        const isParentless = kind === MAP_KIND.root || kind === MAP_KIND.free;
        const isSound = isParentless ? parent === 0 : kind > 0 && kind <= MAP_KIND.branch && this.has(parent);
        if (isSound ? kind !== MAP_KIND.free : !free.has(page)) yield page;
      }
    }
  }

  has(page: number): boolean {
    return page >= 1 && page <= this.count;
  }

  /** A chain of pages, each of which lists further free pages. */
  private freeList(): Set<number> {
    const free = new Set<number>();
    for (let page = this.read(1).readUInt32BE(FREE_LIST_OFFSET); this.has(page) && !free.has(page); ) {
      const trunk = this.read(page);
      const end = 8 + 4 * trunk.readUInt32BE(4);
      if (end > PAGE_BYTES) break;
      free.add(page);
      for (let at = 8; at < end; at += 4) free.add(trunk.readUInt32BE(at));
      page = trunk.readUInt32BE(0);
    }
    return free;
  }

  /** Takes the log's frames up to the last commit whose running checksum holds, as SQLite does. */
  private readLog(wal: number): void {
    const header = bytesAt(wal, 0, WAL_HEADER_BYTES);
    const magic = header.readUInt32BE(0);
    if (!Object.values(WAL_MAGIC).includes(magic) || header.readUInt32BE(8) !== PAGE_BYTES) return;
    let [low, high] = [header.readUInt32BE(24), header.readUInt32BE(28)];
    const addToChecksum = (bytes: Buffer): void => {
      const words = magic === WAL_MAGIC.bigEndian ? Buffer.from(bytes).swap32() : bytes;
      for (let at = 0; at < words.length; at += 8) {
        low = (low + words.readUInt32LE(at) + high) >>> 0;
        high = (high + words.readUInt32LE(at + 4) + low) >>> 0;
      }
    };
    const uncommitted = new Map<number, number>();
    for (let at = WAL_HEADER_BYTES; ; at += FRAME_HEADER_BYTES + PAGE_BYTES) {
      const frame = bytesAt(wal, at, FRAME_HEADER_BYTES + PAGE_BYTES);
      addToChecksum(frame.subarray(0, 8));
      addToChecksum(frame.subarray(FRAME_HEADER_BYTES));
      const hasSameSalt = frame.subarray(8, 16).equals(header.subarray(16, 24));
      const page = frame.readUInt32BE(0);
      if (page === 0 || !hasSameSalt || low !== frame.readUInt32BE(16) || high !== frame.readUInt32BE(20)) return;
      uncommitted.set(page, at + FRAME_HEADER_BYTES);
      const countAfterCommit = frame.readUInt32BE(4);
      if (countAfterCommit === 0) continue;
      for (const [changed, offset] of uncommitted) this.newer.set(changed, offset);
      uncommitted.clear();
      this.count = countAfterCommit;
    }
  }

  close(): void {
    fs.closeSync(this.file);
    if (this.wal !== undefined) fs.closeSync(this.wal);
  }
}

function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  try {
    fs.readSync(descriptor, bytes, 0, length, position);
  } catch {
    // A bad sector costs its page, like any other damage.
  }
  return bytes;
}
