// The one step that hooks, the backfill, imports and rebuilds share:
//   cursor + newly appended bytes  ->  batch (the bytes, what they mean, the next cursor)

import { crc32 } from "node:zlib";
import { harnessNamed } from "../harness/index.js";
import type { Listener, TurnEvent } from "../model/events.js";
import type { ByteSource, Cursor, FileHeader } from "../model/file.js";
import { START } from "../model/file.js";
import { withoutContents } from "../model/file-operation.js";
import { asText, asTime, type Json, parseObject } from "../util/json.js";
import type { Checksums } from "./journal.js";
import { readJournalLine } from "./journal.js";
import { MAX_LINE_BYTES, NEWLINE, readLine } from "./lines.js";
import { decompressed } from "./zstd.js";

/** Raise this whenever the same bytes would give other turns. Stores then rebuild themselves from their archive. */
export const PARSER_VERSION = 2;

/** Small enough to unpack for one turn in 2 ms, and past the window of Brotli's fast modes. */
export const BATCH_BYTES = 1024 * 1024;
const TAIL_BYTES = 4096;
const MAX_UNKNOWN_KINDS = 20;
const CLOSING_BRACE = 0x7d;

/** An event, with the bytes of the line that holds it. */
export interface LoggedEvent {
  key: string;
  at: string | null;
  event: TurnEvent;
  start: number;
  end: number;
  /** The reader's state before that line, from which the line can be read again. */
  stateBefore: unknown;
}

export interface Batch {
  from: Cursor;
  to: Cursor;
  /** The bytes between the two. */
  bytes: Buffer;
  events: LoggedEvent[];
  links: Map<string, string>;
  title: string | undefined;
  /** The folders that its records say the session was in. */
  folders: Set<string>;
}

/** An empty buffer is left out, because zlib would start the sum again for it. */
export function extendCrc(crc: number, bytes: Buffer): number {
  return bytes.length > 0 ? crc32(bytes, crc) : crc;
}

export function tailCrcOf(source: ByteSource, size: number): number {
  return crc32(source.read(Math.max(0, size - TAIL_BYTES), size));
}

/** `lean` events lack what only a timeline shows: tool input, the text of edits, and successful output. */
export type Detail = "lean" | "full";

/** The batches from `cursor` to the end of `source`. There is always one, so that an empty file is recorded too. */
export function* readBatches(
  file: FileHeader,
  source: ByteSource,
  cursor: Cursor,
  detail: Detail = "lean",
): Generator<Batch> {
  let from = cursor;
  do {
    const batch = readBatch(file, source, from, detail);
    yield batch;
    from = batch.to;
  } while (from.size < source.size);
}

function readBatch(file: FileHeader, source: ByteSource, from: Cursor, detail: Detail): Batch {
  const size = Math.min(source.size, from.size + BATCH_BYTES);
  const bytes = source.read(from.size, size);
  const tail_crc = bytes.length >= TAIL_BYTES ? crc32(bytes.subarray(-TAIL_BYTES)) : tailCrcOf(source, size);
  const { parsed, state, skipped, unknown, last_at, journalled } = from;
  const to: Cursor = {
    size,
    crc: extendCrc(from.crc, bytes),
    tail_crc,
    parsed,
    state,
    skipped,
    unknown,
    last_at,
    journalled,
  };
  const batch: Batch = { from, to, bytes, events: [], links: new Map(), title: undefined, folders: new Set() };
  if (["lines", "journal", "document", "snapshot"].includes(file.format)) {
    if (bytes.length > 0) parse(file, source, batch, detail);
    return batch;
  }
  to.parsed = size;
  if (file.format === "compressed" && size === source.size) parseCompressed(file, source, batch, detail);
  return batch;
}

/** It is read whole, with its last batch. Its events' positions count decompressed bytes. */
function parseCompressed(file: FileHeader, source: ByteSource, batch: Batch, detail: Detail): void {
  const plain = decompressed(source);
  for (const { to, events, links, folders, title } of readBatches({ ...file, format: "lines" }, plain, START, detail)) {
    for (const entry of events) batch.events.push(entry);
    for (const [alias, target] of links) if (!batch.links.has(alias)) batch.links.set(alias, target);
    for (const folder of folders) batch.folders.add(folder);
    batch.title = title ?? batch.title;
    Object.assign(batch.to, { skipped: to.skipped + Number(!plain.isWhole), unknown: to.unknown, last_at: to.last_at });
  }
}

