// The rows and index entries in an SQLite file's pages. Each page is read by itself, so no damaged tree hides any.
import type { Value } from "./db.js";
import { PAGE_BYTES, type Pages } from "./pages.js";

const PAGE_KIND = { indexBranch: 2, indexLeaf: 10, tableLeaf: 13 };
/** How much of a record its own page holds. The rest is in a chain of overflow pages. */
const MOST_IN_TABLE_PAGE = PAGE_BYTES - 35;
const MOST_IN_INDEX_PAGE = Math.floor(((PAGE_BYTES - 12) * 64) / 255) - 23;
const LEAST_IN_PAGE = Math.floor(((PAGE_BYTES - 12) * 32) / 255) - 23;
const POINTER_BYTES = 4;
const OVERFLOW_BYTES = PAGE_BYTES - POINTER_BYTES;

/** By type code: null, six widths of integer, a real, and the constants 0 and 1. Codes from 12 on are blobs and texts. */
const FIXED_KINDS = "niiiiiirii??";
const FIXED_BYTES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];
/** A text that ends in NUL, or holds a sector's worth of them, lay where the file was zeroed. */
const ZEROED_SECTOR = Buffer.alloc(512);

/** A row or an index entry. It holds no bytes, so a list of all of them stays small. */
export interface Cell {
  /** Undefined in an index. */
  rowid: number | undefined;
  /** A letter for each value: `n`ull, `i`nteger, `r`eal, `t`ext or `b`lob. */
  kinds: string;
  page: number;
  /** Where its record starts in the page, and the record's whole length. */
  start: number;
  length: number;
}

export function* cellsIn(pages: Pages): Generator<Cell> {
  for (const page of pages.inTrees()) {
    const bytes = pages.read(page);
    const kind = bytes.readUInt8(0);
    if (!Object.values(PAGE_KIND).includes(kind)) continue;
    const childPointer = kind === PAGE_KIND.indexBranch ? POINTER_BYTES : 0;
    const first = 8 + childPointer;
    const end = Math.min(PAGE_BYTES, first + 2 * bytes.readUInt16BE(3));
    for (let pointer = first; pointer < end; pointer += 2) {
      const offset = bytes.readUInt16BE(pointer);
      if (offset < end) continue;
      const [length, afterLength] = varintAt(bytes, offset + childPointer);
      const [rowid, start] = kind === PAGE_KIND.tableLeaf ? varintAt(bytes, afterLength) : [undefined, afterLength];
      const types = recordHeader(bytes.subarray(start), length)?.types;
      if (types) yield { rowid, kinds: types.map(kindOf).join(""), page, start, length };
    }
  }
}

/** A cell's first `count` values, or undefined if they are not all readable. */
export function valuesOf(pages: Pages, cell: Cell, count: number = cell.kinds.length): Value[] | undefined {
  const inPage = pages.read(cell.page).subarray(cell.start);
  const header = recordHeader(inPage, cell.length);
  if (!header) return undefined;
  const types = header.types.slice(0, count);
  const wanted = types.reduce((sum, type) => sum + bytesOf(type), header.length);
  const record = recordStart(pages, cell, inPage, wanted);
  if (!record) return undefined;
  const values: Value[] = [];
  let at = header.length;
  for (const type of types) {
    const bytes = record.subarray(at, at + bytesOf(type));
    if (kindOf(type) === "t" && (bytes.at(-1) === 0 || bytes.includes(ZEROED_SECTOR))) return undefined;
    values.push(decoded(type, bytes));
    at += bytes.length;
  }
  return values;
}

/** At least the first `wanted` bytes of a record. */
function recordStart(pages: Pages, { rowid, length }: Cell, inPage: Buffer, wanted: number): Buffer | undefined {
  const most = rowid === undefined ? MOST_IN_INDEX_PAGE : MOST_IN_TABLE_PAGE;
  const remainder = LEAST_IN_PAGE + ((length - LEAST_IN_PAGE) % OVERFLOW_BYTES);
  const local = length <= most ? length : remainder <= most ? remainder : LEAST_IN_PAGE;
  if (local + (local < length ? POINTER_BYTES : 0) > inPage.length || length > pages.count * PAGE_BYTES)
    return undefined;
  const pieces = [inPage.subarray(0, local)];
  for (let read = local, link = inPage.subarray(local); read < wanted; read += OVERFLOW_BYTES) {
    const next = link.readUInt32BE(0);
    if (!pages.has(next)) return undefined;
    link = pages.read(next);
    pieces.push(link.subarray(POINTER_BYTES));
  }
  return Buffer.concat(pieces);
}

/** The type of each value. Undefined unless their sizes add up to the record's, which bytes that are no record fail. */
function recordHeader(record: Buffer, recordLength: number): { types: number[]; length: number } | undefined {
  const [length, first] = varintAt(record, 0);
  if (length <= first || length > record.length) return undefined;
  const types: number[] = [];
  for (let at = first; at < length; ) {
    const [type, next] = varintAt(record, at);
    types.push(type);
    at = next;
  }
  return types.reduce((sum, type) => sum + bytesOf(type), length) === recordLength ? { types, length } : undefined;
}

/** A number in groups of seven bits, and the position after it. */
function varintAt(bytes: Buffer, start: number): [number, number] {
  let value = 0;
  for (let at = start; at < start + 8; at++) {
    const byte = bytes[at] ?? 0;
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
  return [value * 256 + (bytes[start + 8] ?? 0), start + 9];
}

function kindOf(type: number): string {
  return FIXED_KINDS[type] ?? (type % 2 === 1 ? "t" : "b");
}

function bytesOf(type: number): number {
  return FIXED_BYTES[type] ?? Math.floor((type - 12) / 2);
}

function decoded(type: number, bytes: Buffer): Value {
  switch (kindOf(type)) {
    case "i":
      if (bytes.length === 0) return type - 8;
      return bytes.length === 8 ? Number(bytes.readBigInt64BE()) : bytes.readIntBE(0, bytes.length);
    case "r":
      return bytes.readDoubleBE();
    case "t":
      return bytes.toString();
    case "b":
      return bytes;
    default:
      return null;
  }
}
