// Sessions and turns as Markdown, for `export` and for models.

import { harnessNamed } from "../harness/index.js";
import { NO_REQUEST, RECAP_LABELS, type Session } from "../model/turn.js";
import { shortPath } from "../platform/paths.js";
import type { FileDiff } from "../read/diffs.js";
import { shortTurnId } from "../read/ids.js";
import type { ShownTurn } from "../read/recordings.js";
import type { TimelineStep } from "../read/timeline.js";
import { localTime } from "../util/local-time.js";
import { codeSpan, fenced, paragraphs, quoted } from "../util/markdown.js";
import { clip, counted, oneLine } from "../util/text.js";

export function sessionHeading(session: Session): string {
  const facts = [
    `${harnessNamed(session.harness).label} session ${codeSpan(session.session_id)}`,
    counted(session.turns, "turn"),
  ];
  if (session.project) facts.push(codeSpan(session.project));
  if (session.state !== "unknown") facts.push(session.state);
  return `# ${session.title}\n\n${facts.join(" · ")}`;
}

export function diffBlock({ path, diff }: FileDiff, project: string | null): string {
  return `${codeSpan(shortPath(path, project))}\n\n${fenced(diff, "diff")}`;
}

function stepBlock(step: TimelineStep, project: string | null): string {
  if (step.kind === "answer") return `**Answer** to ${codeSpan(step.question)}\n\n${quoted(step.answer)}`;
  if (step.kind === "recap" || step.kind === "compaction")
    return paragraphs(`**${RECAP_LABELS[step.kind]}**`, step.text && quoted(step.text));
  if (step.kind !== "tool") return step.kind === "text" ? quoted(step.text) : `**Follow-up**\n\n${quoted(step.text)}`;
  const outcome = step.outcome === "ok" ? "" : ` (${step.outcome})`;
  const body =
    step.edits.length > 0
      ? step.edits.map((edit) => diffBlock(edit, project))
      : [step.output.trim() && fenced(step.output.trim())];
  const target = clip(oneLine(shortPath(step.target, project)), 200);
  const isInputShown = step.edits.length > 0 || step.input === target || step.input === "{}";
  return paragraphs(
    `**Tool** ${codeSpan(step.tool)} ${target && codeSpan(target)}${outcome}`,
    !isInputShown && fenced(step.input),
    ...body,
  );
}

/** With its steps, every one is written. Without, the request, the response and what was touched. */
export function turnMarkdown(turn: ShownTurn): string {
  const { project, steps, subagents = [] } = turn;
  const state = turn.prompt_only ? "prompt only" : turn.status === "complete" ? "" : turn.status;
  const lastStep = steps?.findLast((step) => step.kind === "text");
  const isResponseShown = lastStep?.kind === "text" && lastStep.text === turn.response;
  return paragraphs(
    `## ${[localTime(turn.started_at), codeSpan(shortTurnId(turn.fingerprint)), state].filter(Boolean).join(" · ")}`,
    `**Request**\n\n${quoted(turn.request || NO_REQUEST)}`,
    ...(steps ? [] : turn.followups.map((text) => `**Follow-up**\n\n${quoted(text)}`)),
    (turn.response || (steps?.length ?? 0) > 0) && "**Agent**",
    ...(steps?.map((step) => stepBlock(step, project)) ?? []),
    !isResponseShown && turn.response && quoted(turn.response),
    ...subagents.flatMap(({ assignment, steps }) => [
      "### Subagent",
      assignment && quoted(assignment),
      ...steps.map((step) => stepBlock(step, project)),
    ]),
    turn.tools.length > 0 && !steps && `Tools: ${turn.tools.map(codeSpan).join(", ")}`,
    turn.files.length > 0 &&
      `Files changed: ${turn.files.map((file) => codeSpan(shortPath(file, project))).join(", ")}`,
  );
}
