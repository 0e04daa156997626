// Finds the version of a file that the recorded edits fit best, and does them again on it.
import { applyEdit, showsEdit } from "./edits.js";
import { overlay } from "./hunks.js";
import type { Step } from "./steps.js";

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
    else if (step.kind === "edit" || (step.kind === "excerpt" && !isDiscarded)) {
      const { text, fit } =
        step.kind === "edit"
          ? applyEdit(result.text, step.edit, step.diff)
          : overlay(result.text, step.text, step.firstLine);
      if (fit !== "exact") result[fit === "loose" ? "misfits" : "failed"]++;
      Object.assign(result, { text, isDiscarded });
      onText?.(text);
    }
  }
  return result;
}

function flawsOf({ failed, misfits, isDiscarded }: Replay): number {
  return 10 * failed + 5 * Number(isDiscarded) + misfits;
}

/**
 * Replays on a version that was saved outside the record, no earlier than step `first`. The edits just before it was
 * saved may not have been in it, and those after it may have been thrown away.
 */
export function replayOnSaved(saved: Base, steps: Step[], first: number): Replay | undefined {
  const isDiscard = (step: Step): boolean => step.kind === "command" && step.effect === "discards";
  const lastEdit = steps.findLastIndex((step) => step.kind === "edit");
  const starts = [saved.next];
  for (let index = saved.next - 1; index >= first; index--) {
    const step = steps[index] as Step;
    if (step.kind === "edit" ? showsEdit(saved.text, step.edit) : isDiscard(step) && index < lastEdit) break;
    if (step.kind !== "command") starts.unshift(index);
  }
  const from = (next: number) => (): Replay => replay({ ...saved, next }, steps);
  // One that was saved after the last edit needs all that it lacks. If it lacks none, it may have any later change too.
  if (lastEdit >= first && saved.next > lastEdit)
    return starts
      .slice(0, 1)
      .filter((next) => next <= lastEdit)
      .map(from)[0]?.();
  const discard = steps.findLastIndex((step, index) => index < lastEdit && isDiscard(step));
  return best([...(discard >= saved.next ? [discard + 1] : []), ...starts.slice(-EARLIER_EDITS)].map(from));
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
