// Sessions and turns as Markdown, for `export` and for models.
import { harnessNamed } from "../harness/index.js";
import { shortPath } from "../system/paths.js";
import { clip, counted, oneLine } from "../system/text.js";
import { localTime } from "../system/time.js";
import { NO_REQUEST, type Session, type Turn } from "../turn.js";
import { shortTurnId } from "./ids.js";
import { codeSpan, fenced, paragraphs, quoted } from "./markdown.js";
import type { FileDiff, Timeline, TimelineStep } from "./timeline.js";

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

/** With a timeline, every step is written. Without, the request, the response and what was touched. */
export function turnMarkdown(turn: Turn, timeline?: Timeline): string {
  const { project } = turn;
  const state = turn.prompt_only ? "prompt only" : turn.status === "complete" ? "" : turn.status;
  const lastStep = timeline?.steps.findLast((step) => step.kind === "text");
  const isResponseShown = lastStep?.kind === "text" && lastStep.text === turn.response;
  return paragraphs(
    `## ${[localTime(turn.started_at), codeSpan(shortTurnId(turn.fingerprint)), state].filter(Boolean).join(" · ")}`,
    `**Request**\n\n${quoted(turn.request || NO_REQUEST)}`,
    ...(timeline ? [] : turn.followups.map((text) => `**Follow-up**\n\n${quoted(text)}`)),
    (turn.response || (timeline?.steps.length ?? 0) > 0) && "**Agent**",
    ...(timeline?.steps.map((step) => stepBlock(step, project)) ?? []),
    !isResponseShown && turn.response && quoted(turn.response),
    ...(timeline?.subagents.flatMap(({ assignment, steps }) => [
      "### Subagent",
      assignment && quoted(assignment),
      ...steps.map((step) => stepBlock(step, project)),
    ]) ?? []),
    turn.tools.length > 0 && !timeline && `Tools: ${turn.tools.map(codeSpan).join(", ")}`,
    turn.files.length > 0 &&
      `Files changed: ${turn.files.map((file) => codeSpan(shortPath(file, project))).join(", ")}`,
  );
}
