// How turns, sessions and diffs look in a terminal.

import { outcomeOf } from "../../model/summary.js";
import { NO_REQUEST, RECAP_LABELS, type SessionState, type Turn } from "../../model/turn.js";
import { shortPath } from "../../platform/paths.js";
import type { FileDiff } from "../../read/diffs.js";
import { shortTurnId } from "../../read/ids.js";
import type { ShownTurn } from "../../read/recordings.js";
import type { TimelineStep } from "../../read/timeline.js";
import type { Snippet } from "../../search/snippet.js";
import { localTime } from "../../util/local-time.js";
import { counted, grouped } from "../../util/text.js";
import { block, color, columns, fit, isTerminal } from "./terminal.js";

const INDENT = "  ";

export function stateLabel(state: SessionState): string {
  return { live: color.green, ended: String, died: color.red, unknown: color.dim }[state](state);
}

function statusLabel({ status, prompt_only }: Turn): string {
  if (prompt_only) return color.dim("prompt only");
  return status === "complete" ? "" : (status === "error" ? color.red : color.yellow)(status);
}

/** The first line about a turn. `withProject` is for lists that span projects. */
export function turnHeading(turn: Turn, withProject: boolean): string {
  const status = statusLabel(turn);
  const lead = `turn ${shortTurnId(turn.fingerprint)}  ${localTime(turn.started_at)}`;
  const place = [
    withProject && turn.project && shortPath(turn.project),
    turn.branch,
    `${turn.harness} session ${turn.session_id.slice(0, 8)}`,
  ];
  const room = Math.max(20, columns - lead.length - 2 - (status ? 13 : 0));
  return [lead.replace(/ \w+/, color.cyan), status, color.dim(fit(place.filter(Boolean).join(" · "), room))]
    .filter(Boolean)
    .join("  ");
}

function fileList(files: string[], project: string | null): string {
  return files.map((file) => shortPath(file, project)).join(", ");
}

/** A turn in a list: what was asked, how it came out, and what changed. */
export function turnDigest(turn: Turn, withProject: boolean): string {
  const width = columns - 4;
  const outcome = outcomeOf(turn.response, width, turn.status === "complete");
  return [
    turnHeading(turn, withProject),
    `${INDENT}${color.bold(`> ${fit(turn.request || NO_REQUEST, width)}`)}`,
    ...turn.followups.map((text) => `${INDENT}> ${fit(text, width)}`),
    ...(outcome ? [`${INDENT}  ${fit(outcome, width)}`] : []),
    ...turn.commits.map(({ hash, title }) => `${INDENT}  ${color.dim(fit(`commit ${hash} ${title}`, width))}`),
    ...(turn.files.length > 0
      ? [`${INDENT}  ${color.dim(fit(`changed ${fileList(turn.files, turn.project)}`, width))}`]
      : []),
  ].join("\n");
}

export function highlighted({ snippet, highlights }: Snippet): string {
  let [text, copiedUpTo] = ["", 0];
  for (const [start, end] of highlights) {
    text += snippet.slice(copiedUpTo, start) + color.bold(color.yellow(snippet.slice(start, end)));
    copiedUpTo = end;
  }
  return block(text + snippet.slice(copiedUpTo), INDENT);
}

export function diffText({ path, diff }: FileDiff, project: string | null, margin = INDENT): string {
  const paints: Record<string, (line: string) => string> = { "+": color.green, "-": color.red, "@": color.cyan };
  const paint = (line: string): string => paints[line[0] ?? ""]?.(line) ?? line;
  return [margin + color.bold(shortPath(path, project)), ...diff.split("\n").map((line) => margin + paint(line))].join(
    "\n",
  );
}

