// A turn in full, read again from the archive by the same parser that derived it.
import { type ByteSource, readBatches, START } from "../derive/batch.js";
import { decompressed } from "../derive/zstd.js";
import type { Answer, Call, ToolOutcome, TurnEvent } from "../harness/events.js";
import { changedPaths, type FileOperation } from "../harness/file-operation.js";
import {
  applyToolEvent,
  identityOf,
  operationsOf,
  outputOf,
  slotOf,
  type ToolUse,
  type ToolUses,
} from "../harness/tool-use.js";
import { archivedSource } from "../store/archive.js";
import type { Db } from "../store/db.js";
import { fileById } from "../store/files.js";
import { type StoredPart, sourcesOf } from "../store/parts.js";
import { masked } from "./safe.js";

/** Line diffs are quadratic at worst. Past this many differences, an edit shows as all removed, then all added. */
const MAX_DIFF_STEPS = 2000;

export interface FileDiff {
  path: string;
  /** The hunks of a unified diff. */
  diff: string;
}

export interface ToolStep {
  kind: "tool";
  tool: string;
  target: string;
  /** The arguments, as text. */
  input: string;
  output: string;
  outcome: ToolOutcome | "unfinished";
  /** What it changed. For an unfinished call, what it was about to. */
  edits: FileDiff[];
  by_subagent: boolean;
}

export type TimelineStep = ToolStep | { kind: "text" | "followup"; text: string } | ({ kind: "answer" } & Answer);

export interface Timeline {
  steps: TimelineStep[];
  subagents: { assignment: string; steps: TimelineStep[] }[];
}

/** Reads the timelines of turns. It keeps the chunks that it unpacked last, for the turn that follows. */
export class TimelineReader {
  private readonly db: Db;
  private readonly reveal: boolean;
  private readonly sources = new Map<number, ByteSource>();

  constructor(db: Db, { reveal = false } = {}) {
    this.db = db;
    this.reveal = reveal;
  }

  async read(fingerprint: string): Promise<Timeline> {
    const [own, ...agents] = sourcesOf(this.db, fingerprint)?.stored ?? [];
    const shown = new Set<string>();
    const timeline: Timeline = { steps: own ? await this.stepsOf(own, shown) : [], subagents: [] };
    for (const agent of agents) {
      timeline.subagents.push({
        assignment: this.hide(agent.part.assignment ?? ""),
        steps: await this.stepsOf(agent, shown),
      });
    }
    return timeline;
  }

  /** Only the edits that succeeded, of the files that pass `wanted`. */
  async edits(fingerprint: string, wanted: (path: string) => boolean = () => true): Promise<FileDiff[]> {
    const changesWanted = (use: ToolUse): boolean => operationsOf(use).flatMap(changedPaths).some(wanted);
    const parts = sourcesOf(this.db, fingerprint)?.stored.filter(({ part }) =>
      Object.values(part.toolUses).some(changesWanted),
    );
    const uses = (parts ?? []).flatMap((part) => Object.values(toolUsesOf(this.eventsOf(part)))).filter(changesWanted);
    const once = new Map(uses.map((use) => [identityOf(use.call as Call), use]));
    const diffs = await Promise.all([...once.values()].map((use) => diffsOf(operationsOf(use), use.result?.diff)));
    return this.hide(diffs.flat().filter(({ path }) => wanted(path)));
  }

  private hide<T>(value: T): T {
    return this.reveal ? value : masked(value);
  }

  private eventsOf({ file: id, key, part }: StoredPart): TurnEvent[] {
    const file = fileById(this.db, id);
    if (!file) return [];
    const isCompressed = file.format === "compressed";
    const archived = archivedSource(this.db, file);
    const source = this.sources.get(id) ?? (isCompressed ? decompressed(archived) : archived);
    // Subagents' files are each read once.
    if (file.role === "main") this.sources.set(id, source);
    const cursor = { ...START, size: part.start, parsed: part.start, state: JSON.stringify(part.readerState) };
    const events: TurnEvent[] = [];
    for (const batch of readBatches(
      isCompressed ? { ...file, format: "lines" } : file,
      { ...source, size: part.end },
      cursor,
      "full",
    )) {
      for (const entry of batch.entries) if (entry.key === key) events.push(entry.event);
    }
    return events;
  }

