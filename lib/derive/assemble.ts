// Parts to a turn: its own part, those of its subagents, and what only its hooks could tell.

import { changedPaths } from "../harness/file-operation.js";
import type { Outcome } from "../harness/harness.js";
import { commandsOf, operationsOf, outputOf } from "../harness/tool-use.js";
import { distinct, groupBy, oneLine } from "../system/text.js";
import { type Status, sumUsage, type Turn, type Usage } from "../turn.js";
import { toolUsesIn } from "./copies.js";
import { type Part, typedIn } from "./part.js";
import { summarize } from "./summary.js";

/** Commands can hold whole files, and outputs whole logs. Their start is what people remember. */
const INDEXED_CHARACTERS = { command: 1000, failure: 600 };

/** A hook's account of how a turn ended, with the size that the transcript had then. */
export interface ObservedOutcome extends Outcome {
  transcriptSize: number;
}

export interface TurnParts {
  own: Part;
  agents: Part[];
  /** Oldest first. */
  outcomes: ObservedOutcome[];
}

export type TurnContent = Omit<Turn, "fingerprint" | "harness" | "session_id" | "project" | "prompt_only">;

/** Whether the transcript has caught up with a hook's reply, which then has nothing to add. */
export function isRedundant(outcome: ObservedOutcome, own: Part): boolean {
  if (!outcome.reply) return false;
  const reply = oneLine(outcome.reply);
  if (own.texts.findLast((text) => reply.endsWith(oneLine(text)) && isWholeReply(reply, text, own))) return true;
  return own.status === "complete" && (!outcome.promptId || (own.spokeAt ?? -1) >= outcome.transcriptSize);
}

/** A reply of several blocks reaches the hook joined, and the transcript one block at a time. */
function isWholeReply(reply: string, text: string, own: Part): boolean {
  return reply.length === oneLine(text).length || (text === own.texts.at(-1) && own.status === "complete");
}

function ending({ own, outcomes }: TurnParts): { response: string; status: Status } {
  const outcome = outcomes.findLast((it) => !isRedundant(it, own));
  const response = outcomes.findLast((it) => it.reply && !isRedundant(it, own))?.reply ?? own.texts.at(-1) ?? "";
  if (own.status !== "open") return { response, status: own.status };
  return { response, status: outcome?.status ?? (own.superseded ? "interrupted" : "open") };
}

export function assemble(parts: TurnParts): TurnContent {
  const { own } = parts;
  const all = [own, ...parts.agents];
  const uses = toolUsesIn(all);
  const operations = uses.flatMap(operationsOf);
  const followups = new Map(all.flatMap((part) => typedIn(part, "followup")).map(({ id, text }) => [id, text]));
  const request = own.request ?? "";
  const { response, status } = ending(parts);
  const tools = all.flatMap((part) => part.tools).sort(([, a], [, b]) => (a < b ? -1 : a > b ? 1 : 0));
  const ends = all.flatMap((part) => part.ended_at ?? []).sort();
  return {
    cwd: own.cwd ?? null,
    branch: own.branch ?? null,
    model: own.model ?? null,
    started_at: own.started_at,
    ended_at: ends.at(-1) ?? null,
    request,
    followups: [...followups.values()],
    response,
    summary: summarize({ request, response, status }),
    tools: distinct(tools.map(([name]) => name)),
    files: distinct(operations.flatMap(changedPaths)),
    files_read: distinct(operations.flatMap(({ kind, path }) => (kind === "read" ? path : []))),
    commands: distinct(uses.flatMap((use) => (use.result?.outcome === "refused" ? [] : commandsOf(use)))),
    status,
    usage: sumUsage(Object.values(usageByModel(parts))),
  };
}

export function usageByModel({ own, agents }: TurnParts): Record<string, Usage> {
  // Where a subagent repeats one of the turn's messages, the turn's own count stands.
  const messages = new Map([own, ...agents].reverse().flatMap((part) => Object.entries(part.usage)));
  const byModel = groupBy(messages.values(), ([model]) => model || "unknown");
  return Object.fromEntries(
    [...byModel].map(([model, group]) => [
      model,
      sumUsage(
        group.map(([, [input, output, cache_read, cache_write]]) => ({ input, output, cache_read, cache_write })),
      ),
    ]),
  );
}

/** Every text that `lookup` finds a turn by, whole. What the person typed comes first. */
export function searchableTexts(parts: TurnParts, turn: TurnContent): string[] {
  return distinct([...wordsOf(parts, turn), ...turn.commands, ...failuresOf(parts)]).filter(Boolean);
}

/** The same for the index, from which no text is ever shown. Only there may one be cut before it is masked. */
export function textToIndex(parts: TurnParts, turn: TurnContent): string {
  const commands = turn.commands.map((command) => command.slice(0, INDEXED_CHARACTERS.command));
  const failures = failuresOf(parts).map((output) => output.slice(0, INDEXED_CHARACTERS.failure));
  return distinct([...wordsOf(parts, turn), ...commands, ...failures])
    .filter(Boolean)
    .join("\n");
}

function wordsOf({ own, agents }: TurnParts, turn: TurnContent): string[] {
  const all = [own, ...agents];
  return [
    turn.request,
    ...turn.followups,
    ...typedIn(own, "queued").map(({ text }) => text),
    ...all.flatMap((part) => part.answers.map(({ question, answer }) => `${question} ${answer}`)),
    own.assignment ?? "",
    ...own.texts,
    turn.response,
    ...all.flatMap((part) => [...part.notes, part.plan ?? ""]),
    ...agents.flatMap((part) => part.texts),
    ...turn.files,
    ...turn.files_read,
  ];
}

function failuresOf({ own, agents }: TurnParts): string[] {
  return toolUsesIn([own, ...agents]).flatMap((use) => (use.result?.outcome === "failed" ? outputOf(use).trim() : []));
}
