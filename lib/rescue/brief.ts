// A hand-off as Markdown, within a fixed budget however long the session was.

import { harnessNamed } from "../harness/index.js";
import { isBareReply, isRescueRequest } from "../model/requests.js";
import { gistOf, outcomeOf } from "../model/summary.js";
import type { Turn } from "../model/turn.js";
import { NO_REQUEST } from "../model/turn.js";
import { isWithin } from "../platform/files.js";
import { shortPath } from "../platform/paths.js";
import { shortTurnId } from "../read/ids.js";
import { mapTexts, stripControls } from "../util/controls.js";
import { localTime } from "../util/local-time.js";
import { codeSpan, fenced, paragraphs, quoted } from "../util/markdown.js";
import { clip, counted } from "../util/text.js";
import { excerpt, gist } from "./excerpt.js";
import { estimateTokens } from "./for-model.js";
import type { Handoff, PendingCall, Step } from "./handoff.js";
import { complaintsIn } from "./steps.js";
import { ago, bullets, commitLine, section, waitingList } from "./wording.js";

/** What a harness logs as the branch of a detached HEAD. */
const NO_BRANCH = "HEAD";
const BUDGET_TOKENS = 1500;
/** Each section's share is scaled by these in turn, until the whole fits. */
const SCALES = [3, 2.2, 1.7, 1.35, 1.15, 1, 0.85, 0.7, 0.55, 0.4, 0.25, 0.1];
/** Spare room goes to quotations and lists. A line of a list stays a line. */
const MAX_LINE_SCALE = 1.5;
/** A session that no hook has seen may still be running this long after its last record. */
const MAY_GO_ON_MS = 12 * 3_600_000;
/** A shorter last word is a step or an aside, and needs the ones before it. */
const CONCLUSION_CHARACTERS = 300;
const RESULTS = {
  ok: "exit 0",
  failed: "**failed**",
  refused: "not run",
  running: "went on in the background",
  unknown: "exit code not recorded",
};
const EDIT_RESULTS = { ...RESULTS, ok: "done", unknown: "result not recorded" };
const NAMED_FILES = 3;
const UNTITLED_COMMITS = 10;

export function briefOf(raw: Handoff): string {
  const handoff = mapTexts(raw, stripControls);
  let brief = "";
  for (const scale of SCALES) {
    brief = new Brief(handoff, scale).write();
    if (estimateTokens(brief) <= BUDGET_TOKENS) break;
  }
  return brief;
}

class Brief {
  private readonly handoff: Handoff;
  private readonly scale: number;
  private readonly last: Turn | undefined;

  constructor(handoff: Handoff, scale: number) {
    this.handoff = handoff;
    this.scale = scale;
    this.last = handoff.goal.at(-1);
  }

  write(): string {
    const { session, goal, recent, recap, resume, also_waiting, earlier_goal } = this.handoff;
    const stated = [...goal, ...recent.toReversed()].find(
      ({ request }) => request && !isBareReply(request) && !isRescueRequest(request),
    );
    const isQuoted = this.handoff.agreed?.fingerprint === goal[0]?.fingerprint;
    const earlier = recent.slice(-this.count(2));
    const omitted = session.turns - goal.length - earlier.length;
    return paragraphs(
      `# Hand-off: ${stated ? gistOf(stated.request, 90) : session.title}`,
      this.facts(),
      earlier_goal && section(`An earlier request, ${ago(earlier_goal)}`, quoted(this.excerpt(earlier_goal.text, 500))),
      section(
        omitted > 0 ? `Earlier (${counted(omitted, "more turn")} left out)` : "Earlier",
        bullets(earlier, earlier.length, (turn) =>
          isQuoted && turn === earlier.at(-1) ? this.line(turn.request, 120) : this.line(turn.summary, 200),
        ),
      ),
      recap &&
        section(
          `${harnessNamed(session.harness).label}'s recap, from ${recap.turns_ago ? ago(recap) : "the last turn"}`,
          quoted(this.excerpt(recap.text, 350)),
        ),
      section("What the person has said", this.decisions()),
      ...goal.map((turn, index) => this.exchange(turn, index)),
      this.plan(),
      section("Where it stopped", ...this.ending()),
      this.failure(),
      this.todos(),
      section("Commits and pull requests", this.deliveries()),
      this.files(),
      section(
        "Resume",
        resume ? fenced(resume, "sh") : "Only the prompts of this session survive, so it cannot be resumed.",
        this.last &&
          `The last turn in full: ${codeSpan(`session-recorder show ${shortTurnId(this.last.fingerprint)} --full`)}`,
      ),
      waitingList(also_waiting, "session-recorder rescue"),
    );
  }

