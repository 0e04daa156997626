// Drafts that stand in for records which the archive lacks: those lost to damage, or deleted before the install.

import type { FileOperation } from "../model/file-operation.js";
import { slotOf } from "../model/tool-use.js";
import type { RawTurn, Usage } from "../model/turn.js";
import { sumUsage } from "../model/turn.js";
import type { TurnContent } from "./assemble.js";
import { emptyDraft, type TurnDraft } from "./draft.js";

/** For a turn whose own record is lost, from how it read before. */
export function draftOfKeptTurn(turn: RawTurn): TurnDraft {
  return {
    ...workOf(turn, sumUsage([])),
    request: turn.request,
    typed: Object.fromEntries(
      turn.followups.map((text, index) => [slotOf(`${index}`), { kind: "followup", id: `${index}`, text }]),
    ),
    texts: turn.response ? [turn.response] : [],
    status: turn.status,
    cwd: turn.cwd ?? undefined,
    branch: turn.branch ?? undefined,
    model: turn.model ?? undefined,
    recovered: { project: turn.project, isPromptOnly: false },
  };
}

/** For what a kept turn did beyond the records that are left of it, which was its subagents' work. Undefined if nothing. */
export function draftOfLostWork(kept: RawTurn, derived: TurnContent): TurnDraft | undefined {
  const lists = ["tools", "files", "files_read", "commands"] as const;
  const lacksWork = lists.some((list) => kept[list].some((item) => !derived[list].includes(item)));
  if (!lacksWork && derived.usage.output >= kept.usage.output) return undefined;
  const assignment = "(The record of this work was lost to damage.)";
  return { ...workOf(kept, derived.usage), assignment, started_at: kept.ended_at };
}

export function draftOfPrompt(prompt: { text: string; cwd: string; project: string | null }, at: string): TurnDraft {
  const recovered = { project: prompt.project, isPromptOnly: true };
  return { ...emptyDraft(0), request: prompt.text, cwd: prompt.cwd, recovered, started_at: at, ended_at: at };
}

/** Whether a draft ends before the turn as it was kept. */
export function isCutShort(draft: TurnDraft, kept: RawTurn): boolean {
  return (draft.ended_at ?? "") <= (kept.ended_at ?? "") && (draft.texts.at(-1) ?? "") !== kept.response;
}

/** What a turn did, less the tokens that other drafts have `counted`. */
function workOf(turn: RawTurn, counted: Usage): TurnDraft {
  const { started_at, ended_at, files, files_read, commands } = turn;
  const id = `kept ${turn.fingerprint}`;
  const operations: FileOperation[] = [
    ...files.map((path) => ({ kind: "unknown", path, hint: "" }) as const),
    ...files_read.map((path) => ({ kind: "read", path }) as const),
  ];
  const rest = (field: keyof Usage): number => Math.max(0, turn.usage[field] - counted[field]);
  return {
    ...emptyDraft(0),
    ...{ started_at, ended_at },
    toolUses: {
      [slotOf(id)]: {
        call: { kind: "call", id, tool: "", target: "", input: undefined, commands, operations },
        result: { kind: "result", id, outcome: "unknown", output: "" },
      },
    },
    commits: Object.fromEntries(turn.commits.map((commit) => [slotOf(commit.hash), { ...commit, at: ended_at }])),
    pullRequests: turn.pull_requests,
    tools: turn.tools.map((name) => [name, ended_at ?? ""]),
    usage: {
      [slotOf(id)]: [turn.model ?? "", [rest("input"), rest("output"), rest("cache_read"), rest("cache_write")]],
    },
  };
}
