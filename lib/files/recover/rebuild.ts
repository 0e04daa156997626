// From a file's steps to its content, and to how sure that is.
import { distinct } from "../../util/lists.js";
import { holding } from "./commits.js";
import type { Edit } from "./edits.js";
import { contentAfter } from "./printed-diffs.js";
import { type Base, best, type Replay, replay, replayOnSaved } from "./replay.js";
import type { SavedVersions } from "./saved.js";
import { isChange, type Step } from "./steps.js";
import { plain, styledLike, withoutSpace } from "./text.js";
import { type Cut, EVER } from "./timeline.js";

/**
 * `exact`: whole content was recorded, and every later edit applied. `rebuilt`: the edits were applied to a version
 * from git or the disk. `partial`: some change, by an edit or perhaps by a shell command, is missing.
 */
export type Certainty = "exact" | "rebuilt" | "partial";

/** Nothing in it is masked. */
export interface FileVersion {
  /** Undefined where edits are recorded, but nothing that they could be applied to. */
  bytes: Buffer | undefined;
  certainty: Certainty;
  /** The turn that last changed it, or else that saw it, and when. */
  fingerprint: string;
  at: string;
  /** No recorded turn had changed it yet. */
  isOnlySeen: boolean;
  from: Base["from"] | undefined;
  /** How many edits found no place, and how many edits and reads show that the file was not quite like this. */
  failed: number;
  misfits: number;
  /** Shell commands that may have changed it in ways that `bytes` lack. */
  commands: string[];
  /** The record shows it only with LF, and no version tells which line endings it had. */
  hasAssumedLineEndings: boolean;
  /** What then deleted it, moved it, or threw its changes away. */
  ending?: Step;
  /** The turn that last wrote over other content. */
  overwrittenBy?: string;
  lastEdit?: Edit;
  /** What it is known to have held before. */
  earlier: string[];
}

/** `version` is the other file's, where the content came from one. */
export type KnownStep = Step & { version?: FileVersion };

type WithText = Extract<KnownStep, { kind: "whole" }> & { text: string };

const hasText = (step: Step): step is WithText => step.kind === "whole" && step.text !== null;
const isEnding = (step: Step): boolean =>
  step.kind === "whole" ? step.text === null : step.kind === "command" && step.effect !== "rewrites";

/** Whether the agent deleted or moved this very file. */
export function isDeliberate(ending: Step): boolean {
  return ending.kind === "command" ? ending.effect === "removes" : isChange(ending);
}

/** No formatter halves a file, but a script that goes wrong does. */
export function isMostlyGone(now: string, before: string): boolean {
  return withoutSpace(now).length < withoutSpace(before).length / 2;
}

export function versionFrom(gathered: KnownStep[], saved: SavedVersions, cut: Cut): FileVersion | undefined {
  const all = withPrintedContent(gathered, saved);
  const lastChange = all.findLastIndex((step) => isChange(step) && !isEnding(step));
  const { steps, ending } = upToEnding(withLineEndings(all, saved), lastChange, saved, cut);
  const start = steps.findLastIndex((step) => step.kind === "whole" || step.kind === "arrival");
  const anchor = steps[start];
  const lastEdit = steps.slice(start + 1).findLast((step) => step.kind === "edit");
  if (!lastEdit && ending?.kind === "whole" && !ending.isChange && !(anchor && hasText(anchor))) return undefined;
  if (!cut.beforeChangesOf && steps.every((step) => step.kind === "command")) return undefined;
  const last = steps[lastChange] ?? anchor ?? all.at(-1);
  const time = lastEdit?.at ?? anchor?.at ?? cut.until ?? last?.at ?? EVER;
  const result = bestReplay(steps, start, saved, time);
  if (!result && !lastEdit) return undefined;

  const inherited = result?.base.from === "record" ? anchor?.version : undefined;
  const rewrites = steps
    .slice(result?.base.next)
    .flatMap((it) => (it.kind === "command" && it.effect === "rewrites" ? it.command : []));
  const commands = distinct([...(inherited?.commands ?? []), ...rewrites]);
  const from = inherited?.from ?? result?.base.from;
  const failed =
    (result?.failed ?? steps.filter((it) => it.kind === "edit").length) +
    (inherited?.failed ?? 0) +
    Number(anchor?.kind === "arrival");
  const misfits = (result?.misfits ?? 0) + Number(result?.isDiscarded === true) + (inherited?.misfits ?? 0);
  const whole = result?.base.from === "record" && anchor && hasText(anchor) ? anchor : undefined;
  // In what a model was shown, U+FFFD stands for bytes that are not UTF-8. An edit of such a file loses them.
  const isGarbled = whole?.isShown
    ? whole.text.includes("\ufffd")
    : whole?.encoding === "latin1" && lastEdit !== undefined;
  const isSure = failed + misfits + commands.length === 0 && !isGarbled;
  const earlier = steps.slice(0, Math.max(lastChange, 0)).flatMap((step) => (hasText(step) ? step.text : []));
  return {
    bytes: result && Buffer.from(result.text, whole?.encoding),
    certainty: !isSure ? "partial" : from === "record" ? "exact" : "rebuilt",
    fingerprint: last?.turn ?? cut.beforeChangesOf ?? "",
    at: last?.at ?? cut.until ?? "",
    isOnlySeen: lastChange < 0,
    from,
    failed,
    misfits,
    commands,
    hasAssumedLineEndings: whole?.isShown === true && !saved.sample() && !all.some((it) => hasText(it) && !it.isShown),
    ending,
    overwrittenBy: overwritingTurn(steps),
    lastEdit: lastEdit?.edit,
    earlier: result && lastEdit ? [...earlier, result.base.text] : earlier,
  };
}

