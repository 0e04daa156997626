// Finds the version of a file that the recorded edits fit best, and does them again on it.
import { applyEdit, showsEdit } from "./edits.js";
import { hasLinesAt } from "./hunks.js";
import type { Step } from "./steps.js";
import { linesOf } from "./text.js";

/** How many edits from before a version was saved are tried on it, in case they had not been part of it. */
const EARLIER_EDITS = 40;

/** Content to start from. */
export interface Base {
  from: "record" | "git" | "disk";
  text: string;
  /** The steps from this one on came after it. */
  next: number;
}

export interface Replay {
  base: Base;
  text: string;
  /** Edits that found no place. */
  failed: number;
  /** Edits and reads which show that the file was not quite like this. */
  misfits: number;
  /** Git threw changes away between the base and a later edit. */
  isDiscarded: boolean;
}

export function replay(base: Base, steps: Step[], onText?: (text: string) => void): Replay {
  const result: Replay = { base, text: base.text, failed: 0, misfits: 0, isDiscarded: false };
  let isDiscarded = false;
  for (const step of steps.slice(base.next)) {
    if (step.kind === "command") isDiscarded ||= step.effect === "discards";
    else if (step.kind === "excerpt") result.misfits += Number(!isDiscarded && !showsExcerpt(result.text, step));
    else if (step.kind === "edit") {
      const applied = applyEdit(result.text, step.edit, step.diff);
      if (applied?.fit !== "exact") result[applied ? "misfits" : "failed"]++;
      result.text = applied?.text ?? result.text;
      result.isDiscarded = isDiscarded;
      onText?.(result.text);
    } else result.failed++;
  }
  return result;
}

function showsExcerpt(text: string, { text: excerpt, firstLine }: Step & { kind: "excerpt" }): boolean {
  return hasLinesAt(linesOf(text), firstLine - 1, linesOf(excerpt));
}

function flawsOf({ failed, misfits, isDiscarded }: Replay): number {
  return 10 * failed + 5 * Number(isDiscarded) + misfits;
}

/**
 * Replays on a version that was saved outside the record, no earlier than step `first`. The edits just before it was
 * saved may not have been in it, and those after it may have been thrown away.
 */
export function replayOnSaved(saved: Base, steps: Step[], first: number): Replay | undefined {
  const starts = [saved.next];
  for (let index = saved.next - 1; index >= first && starts.length <= EARLIER_EDITS; index--) {
    const step = steps[index] as Step;
    if (step.kind === "edit" ? showsEdit(saved.text, step.edit) : step.kind === "command" && step.effect === "discards")
      break;
    if (step.kind === "edit") starts.unshift(index);
  }
  const lastEdit = steps.findLastIndex((step) => step.kind === "edit");
  const discard = steps.findLastIndex((it, at) => at < lastEdit && it.kind === "command" && it.effect === "discards");
  if (discard >= saved.next) starts.unshift(discard + 1);
  // A version that has all the edits already may have any number of later ones too.
  return best(
    starts
      .filter((next) => next <= lastEdit || lastEdit < first)
      .map((next) => () => replay({ ...saved, next }, steps)),
  );
}

/** The first with the fewest flaws. None is tried after one that has no flaw. */
export function best(attempts: (() => Replay | undefined)[]): Replay | undefined {
  let chosen: Replay | undefined;
  for (const attempt of attempts) {
    const result = attempt();
    if (result && (!chosen || flawsOf(result) < flawsOf(chosen))) chosen = result;
    if (chosen && flawsOf(chosen) === 0) break;
  }
  return chosen;
}
