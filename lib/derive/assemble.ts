// Drafts to a turn: its own draft, those of its subagents, and what only its hooks could tell.

import type { Outcome } from "../harness/harness.js";
import { changedPaths } from "../model/file-operation.js";
import { summarize } from "../model/summary.js";
import { commandsOf, operationsOf } from "../model/tool-use.js";
import { type RawTurn, type Status, sumUsage, type Usage } from "../model/turn.js";
import { distinct, groupBy } from "../util/lists.js";
import { oneLine } from "../util/text.js";
import { toolUsesIn } from "./copies.js";
import { type TurnDraft, typedIn } from "./draft.js";

/** A hook's account of how a turn ended, with the size that the transcript had then. */
export interface ObservedEnding extends Outcome {
  transcriptSize: number;
}

export interface TurnDrafts {
  own: TurnDraft;
  agents: TurnDraft[];
  /** Oldest first. */
  outcomes: ObservedEnding[];
}

export type TurnContent = Omit<RawTurn, "fingerprint" | "harness" | "session_id" | "project" | "prompt_only">;

/** Whether the transcript has caught up with a hook's reply, which then has nothing to add. */
function isRedundant(outcome: ObservedEnding, own: TurnDraft): boolean {
  if (!outcome.reply) return false;
  const reply = oneLine(outcome.reply);
  if (own.texts.findLast((text) => oneLine(text) === reply)) return true;
  // A reply of several blocks reaches the hook joined, and the transcript one block at a time.
  if (joinsBlocks(withoutSpaces(reply), own.texts.map(withoutSpaces))) return true;
  if (own.status !== "complete") return false;
  const isLastBlockThere = own.texts.length > 0 && reply.endsWith(oneLine(own.texts.at(-1) ?? ""));
  return isLastBlockThere || !outcome.promptId || (own.spokeAt ?? -1) >= outcome.transcriptSize;
}

/** Whether `whole` is some texts in a row. */
function joinsBlocks(whole: string, texts: string[]): boolean {
  return texts.some((_, first) => {
    let joined = "";
    for (let next = first; next < texts.length && joined !== whole && whole.startsWith(joined); next++)
      joined += texts[next];
    return joined === whole;
  });
}

const withoutSpaces = (text: string): string => text.replace(/\s+/g, "");

function ending({ own, outcomes }: TurnDrafts): { response: string; status: Status } {
  const outcome = outcomes.findLast((it) => !isRedundant(it, own));
  const response = outcomes.findLast((it) => it.reply && !isRedundant(it, own))?.reply ?? own.texts.at(-1) ?? "";
  if (own.status !== "open") return { response, status: own.status };
  return { response, status: outcome?.status ?? (own.superseded ? "interrupted" : "open") };
}

export function assemble(drafts: TurnDrafts): TurnContent {
  const { own } = drafts;
  const all = [own, ...drafts.agents];
  const uses = toolUsesIn(all);
  const operations = uses.flatMap(operationsOf);
  const followups = new Map(all.flatMap((draft) => typedIn(draft, "followup")).map(({ id, text }) => [id, text]));
  const request = own.request ?? "";
  const { response, status } = ending(drafts);
  const tools = all.flatMap((draft) => draft.tools).sort(([, a], [, b]) => (a < b ? -1 : a > b ? 1 : 0));
  const commits = commitsIn(all).flatMap(({ hash, title, branch, isUncertain }) =>
    isUncertain ? [] : { hash, title, branch },
  );
  const ends = all.flatMap((draft) => draft.ended_at ?? []).sort();
  return {
    cwd: own.cwd ?? null,
    branch: own.branch ?? null,
    model: own.model ?? null,
    started_at: own.started_at,
    ended_at: ends.at(-1) ?? null,
    request,
    followups: [...followups.values()],
    response,
    summary: summarize({ request, response, status, commits }),
    tools: distinct(tools.map(([name]) => name)),
    files: distinct(operations.flatMap(changedPaths)),
    files_read: distinct(operations.flatMap(({ kind, path }) => (kind === "read" ? path : []))),
    commands: distinct(uses.flatMap((use) => (use.result?.outcome === "refused" ? [] : commandsOf(use)))),
    commits,
    pull_requests: distinct(all.flatMap((draft) => draft.pullRequests ?? [])),
    status,
    usage: sumUsage(Object.values(usageByModel(drafts))),
  };
}

/** Each once, oldest first. */
export function commitsIn(drafts: TurnDraft[]): NonNullable<TurnDraft["commits"]>[string][] {
  const all = drafts.flatMap((draft) => Object.values(draft.commits ?? {}));
  const once = [...groupBy(all, ({ hash }) => hash.slice(0, 7)).values()].flatMap(
    (copies) => copies.find((it) => !it.isUncertain) ?? copies[0] ?? [],
  );
  return once.sort((a, b) => Date.parse(a.at ?? "") - Date.parse(b.at ?? "") || 0);
}

export function usageByModel({ own, agents }: TurnDrafts): Record<string, Usage> {
  // Where a subagent repeats one of the turn's messages, the turn's own count stands.
  const messages = new Map([own, ...agents].reverse().flatMap((draft) => Object.entries(draft.usage)));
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