  private count(usual: number): number {
    return Math.max(1, Math.round(usual * this.scale));
  }

  private line(text: string, characters: number): string {
    return gist(text, Math.max(40, Math.min(this.count(characters), characters * MAX_LINE_SCALE)));
  }

  private excerpt(text: string, characters: number): string {
    return excerpt(text, Math.max(80, this.count(characters)));
  }

  private path(file: string): string {
    const { worktree, session } = this.handoff;
    return codeSpan(clip(shortPath(file, worktree && isWithin(worktree, file) ? worktree : session.project), 200));
  }

  private facts(): string {
    const { session, name, branch, branch_now, worktree, missed_command } = this.handoff;
    const state = { died: "**died**", live: "still running", ended: "ended", unknown: "" }[session.state];
    const ending = [state, missed_command && `never ran ${codeSpan(missed_command)}`].filter(Boolean).join(", ");
    const where = [
      worktree && `${codeSpan(worktree)}, a worktree of`,
      session.project && `${codeSpan(session.project)}${branch ? "," : ""}`,
      branch && (branch === NO_BRANCH ? "on no branch" : `branch ${codeSpan(clip(branch, 120))}`),
      branch_now && branch && branch_now !== branch && `(the folder is now on ${codeSpan(clip(branch_now, 120))})`,
    ].filter(Boolean);
    return [
      `- ${harnessNamed(session.harness).label} session ${codeSpan(session.session_id)}${name ? `, named "${gist(name, 80)}"` : ""}${ending && `: ${ending}`}`,
      `- ${counted(session.turns, "turn")}, ${localTime(session.started_at)} to ${localTime(session.ended_at)}`,
      ...(where.length > 0 ? [`- In ${where.join(" ")}`] : []),
    ].join("\n");
  }

  private decisions(): string {
    const { decisions } = this.handoff;
    const shown = decisions.slice(-this.count(4));
    return bullets(shown, shown.length, (it) => {
      const asked = it.question ? `To "${this.line(it.question, 110)}": ` : "";
      return `${asked}${this.line(it.text, 170)} (${ago(it)})`;
    });
  }

  private exchange(turn: Turn, index: number): string {
    const { goal, agreed } = this.handoff;
    const [isLast, next] = [turn === this.last, goal[index + 1]];
    const title = isLast
      ? index === 0
        ? "Goal and last request"
        : "Last request"
      : index === 0
        ? `Goal (turn ${shortTurnId(turn.fingerprint)})`
        : "Then";
    const isAgreed = agreed && next?.fingerprint === agreed.fingerprint && agreed.proposal === turn.response;
    const needsProposal = agreed?.fingerprint === turn.fingerprint && index === 0;
    const status = turn.status === "complete" ? "" : ` (${turn.status})`;
    const said = turn.followups.slice(-this.count(4)).map((text) => `- Follow-up: ${this.line(text, 220)}`);
    const proposal = (lead: string): string =>
      `${lead}:\n\n${quoted(this.excerpt(agreed?.proposal ?? "", agreed?.is_bare ? 1300 : 600))}`;
    return section(
      title,
      needsProposal && proposal("Said before it"),
      `${needsProposal ? "The person:\n\n" : ""}${quoted(this.excerpt(turn.request || NO_REQUEST, index === 0 || isLast ? 800 : 200))}`,
      said.join("\n"),
      isAgreed && proposal("The agent's reply"),
      !isAgreed &&
        !isLast &&
        `Agent${status}: ${outcomeOf(turn.response, Math.max(60, this.count(200)), turn.status === "complete") || "no reply"}`,
    );
  }