function stepText(step: TimelineStep, project: string | null, margin: string): string {
  if (step.kind === "answer") return color.bold(block(`${step.question} → ${step.answer}`, `${margin}> `));
  if (step.kind === "recap" || step.kind === "compaction")
    return `${margin}${color.magenta(RECAP_LABELS[step.kind])}\n${color.dim(block(step.text, `${margin}│ `))}`;
  if (step.kind !== "tool")
    return step.kind === "text" ? block(step.text, margin) : color.bold(block(step.text, `${margin}> `));
  const outcome =
    step.outcome === "ok" ? "" : ` ${(step.outcome === "failed" ? color.red : color.yellow)(`(${step.outcome})`)}`;
  const target = fit(shortPath(step.target, project), Math.max(20, columns - margin.length - step.tool.length - 16));
  const inner = `${margin}  `;
  const isInputShown = step.edits.length > 0 || step.input === target || step.input === "{}";
  return [
    `${margin}${color.magenta(`● ${step.tool}`)} ${target}${outcome}`,
    ...(isInputShown ? [] : [block(step.input, inner)]),
    ...step.edits.map((edit) => diffText(edit, project, inner)),
    ...(step.output.trim() ? [color.dim(block(step.output.trim(), `${inner}│ `))] : []),
  ].join("\n");
}

/** A turn with its whole texts, and its steps or edits where they were asked for. */
export function turnInFull(turn: ShownTurn): string {
  const { steps, subagents = [], edits = [], project, usage } = turn;
  const isResponseShown = steps?.some((step) => step.kind === "text" && step.text === turn.response);
  const tokens = usage.input + usage.cache_read + usage.cache_write;
  const facts = [
    ...turn.commits.map(({ hash, title }) => `commit   ${hash} ${title}`),
    ...turn.pull_requests.map((url) => `pull     ${url}`),
    turn.tools.length > 0 && `tools    ${turn.tools.join(", ")}`,
    turn.files.length > 0 && `changed  ${fileList(turn.files, project)}`,
    turn.model && `model    ${turn.model}, ${counted(tokens, "token")} in, ${grouped(usage.output)} out`,
  ];
  return [
    turnHeading(turn, false),
    color.bold(block([turn.request || NO_REQUEST, ...(steps ? [] : turn.followups)].join("\n\n"), `${INDENT}> `)),
    ...(steps?.map((step) => stepText(step, project, INDENT)) ?? []),
    !isResponseShown && turn.response && block(turn.response, INDENT),
    ...subagents.flatMap((agent) => [
      `${INDENT}${color.magenta("Subagent")}\n${block(agent.assignment, `${INDENT}  > `)}`,
      ...agent.steps.map((step) => stepText(step, project, `${INDENT}  `)),
    ]),
    ...edits.map((edit) => diffText(edit, project)),
    facts.some(Boolean) && color.dim(block(facts.filter(Boolean).join("\n"), INDENT)),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Puts a blank line between the items of a list. */
export function spaced<Item>(render: (item: Item) => string): (item: Item, index: number) => string {
  return (item, index) => `${index > 0 ? "\n" : ""}${render(item)}`;
}

/** Markdown for a terminal: with its marks turned into styles, and wrapped. A pipe gets it as it is. */
export function styledMarkdown(markdown: string): string {
  if (!isTerminal) return markdown;
  let fence: string | undefined;
  const styled = (line: string): string[] => {
    const mark = /^`{3,}/.exec(line)?.[0];
    if (mark && (!fence || line === fence)) fence = fence ? undefined : mark;
    else if (fence) return [`  ${line}`];
    if (mark) return [];
    const [, margin = "", text = ""] = /^(> ?|\s*- )?(.*)/.exec(line) ?? [];
    if (!margin && text.startsWith("#")) return [color.bold(block(text.replace(/^#+ /, ""), ""))];
    const inline = text.replace(/(`+) ?(.+?) ?\1|\*\*(.+?)\*\*/g, (_, _ticks, code, bold) =>
      code ? color.cyan(code) : color.bold(bold),
    );
    if (margin.startsWith(">")) return [block(inline, "│ ")];
    return [margin + block(inline, " ".repeat(margin.length)).slice(margin.length)];
  };
  return markdown.split("\n").flatMap(styled).join("\n");
}