/** The last diff that git printed in full becomes a sight of the whole file. The others are left out. */
function withPrintedContent(steps: KnownStep[], saved: SavedVersions): KnownStep[] {
  const isPrint = (step: Step): boolean => step.kind === "command" && step.effect === "prints";
  let text: string | undefined;
  const index = steps.findLastIndex((step) => {
    text = step.kind === "command" && step.diff ? contentAfter(step.diff, saved.readBlob) : undefined;
    return text !== undefined || (step.kind === "whole" && !step.isShown);
  });
  return steps.flatMap((step, at): KnownStep | [] => {
    if (at === index && text !== undefined) return { kind: "whole", text, isShown: true, at: step.at, turn: step.turn };
    return isPrint(step) ? [] : step;
  });
}

/** Text that a model was shown gets the line endings and the encoding of the last version whose bytes are known. */
function withLineEndings(steps: KnownStep[], saved: SavedVersions): KnownStep[] {
  let known: WithText | undefined;
  return steps.map((step, index) => {
    if (!hasText(step)) return step;
    const isSame = (it: KnownStep | undefined): it is WithText =>
      it !== undefined && hasText(it) && !it.isShown && asShown(it) === plain(step.text);
    const next = steps[index + 1];
    const twin = step.isShown && [known, next && !isChange(next) ? next : undefined].find(isSame);
    if (twin) known = { ...step, text: twin.text, encoding: twin.encoding, isShown: false };
    else if (!step.isShown) known = step;
    else {
      const encoding = known?.encoding === "utf16le" ? known.encoding : undefined;
      known = { ...step, text: styledLike(step.text, known?.text ?? saved.sample()), encoding };
    }
    return known;
  });
}

function asShown({ text, encoding }: WithText): string {
  return plain(encoding === "latin1" ? Buffer.from(text, encoding).toString() : text);
}

/**
 * Leaves out what shows only that the work was gone. After the last change, a harness goes on reading and backing up
 * the file, which tells what a formatter or a person made of it, but also what a reset did.
 */
function upToEnding(
  all: KnownStep[],
  lastChange: number,
  saved: SavedVersions,
  cut: Cut,
): { steps: KnownStep[]; ending?: Step } {
  const earlier = all.slice(0, Math.max(lastChange, 0)).flatMap((step) => (hasText(step) ? plain(step.text) : []));
  const known = all.slice(0, lastChange + 1).findLast(hasText)?.text ?? "";
  const isUndone = (text: string): boolean =>
    isMostlyGone(text, known) || earlier.includes(plain(text)) || holding(saved.committed, text).length > 0;
  // Without a command to explain it, a part that reads differently later shows a person's changes, or another branch.
  const firstCommand = all.findIndex((step, index) => index > lastChange && step.kind === "command");
  const isExplained = (index: number): boolean => lastChange < 0 || (firstCommand >= 0 && index > firstCommand);
  let [end, ending]: [number, Step | undefined] = [lastChange + 1, undefined];
  for (const [index, step] of all.entries()) {
    if (index <= lastChange) continue;
    if (isEnding(step)) ending = isDeliberate(step) ? step : (ending ?? step);
    else if (hasText(step)) {
      if (cut.isLastWork && lastChange >= 0 && (ending || isUndone(step.text))) break;
      [end, ending] = [index + 1, undefined];
    } else if (!ending && (step.kind === "command" || isExplained(index))) end = index + 1;
  }
  const isKept = (step: Step, index: number): boolean =>
    step.kind !== "excerpt" || index <= lastChange || isExplained(index);
  return { steps: all.slice(0, end).filter(isKept), ending };
}

/** `start` is the last step that gives the whole file, or -1, and `time` is that of the last edit. */
function bestReplay(steps: Step[], start: number, saved: SavedVersions, time: string): Replay | undefined {
  const anchor = steps[start];
  const texts = anchor && hasText(anchor) ? [anchor.text] : [];
  const recorded =
    texts[0] === undefined
      ? undefined
      : replay({ from: "record", text: texts[0], next: start + 1 }, steps, (text) => texts.push(text));
  const hasEdits = steps.some((step, index) => index > start && step.kind === "edit");
  if (recorded && !hasEdits) return recorded;
  const on = (from: Base["from"], read: () => string | undefined, at: string) => (): Replay | undefined => {
    const text = read();
    const later = steps.findIndex((step, index) => index > start && step.at >= at);
    return text === undefined
      ? undefined
      : replayOnSaved({ from, text, next: later < 0 ? steps.length : later }, steps, start + 1);
  };
  const commits = saved.likelyAt(time, hasEdits);
  // A commit between the recorded content and an edit may hold a person's changes, unless it is one of these texts.
  const [likeliest] = commits;
  const isNews =
    likeliest &&
    anchor &&
    likeliest.at > anchor.at &&
    likeliest.at <= time &&
    !texts.some((text) => holding([likeliest], text)[0]);
  const fromGit = commits.map((it) => on("git", () => saved.read(it), it.at));
  const fromDisk = hasEdits ? [on("disk", () => saved.diskText, saved.diskTime())] : [];
  return best([
    ...fromGit.slice(0, Number(Boolean(isNews))),
    () => recorded,
    ...fromGit.slice(Number(Boolean(isNews))),
    ...fromDisk,
  ]);
}

function overwritingTurn(steps: Step[]): string | undefined {
  const index = steps.findLastIndex((step) => step.kind === "whole" && step.isChange);
  const [before, write] = [steps[index - 1], steps[index]];
  const isForeign = before && hasText(before) && before.text !== "" && !steps.slice(0, index).some(isChange);
  return isForeign ? write?.turn : undefined;
}