  private plan(): string | null {
    const { plan } = this.handoff;
    if (!plan) return null;
    const verdict = { approved: "approved", rejected: "**rejected**", none: "no approval is recorded" }[
      plan.verdict ?? "none"
    ];
    const characters = plan.verdict === "rejected" || plan.turns_ago > 2 ? 250 : 800;
    return section(`Plan, made ${ago(plan)}: ${verdict}`, quoted(this.excerpt(plan.text, characters)));
  }

  private headline({ status }: Turn): string {
    const { session, unfinished_calls, unfinished_subagent_calls, is_end_assumed, api_error } = this.handoff;
    const isInCall = unfinished_calls.length + unfinished_subagent_calls.length > 0;
    const where = isInCall ? " in a tool call that has no result:" : " before the agent finished.";
    const mayGoOn = session.state === "unknown" && Date.now() - Date.parse(session.ended_at ?? "") < MAY_GO_ON_MS;
    const open =
      session.state === "live" ? "Still running," : `**Cut off**${mayGoOn ? ", unless it is still running," : ""}`;
    return {
      complete: is_end_assumed
        ? "The record ends on the words below. This version logs no end of turn, so it may have been cut off."
        : "The last turn finished.",
      open: session.state === "live" && !isInCall ? "The last turn is still running." : `${open}${where}`,
      interrupted: `**Interrupted**${where}`,
      error: `**Stopped by an API error**${api_error ? `: ${codeSpan(this.line(api_error, 250))}` : "."}`,
    }[status];
  }

  private ending(): (string | false)[] {
    const { session, unfinished_calls, unfinished_subagent_calls, unfinished_edits, undelivered } = this.handoff;
    if (!this.last || this.last.prompt_only) return [];
    const call = ({ tool, target, isCommand }: PendingCall): string =>
      `${tool} ${target && this.command(shortPath(target, session.project), 250)}${isCommand ? ". Check whether it took effect." : ""}`;
    const calls = [
      ...unfinished_calls.map(call),
      ...unfinished_subagent_calls.map((it) => `In a subagent: ${call(it)}`),
    ];
    const edits = unfinished_edits.slice(0, 2).map(({ path, diff, in_file }) => {
      const effect =
        in_file === null
          ? "Check whether it took effect"
          : in_file
            ? "The file **has** it now"
            : "The file does **not** have it now";
      return `The unfinished edit of ${this.path(path)}. ${effect}:\n\n${fenced(clip(aroundChanges(diff), this.count(in_file ? 150 : 450) + 40), "diff")}`;
    });
    return [
      this.headline(this.last),
      bullets(calls, this.count(4), String),
      ...edits,
      undelivered.length > 0 &&
        `Typed, but never delivered:\n\n${bullets(undelivered, this.count(3), (text) => this.line(text, 200))}`,
      this.lastWords(),
      this.steps(),
    ];
  }

  private lastWords(): string | false {
    const { last_words, calls_since_words: calls } = this.handoff;
    const final = last_words.at(-1);
    if (!final) return false;
    const isConclusion = this.last?.status === "complete" && calls === 0;
    // A step such as "Now build and test:" says nothing once its call is out of sight.
    const before =
      final.length > CONCLUSION_CHARACTERS
        ? []
        : last_words.slice(0, -1).filter((text) => text.length > (text.trimEnd().endsWith(":") ? 160 : 80));
    const texts = [
      ...before.slice(-2).map((text) => this.excerpt(text, 260)),
      this.excerpt(final, isConclusion ? 1000 : 500),
    ];
    return `The agent's last words${calls > 0 ? `, before ${counted(calls, "more tool call")}` : ""}:\n\n${texts.map(quoted).join("\n\n")}`;
  }

  private steps(): string | false {
    const steps = this.handoff.last_steps
      .filter((step) => step.commands.length > 0 || this.last?.status !== "complete" || this.handoff.is_end_assumed)
      .slice(-this.count(3));
    return steps.length > 0 && `Its last commands and edits:\n\n${bullets(steps, steps.length, (it) => this.step(it))}`;
  }

