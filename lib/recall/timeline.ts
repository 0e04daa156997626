// A turn in full, read again from the archive by the same parser that derived it.
import { type ByteSource, readBatches, START } from "../derive/batch.js";
import type { Call, Edit, Result, TurnEvent } from "../harness/events.js";
import { isAgentKey } from "../harness/events.js";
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
  outcome: "ok" | "failed" | "unfinished";
  /** What it changed. For an unfinished call, what it was about to. */
  edits: FileDiff[];
  by_subagent: boolean;
}

export type TimelineStep = ToolStep | { kind: "text" | "followup"; text: string };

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
    const timeline: Timeline = { steps: own ? await stepsOf(this.eventsOf(own)) : [], subagents: [] };
    for (const agent of agents) {
      timeline.subagents.push({ assignment: agent.part.assignment ?? "", steps: await stepsOf(this.eventsOf(agent)) });
    }
    return this.reveal ? timeline : masked(timeline);
  }

  /** Only the edits that succeeded, of the files that pass `wanted`. */
  async edits(fingerprint: string, wanted: (path: string) => boolean = () => true): Promise<FileDiff[]> {
    const parts = sourcesOf(this.db, fingerprint)?.stored.filter(({ part }) => part.files.some(wanted)) ?? [];
    const exchanges = parts.flatMap((part) => [...exchangesOf(this.eventsOf(part)).values()]);
    const edits = exchanges
      .flatMap((exchange) => (exchange.result ? editsOf(exchange) : []))
      .filter((edit) => wanted(edit.path));
    const diffs = await Promise.all(edits.map(diffOf));
    return this.reveal ? diffs : masked(diffs);
  }

  private eventsOf({ file: id, key, part }: StoredPart): TurnEvent[] {
    const file = fileById(this.db, id);
    if (!file) return [];
    const source = this.sources.get(id) ?? archivedSource(this.db, file);
    // Subagents' files are each read once.
    if (file.role === "main") this.sources.set(id, source);
    // A turn's first line says all that its reader needs. A subagent's runs depend on those before.
    const start = isAgentKey(key) ? 0 : part.start;
    const events: TurnEvent[] = [];
    for (const batch of readBatches(
      file,
      { ...source, size: part.end },
      { ...START, size: start, parsed: start },
      "full",
    )) {
      for (const entry of batch.entries) if (entry.key === key) events.push(entry.event);
    }
    return events;
  }
}

interface Exchange {
  call: Call;
  result?: Result;
}

/** Calls with their results, by id. A call can be logged again as it advances, and the first result is the one. */
function exchangesOf(events: TurnEvent[]): Map<string, Exchange> {
  const exchanges = new Map<string, Exchange>();
  for (const event of events) {
    const exchange = event.kind === "result" ? exchanges.get(event.id) : undefined;
    if (event.kind === "call") exchanges.set(event.id, { call: event });
    else if (event.kind === "result" && exchange) exchange.result ??= event;
  }
  return exchanges;
}

function editsOf({ call, result }: Exchange): Edit[] {
  return result?.failed ? [] : (result?.edits ?? call.edits ?? []);
}

async function stepsOf(events: TurnEvent[]): Promise<TimelineStep[]> {
  const exchanges = exchangesOf(events);
  const steps: TimelineStep[] = [];
  let lastText = "";
  for (const event of events) {
    const exchange = event.kind === "call" ? exchanges.get(event.id) : undefined;
    if (exchange) {
      exchanges.delete(exchange.call.id);
      steps.push(await toolStep(exchange));
    } else if ((event.kind === "text" || event.kind === "followup") && event.text !== lastText) {
      steps.push({ kind: event.kind, text: event.text });
      lastText = event.text;
    }
  }
  return steps;
}

async function toolStep(exchange: Exchange): Promise<ToolStep> {
  const { call, result } = exchange;
  return {
    kind: "tool",
    tool: call.tool,
    target: call.target,
    input: call.command ?? (typeof call.input === "string" ? call.input : JSON.stringify(call.input, null, 2)),
    output: result?.output ?? "",
    outcome: result ? (result.failed ? "failed" : "ok") : "unfinished",
    edits: await Promise.all(editsOf(exchange).map(diffOf)),
    by_subagent: call.bySubagent ?? false,
  };
}

async function diffOf(edit: Edit): Promise<FileDiff> {
  if ("patch" in edit) return { path: edit.path, diff: edit.patch.trimEnd() };
  const { diffArrays } = await import("diff");
  const [before, after] = [linesOf(edit.before), linesOf(edit.after)];
  const changes = diffArrays(before, after, { maxEditLength: MAX_DIFF_STEPS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  const lines = changes.flatMap(({ value, added, removed }) =>
    value.map((line) => (added ? "+" : removed ? "-" : " ") + line),
  );
  return { path: edit.path, diff: lines.join("\n") };
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}
