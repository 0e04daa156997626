import type { Answer, ToolOutcome } from "../model/events.js";
import { changedPaths } from "../model/file-operation.js";
import { identityOf, operationsOf, outputOf, slotOf } from "../model/tool-use.js";
import type { FileDiff } from "./diffs.js";
import { diffsOf } from "./diffs.js";
import type { Run, TimedToolUse } from "./events.js";
import { fileUsesOf, toolUsesOf } from "./events.js";

export interface ToolStep {
  kind: "tool";
  id: string;
  at: string | null;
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

export type TimelineStep =
  ToolStep | { kind: "text" | "followup" | "recap" | "compaction"; text: string } | ({ kind: "answer" } & Answer);

export interface Timeline {
  steps: TimelineStep[];
  subagents: { assignment: string; steps: TimelineStep[] }[];
}

/** How a turn's texts and paths are to be shown. */
export interface Showing {
  hide<T>(value: T): T;
  /** Where a file is, now that its project may have moved. */
  locate(path: string): string;
}

export async function timelineOf([own, ...agents]: Run[], showing: Showing): Promise<Timeline> {
  const shown = new Set<string>();
  const timeline: Timeline = { steps: own ? await stepsOf(own, shown, showing) : [], subagents: [] };
  for (const agent of agents) {
    const assignment = showing.hide(agent.draft.assignment ?? "");
    timeline.subagents.push({ assignment, steps: await stepsOf(agent, shown, showing) });
  }
  return timeline;
}

/** Only the edits that succeeded. `wanted` gets each path as the turn spelled it. */
export async function editsOf(
  runs: Run[],
  wanted: (path: string) => boolean,
  { hide, locate }: Showing,
): Promise<FileDiff[]> {
  const uses = fileUsesOf(runs, (operation) => changedPaths(operation).some(wanted));
  const diffs = await Promise.all(uses.map((use) => diffsOf(operationsOf(use), use.result?.diff)));
  return hide(diffs.flat().flatMap(({ path, diff }) => (wanted(path) ? { path: locate(path), diff } : [])));
}

/** `shown` holds what earlier runs of the turn have shown, which a subagent may repeat. */
async function stepsOf(run: Run, shown: Set<string>, showing: Showing): Promise<TimelineStep[]> {
  const { hide } = showing;
  const uses = new Map(toolUsesOf(run).map((use) => [use.call.id, use]));
  const steps: TimelineStep[] = [];
  const isNew = (identity: string): boolean => !shown.has(identity) && Boolean(shown.add(identity));
  let lastText = "";
  for (const { event, at } of run.events()) {
    if (event.kind === "call") {
      const use = uses.get(event.id);
      if (use && isNew(identityOf(use.call))) steps.push(await toolStep(use, showing));
    } else if (event.kind === "followup") {
      const stands = run.draft.typed[slotOf(event.id)]?.kind === "followup";
      if (stands && isNew(event.id)) steps.push({ kind: "followup", text: hide(event.text) });
    } else if (event.kind === "answer") {
      if (isNew(`${event.question} ${event.answer}`)) steps.push(hide(event));
    } else if (event.kind === "recap") {
      if (isNew(`recap ${event.at}`))
        steps.push({ kind: event.isCompaction ? "compaction" : "recap", text: hide(event.text) });
    } else if (event.kind === "text") {
      // A message is logged again when its calls advance, and in a journal when an earlier one has changed.
      if (isNew(`${at} ${event.text}`) && event.text !== lastText) steps.push({ kind: "text", text: hide(event.text) });
      lastText = event.text;
    }
  }
  return steps;
}

async function toolStep(use: TimedToolUse, { hide, locate }: Showing): Promise<ToolStep> {
  const { call, result, at } = use;
  const diffs = await diffsOf(result ? operationsOf(use) : (call.operations ?? []), result?.diff);
  // Masked first: once it is JSON, a secret at the start of a line stands behind the `n` of an escape.
  const input = hide(call.commands && !call.nested ? call.target : call.input);
  const edits = diffs.map(({ path, diff }) => ({ path: locate(path), diff }));
  return {
    kind: "tool",
    id: call.id,
    at,
    ...hide({
      tool: call.tool,
      target: call.commands ? call.target : locate(call.target),
      output: outputOf(use),
      edits,
    }),
    input: typeof input === "string" ? input : JSON.stringify(input, null, 2),
    outcome: result?.outcome ?? "unfinished",
    by_subagent: call.bySubagent ?? false,
  };
}
