// A session's file: whose it is, and how far it is recorded.

/** `main` holds a person's turns, `agent` a subagent's work, and `side` anything else that the session owns. */
export type Role = "main" | "agent" | "side";

/**
 * - `lines`: one JSON record per line. `compressed`: the same, in Zstandard. `document`: one JSON object.
 * - `journal`: the records of a transcript that is rewritten whole, each version once. `snapshot`: that transcript's
 *   own bytes, which are kept for `restore` and give no turns.
 * - `opaque`: bytes to keep only. `unsupported`: a transcript that cannot be parsed yet.
 */
export type Format = "lines" | "compressed" | "document" | "journal" | "snapshot" | "opaque" | "unsupported";

export interface FileIdentity {
  session_id: string;
  /** Where the file belongs below the harness's root, with forward slashes. */
  name: string;
  role: Role;
  format: Format;
  /** The folder that the session started in. */
  cwd: string | null;
}

export interface FileHeader extends FileIdentity {
  harness: string;
  /** Where the file was last seen. */
  path: string;
  /** Where its project is now. */
  project: string | null;
  /** The root of the checkout that the session ran in, as it was then. */
  checkout: string | null;
}

/** How far a file is recorded. It is saved in the same transaction as what it covers. */
export interface Cursor {
  /** Bytes archived. */
  size: number;
  /** CRC-32 of all of them, and of the last few. A mismatch means that the file was rewritten. */
  crc: number;
  tail_crc: number;
  /** Bytes parsed. Less than `size` while a line is unfinished. */
  parsed: number;
  /** The reader's state, as JSON. */
  state: string;
  /** Lines that were damaged or too long. */
  skipped: number;
  /** Kinds of record that the reader does not know, separated by spaces. */
  unknown: string;
  /** The time of the latest record. */
  last_at: string | null;
  /** For a journal: the checksum of each record's latest version, by id, as JSON. */
  journalled: string;
}

export const START: Cursor = {
  size: 0,
  crc: 0,
  tail_crc: 0,
  parsed: 0,
  state: "null",
  skipped: 0,
  unknown: "",
  last_at: null,
  journalled: "{}",
};

/** A file on disk or in the archive. */
export interface ByteSource {
  size: number;
  read(start: number, end: number): Buffer;
}

/** What `stat` said when the file was last read. The same size and ctime mean that nothing changed. */
export interface Stamp {
  /** When it was made, as far as the file system tells. */
  born: number;
  mtime: number;
  ctime: number;
  inode: number;
}

/** A file as far as it is recorded. */
export type TrackedFile = FileHeader & Cursor & Stamp;

/** Who a file belongs to: enough to decide whether it may be recorded. */
export type Owner = Pick<FileHeader, "session_id" | "cwd" | "project">;
const JOURNAL_SUFFIX = ".journal";

/** A journal is archived under its transcript's path and name, with a suffix. There is no such file on disk. */
export const journalPath = (transcript: string): string => transcript + JOURNAL_SUFFIX;

export function pathOnDisk({ path, format }: Pick<FileHeader, "path" | "format">): string {
  return format === "journal" ? path.slice(0, -JOURNAL_SUFFIX.length) : path;
}

export function sourceOf(bytes: Buffer): ByteSource {
  return { size: bytes.length, read: (start, end) => bytes.subarray(start, end) };
}