  /** `shown` holds what earlier parts of the turn have shown, which a subagent may repeat. */
  private async stepsOf(stored: StoredPart, shown: Set<string>): Promise<TimelineStep[]> {
    const events = this.eventsOf(stored);
    const uses = toolUsesOf(events);
    const steps: TimelineStep[] = [];
    const isNew = (identity: string): boolean => !shown.has(identity) && Boolean(shown.add(identity));
    let lastText = "";
    for (const event of events) {
      if (event.kind === "call") {
        const use = uses[slotOf(event.id)];
        if (use?.call && isNew(identityOf(use.call))) steps.push(await this.toolStep(use.call, use));
      } else if (event.kind === "followup") {
        const stands = stored.part.typed[slotOf(event.id)]?.kind === "followup";
        if (stands && isNew(event.id)) steps.push({ kind: "followup", text: this.hide(event.text) });
      } else if (event.kind === "answer") {
        if (isNew(`${event.question} ${event.answer}`)) steps.push(this.hide(event));
      } else if (event.kind === "text" && event.text !== lastText) {
        steps.push({ kind: "text", text: this.hide(event.text) });
        lastText = event.text;
      }
    }
    return steps;
  }

  private async toolStep(call: Call, use: ToolUse): Promise<ToolStep> {
    const operations = use.result ? operationsOf(use) : (call.operations ?? []);
    // Masked first: once it is JSON, a secret at the start of a line stands behind the `n` of an escape.
    const input = this.hide(call.commands && !call.nested ? call.target : call.input);
    const texts = {
      tool: call.tool,
      target: call.target,
      output: outputOf(use),
      edits: await diffsOf(operations, use.result?.diff),
    };
    return {
      kind: "tool",
      ...this.hide(texts),
      input: typeof input === "string" ? input : JSON.stringify(input, null, 2),
      outcome: use.result?.outcome ?? "unfinished",
      by_subagent: call.bySubagent ?? false,
    };
  }
}

function toolUsesOf(events: TurnEvent[]): ToolUses {
  const uses: ToolUses = {};
  for (const event of events)
    if (event.kind === "call" || event.kind === "result" || event.kind === "output") applyToolEvent(uses, event);
  return uses;
}

/** `reported` is the harness's own diff, which has line numbers and context. */
async function diffsOf(operations: FileOperation[], reported: string | undefined): Promise<FileDiff[]> {
  const changes = operations.filter((operation) => operation.kind !== "read");
  if (reported && changes[0]) return [{ path: changes[0].path, diff: reported.trimEnd() }];
  return (await Promise.all(changes.map(diffsOfOne))).flat();
}

async function diffsOfOne(change: FileOperation): Promise<FileDiff[]> {
  const { path, original } = change;
  switch (change.kind) {
    case "read":
      return [];
    case "patch":
      return [{ path, diff: change.hunks.trimEnd() }];
    case "move":
      return [
        { path, diff: `moved to ${change.to}` },
        { path: change.to, diff: `moved from ${path}` },
      ];
    case "replace":
      return [{ path, diff: await lineDiff(change.before, change.after) }];
    case "write":
      return [{ path, diff: await lineDiff(original ?? "", change.content) }];
    case "delete":
      return [{ path, diff: (await lineDiff(original ?? "", "")) || "deleted" }];
    case "unknown":
      return [{ path, diff: await lineDiff("", change.hint) }];
  }
}

async function lineDiff(old: string, now: string): Promise<string> {
  const { diffArrays } = await import("diff");
  const [before, after] = [linesOf(old), linesOf(now)];
  const changes = diffArrays(before, after, { maxEditLength: MAX_DIFF_STEPS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return changes
    .flatMap(({ value, added, removed }) => value.map((line) => (added ? "+" : removed ? "-" : " ") + line))
    .join("\n");
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}