  private step({ tool, commands, files, outcome, last_line }: Step): string {
    const evidence = last_line && `, with ${codeSpan(this.line(last_line, 80))}`;
    if (commands.length > 0) {
      const which = commands.length > 1 && outcome === "failed" ? "at least one of these " : "";
      return `${this.command(commands.join("\n"), 100)}: ${which}${RESULTS[outcome]}${evidence}`;
    }
    const named = files.slice(0, NAMED_FILES).map((file) => this.path(file));
    const others = files.length > NAMED_FILES ? ` and ${files.length - NAMED_FILES} more` : "";
    return `${tool} ${named.join(", ")}${others}: ${EDIT_RESULTS[outcome]}${evidence}`;
  }

  /** Lines of a script do not run together. */
  private command(text: string, characters: number): string {
    const { worktree, session } = this.handoff;
    return codeSpan(
      this.line(
        text
          .replace(`cd ${worktree ?? session.project} && `, "")
          .trim()
          .replace(/\s*(?<!\\)\n\s*/g, " ⏎ ")
          .replaceAll("\\\n", ""),
        characters,
      ),
    );
  }

  private failure(): string | null {
    const failure = this.handoff.last_failure;
    if (!failure) return null;
    const since = failure.edits_since > 0 ? ` ${counted(failure.edits_since, "file")} changed after it.` : "";
    return section(
      "Failed, and not seen to pass since",
      `${this.command(failure.target, 160)}, ${ago(failure)}.${since}`,
      failure.output && fenced(this.excerpt(complaintsIn(failure.output), 400)),
    );
  }

  private todos(): string | null {
    const { open_todos, done_todos, todos_changed: changed } = this.handoff;
    if (!changed || open_todos.length === 0) return null;
    const item = ({ text, status }: Handoff["open_todos"][number]): string =>
      `[ ] ${this.line(text, 120)}${status === "in_progress" ? " (in progress)" : ""}`;
    return section(
      `Open to-dos, as last changed ${ago(changed)} (${localTime(changed.at)})`,
      bullets(open_todos, this.count(changed.turns_ago > 2 ? 3 : 8), item),
      done_todos > 0 && `${done_todos} more done.`,
    );
  }

  private deliveries(): string {
    const { commits, uncertain_commit: uncertain, pull_requests, branch } = this.handoff;
    const [latest, titled] = [commits.toReversed(), this.count(5)];
    const hashes = latest.slice(titled, titled + UNTITLED_COMMITS).map(({ hash }) => codeSpan(hash));
    const earlier = `earlier: ${hashes.join(", ")}${latest.length > titled + UNTITLED_COMMITS ? ", …" : ""}`;
    return [
      bullets(latest, titled, (commit) => commitLine(commit, branch), earlier),
      uncertain && `- Printed by a later command, perhaps for another repository: ${commitLine(uncertain, branch)}`,
      bullets(pull_requests.toReversed(), this.count(3), (url) => gist(url, 200), "earlier"),
    ]
      .filter(Boolean)
      .join("\n");
  }

  private files(): string {
    const { session, worktree, uncommitted } = this.handoff;
    const isOutside = (file: string): number => Number(!isWithin(worktree ?? session.project ?? "", file));
    const files = this.handoff.files.toSorted((a, b) => isOutside(a) - isOutside(b));
    const list = (some: string[], most: number): string => bullets(some, this.count(most), (file) => this.path(file));
    if (!uncommitted) return section("Files changed", list(files, 8));
    const others = files.filter((file) => !uncommitted.includes(file));
    return section(
      "Files changed",
      uncommitted.length > 0
        ? `Uncommitted now:\n\n${list(uncommitted, 10)}`
        : files.length > 0 && "Git shows none of them as uncommitted now.",
      others.length > 0 && `${uncommitted.length > 0 ? "Others:\n\n" : ""}${list(others, 5)}`,
    );
  }
}

/** The changed lines of a diff, each with one line on either side. */
function aroundChanges(diff: string): string {
  const lines = diff.split("\n");
  return lines.filter((_, index) => [-1, 0, 1].some((step) => /^[+-]/.test(lines[index + step] ?? ""))).join("\n");
}
