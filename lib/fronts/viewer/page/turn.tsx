// A session's heading and its turns. The page and the HTML export both render these.

import type { ComponentChildren, VNode } from "preact";
import { NO_REQUEST, RECAP_LABELS, type Session, type Turn } from "../../../model/turn.js";
import type { FileDiff } from "../../../read/diffs.js";
import type { Timeline, TimelineStep, ToolStep } from "../../../read/timeline.js";
import { localTime } from "../../../util/local-time.js";
import { counted } from "../../../util/text.js";
import { compact, inProject } from "./format.js";
import { Markdown } from "./markdown.js";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
const TOOLS_NAMED = 6;

function Badge({ kind, children }: { kind: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${kind}`}>{children ?? kind}</span>;
}

export function SessionBadges({ session }: { session: Session }): VNode {
  return (
    <>
      {(session.state === "died" || session.state === "live") && <Badge kind={session.state} />}
      {!session.on_disk && <Badge kind="archived">only here</Badge>}
    </>
  );
}

export function SessionHeader({ session, children }: { session: Session; children?: ComponentChildren }): VNode {
  return (
    <header class="heading">
      <h1>{session.title}</h1>
      <p class="meta">
        <SessionBadges session={session} />
        <span>{session.harness}</span>
        <span>{counted(session.turns, "turn")}</span>
        <span>{localTime(session.started_at)}</span>
        <span>{session.project}</span>
      </p>
      {children}
    </header>
  );
}

export function Diff({ edit, project }: { edit: FileDiff; project: string | null }): VNode {
  return (
    <figure class="diff">
      <figcaption>{inProject(edit.path, project)}</figcaption>
      <pre>
        {edit.diff.split("\n").map((line, index) => (
          <span key={index} class={LINE_KINDS[line[0] ?? ""]}>{`${line}\n`}</span>
        ))}
      </pre>
    </figure>
  );
}

function Tool({ step, project }: { step: ToolStep; project: string | null }): VNode {
  return (
    <details class="tool">
      <summary>
        <b>{step.tool}</b>
        <code>{inProject(step.target, project).slice(0, 300)}</code>
        {step.by_subagent && <Badge kind="subagent" />}
        {step.outcome !== "ok" && <Badge kind={step.outcome} />}
      </summary>
      {step.edits.length === 0 && step.input !== "{}" && <pre>{step.input}</pre>}
      {step.edits.map((edit, index) => (
        <Diff key={index} edit={edit} project={project} />
      ))}
      {step.output.trim() && <pre class="output">{step.output.trim()}</pre>}
    </details>
  );
}

function StepList({ steps, project }: { steps: TimelineStep[]; project: string | null }): VNode {
  return (
    <>
      {steps.map((step, index) => {
        if (step.kind === "tool") return <Tool key={index} step={step} project={project} />;
        return step.kind === "text" ? (
          <Markdown key={index} text={step.text} />
        ) : step.kind === "recap" || step.kind === "compaction" ? (
          <details key={index}>
            <summary>{RECAP_LABELS[step.kind]}</summary>
            <Markdown text={step.text} />
          </details>
        ) : (
          <p key={index} class="request followup">
            {step.kind === "answer" ? `${step.question} → ${step.answer}` : step.text}
          </p>
        );
      })}
    </>
  );
}

/** All that came before the response, which the card shows by itself. */
export function Steps({ turn, timeline }: { turn: Turn; timeline: Timeline }): VNode {
  const last = timeline.steps.at(-1);
  const steps = last?.kind === "text" && last.text === turn.response ? timeline.steps.slice(0, -1) : timeline.steps;
  return (
    <div class="steps">
      <StepList steps={steps} project={turn.project} />
      {timeline.subagents.map((agent, index) => (
        <details key={index} class="tool subagent">
          <summary>
            <b>Subagent</b>
            <code>{agent.assignment.slice(0, 300)}</code>
          </summary>
          <div class="steps">
            {agent.assignment && <p class="request followup">{agent.assignment}</p>}
            <StepList steps={agent.steps} project={turn.project} />
          </div>
        </details>
      ))}
    </div>
  );
}

export function TurnMeta({ turn, link }: { turn: Turn; link: string }): VNode {
  return (
    <p class="meta">
      <a href={link} title="A link to this turn">
        {localTime(turn.started_at)}
      </a>
      {turn.prompt_only ? (
        <Badge kind="archived">prompt only</Badge>
      ) : (
        turn.status !== "complete" && <Badge kind={turn.status} />
      )}
      {turn.branch && <span>{turn.branch}</span>}
      {turn.model && <span>{turn.model}</span>}
      {turn.usage.output > 1 && <span>{compact(turn.usage.output)} tokens out</span>}
    </p>
  );
}

interface TurnCardProps {
  turn: Turn;
  link: string;
  steps: ComponentChildren;
  fileLink?: (path: string) => string;
  onUnfold?: () => void;
}

export function TurnCard({ turn, link, steps, fileLink, onUnfold }: TurnCardProps): VNode {
  const more = turn.tools.length > TOOLS_NAMED ? ` and ${turn.tools.length - TOOLS_NAMED} more` : "";
  return (
    <article class="turn stop" id={turn.fingerprint} tabIndex={-1}>
      <TurnMeta turn={turn} link={link} />
      <p class="request">{turn.request || NO_REQUEST}</p>
      {turn.followups.map((text, index) => (
        <p key={index} class="request followup">
          {text}
        </p>
      ))}
      {turn.tools.length > 0 && (
        <details class="work" onToggle={onUnfold}>
          <summary>{`Used ${turn.tools.slice(0, TOOLS_NAMED).join(", ")}${more}`}</summary>
          {steps}
        </details>
      )}
      {turn.response && <Markdown text={turn.response} />}
      {turn.files.length > 0 && (
        <p class="files">
          {turn.files.map((file) => (
            <a key={file} href={fileLink?.(file)}>
              {inProject(file, turn.project)}
            </a>
          ))}
        </p>
      )}
    </article>
  );
}