function parse(file: FileHeader, source: ByteSource, batch: Batch, detail: Detail): void {
  const { from, to, bytes } = batch;
  const harness = harnessNamed(file.harness);
  const isDocument = file.format === "document" || file.format === "snapshot";
  const journalled: Checksums | undefined = file.format === "journal" ? JSON.parse(from.journalled) : undefined;
  const span: Line = { start: 0, end: 0, stateBefore: null };
  const reader = harness.parser.reader(
    file,
    isDocument ? null : JSON.parse(from.state),
    listenerFor(batch, span, detail),
  );
  const take = (records: Json[], start: number, end: number): void => {
    span.start = start;
    span.end = end;
    span.stateBefore = { ...(reader.state as object) };
    to.parsed = end;
    for (const line of records) {
      const record = journalled ? readJournalLine(line, journalled) : line;
      const at = asTime(harness.parser.timeOf(record));
      if (at && at > (to.last_at ?? "")) to.last_at = at;
      const folder = asText(harness.parser.folderOf?.(record));
      if (folder) batch.folders.add(folder);
      if (file.format !== "snapshot") reader.read(record);
    }
  };
  // A line that began in an earlier batch is read again from its start.
  const textOf = (start: number, end: number): string =>
    start >= from.size
      ? bytes.toString("utf8", start - from.size, end - from.size)
      : source.read(start, end).toString();
  const isLast = to.size === source.size;

  if (isDocument) {
    const document = isLast && to.size <= MAX_LINE_BYTES ? parseObject(textOf(0, to.size).trim()) : undefined;
    if (document) take([document], 0, to.size);
    to.skipped = isLast && !document ? 1 : 0;
    return;
  }
  for (let newline = bytes.indexOf(NEWLINE); newline >= 0; newline = bytes.indexOf(NEWLINE, newline + 1)) {
    const [start, end] = [to.parsed, from.size + newline];
    const line = end - start > MAX_LINE_BYTES ? undefined : readLine(textOf(start, end), harness.parser.isRecord);
    if (!line || line.damaged) to.skipped++;
    take(line?.records ?? [], start, end + 1);
  }
  // A last line without its newline counts once it parses whole.
  if (isLast && to.parsed < to.size && to.size - to.parsed <= MAX_LINE_BYTES && bytes.includes(CLOSING_BRACE, -4)) {
    const line = readLine(textOf(to.parsed, to.size), harness.parser.isRecord);
    if (!line.damaged) take(line.records, to.parsed, to.size);
  }
  to.state = JSON.stringify(reader.state);
  if (journalled) to.journalled = JSON.stringify(journalled);
}

/** The line that is being read. */
type Line = Pick<LoggedEvent, "start" | "end" | "stateBefore">;

function listenerFor(batch: Batch, span: Line, detail: Detail): Listener {
  return {
    wantsContents: detail === "full",
    event(key, at, event) {
      batch.events.push({
        key,
        at,
        event: detail === "lean" ? lean(event) : event,
        start: span.start,
        end: span.end,
        stateBefore: span.stateBefore,
      });
    },
    link(alias, target) {
      if (!batch.links.has(alias)) batch.links.set(alias, target);
    },
    title(text) {
      batch.title = text || batch.title;
    },
    unknown(kind) {
      const name = /^[\w$.:-]{1,40}$/.test(kind) ? kind : "(unnamed)";
      const known = batch.to.unknown ? batch.to.unknown.split(" ") : [];
      if (!known.includes(name) && known.length < MAX_UNKNOWN_KINDS) batch.to.unknown = [...known, name].join(" ");
    },
  };
}

/** Lets the bulk of a record be collected at once, instead of when its batch is committed. */
function lean(event: TurnEvent): TurnEvent {
  if (event.kind !== "call" && event.kind !== "result") return event;
  const operations = event.operations?.map(withoutContents);
  if (event.kind === "call") return { ...event, operations, input: undefined };
  const { kind, id, outcome, commands } = event;
  return {
    kind,
    id,
    outcome,
    commands,
    operations,
    output: outcome === "failed" || outcome === "refused" ? event.output : "",
  };
}
