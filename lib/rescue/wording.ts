// Phrases that the notice, the brief and the log share.

import type { GitCommit } from "../model/turn.js";
import { localTime } from "../util/local-time.js";
import { codeSpan, paragraphs } from "../util/markdown.js";
import { counted } from "../util/text.js";
import { gist } from "./excerpt.js";
import type { Aged, OtherSession } from "./handoff.js";
import type { CutShort } from "./waiting.js";

const NAMED_SESSIONS = 4;

export function whatHappened(reason: CutShort, endCommand = "the end command"): string {
  return { died: "died", error: "stopped on an API error", "no-end-command": `never ran ${endCommand}` }[reason];
}

export function ago({ turns_ago }: Aged): string {
  return turns_ago === 0 ? "in the last turn" : `${counted(turns_ago, "turn")} before the last`;
}

export function section(title: string, ...blocks: (string | false | null | undefined)[]): string {
  const body = paragraphs(...blocks);
  return body && `## ${title}\n\n${body}`;
}

/** The first `most` items, and how many more there are. */
export function bullets<Item>(items: Item[], most: number, render: (item: Item) => string, more = "more"): string {
  const shown = items.slice(0, most).map((item) => `- ${render(item)}`);
  return [...shown, ...(items.length > shown.length ? [`- and ${items.length - shown.length} ${more}`] : [])].join(
    "\n",
  );
}

export function commitLine({ hash, title, branch }: GitCommit, usualBranch: string | null): string {
  return `${codeSpan(hash)} ${gist(title, 100)}${branch && branch !== usualBranch ? ` (on ${codeSpan(gist(branch, 60))})` : ""}`;
}

export function waitingList(others: OtherSession[], command: string): string {
  const line = ({ short_id, reason, branch, ended_at }: OtherSession): string =>
    `${codeSpan(`${command} ${short_id}`)}: ${whatHappened(reason)}, ${localTime(ended_at)}${branch ? `, on ${codeSpan(gist(branch, 60))}` : ""}`;
  return section("Other sessions that wait for a rescue", bullets(others, NAMED_SESSIONS, line));
}
