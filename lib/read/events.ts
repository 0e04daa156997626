// Any turn's events, read again from the archive by the parser that derived the turn. They are not masked.
import type { LoggedEvent } from "../derive/batch.js";
import { readBatches } from "../derive/batch.js";
import type { TurnDraft } from "../derive/draft.js";
import { decompressed } from "../derive/zstd.js";
import type { Call } from "../model/events.js";
import type { ByteSource, FileHeader } from "../model/file.js";
import { START } from "../model/file.js";
import type { FileOperation } from "../model/file-operation.js";
import type { ToolUse, ToolUses } from "../model/tool-use.js";
import { applyToolEvent, identityOf, operationsOf, slotOf } from "../model/tool-use.js";
import { archivedSource } from "../store/archive.js";
import type { Db } from "../store/db.js";
import type { StoredDraft } from "../store/drafts.js";
import { sourcesOf } from "../store/drafts.js";
import { fileById } from "../store/files.js";
import { groupBy } from "../util/lists.js";

/** A turn's own work, or one run of a subagent. */
export interface Run {
  draft: TurnDraft;
  /** In the order of their records. It parses on the first call. */
  events(): LoggedEvent[];
}

export class EventReader {
  private readonly db: Db;
  /** Each keeps the chunks that it unpacked last, which the next turn mostly needs too. */
  private readonly transcripts = new Map<number, ByteSource>();

  constructor(db: Db) {
    this.db = db;
  }

  /** The turn's own run first. */
  runsOf(fingerprint: string): Run[] {
    return (sourcesOf(this.db, fingerprint)?.stored ?? []).map((stored) => {
      let events: LoggedEvent[] | undefined;
      return { draft: stored.draft, events: () => (events ??= this.read(stored)) };
    });
  }

  /** A draft has the parser's state at its first line, so its lines give the same events as they did then. */
  private read({ file: id, key, draft }: StoredDraft): LoggedEvent[] {
    const file = fileById(this.db, id);
    if (!file) return [];
    const isCompressed = file.format === "compressed";
    const archived = archivedSource(this.db, file);
    const source = this.transcripts.get(id) ?? (isCompressed ? decompressed(archived) : archived);
    if (file.role === "main") this.transcripts.set(id, source);
    const cursor = { ...START, size: draft.start, parsed: draft.start, state: JSON.stringify(draft.readerState) };
    const header: FileHeader = isCompressed ? { ...file, format: "lines" } : file;
    const events: LoggedEvent[] = [];
    for (const batch of readBatches(header, { ...source, size: draft.end }, cursor, "full"))
      for (const event of batch.events) if (event.key === key) events.push(event);
    return events;
  }
}

/** A call with its result, and when each was logged. */
export type TimedToolUse = ToolUse & { call: Call; at: string | null; ended_at: string | null };

/** One run is often asked about for many files. */
const pairedUses = new WeakMap<Run, readonly TimedToolUse[]>();

/** A run's calls in order, each with its result. */
export function toolUsesOf(run: Run): TimedToolUse[] {
  if (!pairedUses.has(run)) pairedUses.set(run, pairUses(run));
  return [...(pairedUses.get(run) ?? [])];
}

function pairUses(run: Run): TimedToolUse[] {
  const uses: ToolUses = {};
  const times = new Map<string, string | null>();
  for (const { event, at } of run.events()) {
    if (event.kind !== "call" && event.kind !== "result" && event.kind !== "output") continue;
    applyToolEvent(uses, event);
    const name = `${event.kind} ${event.id}`;
    if (event.kind === "call" ? !times.has(name) : uses[slotOf(event.id)]?.result === event) times.set(name, at);
  }
  return Object.values(uses).flatMap(({ call, ...rest }) =>
    call
      ? { ...rest, call, at: times.get(`call ${call.id}`) ?? null, ended_at: times.get(`result ${call.id}`) ?? null }
      : [],
  );
}

/** The calls of a turn that did something to a `wanted` file. A subagent's copy of a call counts once. */
export function fileUsesOf(runs: Run[], wanted: (operation: FileOperation) => boolean): TimedToolUse[] {
  const isWanted = (use: ToolUse): boolean => operationsOf(use).some(wanted);
  const uses = runs
    .filter(({ draft }) => Object.values(draft.toolUses).some(isWanted))
    .flatMap(toolUsesOf)
    .filter(isWanted);
  return [...groupBy(uses, ({ call }) => identityOf(call)).values()].flatMap((copies) => copies.slice(0, 1));
}
