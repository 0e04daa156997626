// From a file's steps to its content, and to how sure that is.
import { distinct } from "../../util/lists.js";
import { holding } from "./commits.js";
import type { Edit } from "./edits.js";
import { type Base, best, type Replay, replay, replayOnSaved } from "./replay.js";
import type { SavedVersions } from "./saved.js";
import { isChange, type Step } from "./steps.js";
import { plain, styledLike } from "./text.js";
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

export function versionFrom(all: KnownStep[], saved: SavedVersions, cut: Cut): FileVersion | undefined {
  const lastChange = all.findLastIndex((step) => isChange(step) && !isEnding(step));
  const { steps, ending } = upToEnding(withLineEndings(all, saved), lastChange, saved, cut);
  const start = steps.findLastIndex((step) => step.kind === "whole" || step.kind === "arrival");
  const anchor = steps[start];
  const lastEdit = steps.slice(start + 1).findLast((step) => step.kind === "edit");
  if (!lastEdit && ending?.kind === "whole" && !ending.isChange && !(anchor && hasText(anchor))) return undefined;
  const last = steps[lastChange] ?? anchor ?? all.at(-1);
  const result = bestReplay(steps, start, saved, lastEdit?.at ?? anchor?.at ?? cut.until ?? last?.at ?? EVER);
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
  const encoding = steps.findLast((step): step is WithText => hasText(step) && !step.isShown)?.encoding;
  const isGarbled =
    !isVerbatim(anchor, result) &&
    result?.text.includes("\ufffd") === true &&
    (from !== "record" || !anchor || !isChange(anchor));
  const isSure = failed + misfits + commands.length === 0 && !isGarbled;
  const earlier = steps.slice(0, Math.max(lastChange, 0)).flatMap((step) => (hasText(step) ? step.text : []));
  return {
    bytes:
      result && Buffer.from(result.text, encoding === "latin1" && /[^\0-\xff]/.test(result.text) ? "utf8" : encoding),
    certainty: !isSure ? "partial" : from === "record" ? "exact" : "rebuilt",
    fingerprint: last?.turn ?? cut.beforeChangesOf ?? "",
    at: last?.at ?? cut.until ?? "",
    isOnlySeen: lastChange < 0,
    from,
    failed,
    misfits,
    commands,
    ending,
    overwrittenBy: overwritingTurn(steps),
    lastEdit: lastEdit?.edit,
    earlier: result && lastEdit ? [...earlier, result.base.text] : earlier,
  };
}

/** Whether the result is a backup's own bytes. Elsewhere U+FFFD may stand for bytes that were not UTF-8. */
function isVerbatim(anchor: Step | undefined, result: Replay | undefined): boolean {
  return anchor?.kind === "whole" && anchor.encoding !== undefined && result?.base.from === "record";
}

/** Text that a model was shown gets the line endings of the last version whose bytes are known. */
function withLineEndings(steps: KnownStep[], saved: SavedVersions): KnownStep[] {
  let model: string | undefined;
  return steps.map((step, index) => {
    if (!hasText(step)) return step;
    const isTrue = (it: Step): boolean => hasText(it) && !it.isShown && plain(it.text) === plain(step.text);
    const next = steps[index + 1];
    if (step.isShown && next && hasText(next) && !next.isChange && isTrue(next)) model = next.text;
    model = step.isShown ? styledLike(step.text, model ?? saved.sample()) : step.text;
    return { ...step, text: model };
  });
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
  const isUndone = (text: string): boolean =>
    earlier.includes(plain(text)) || holding(saved.committed, text).length > 0;
  let [end, ending]: [number, Step | undefined] = [lastChange + 1, undefined];
  for (const [index, step] of all.entries()) {
    if (index <= lastChange) continue;
    if (isEnding(step)) ending = step.kind === "whole" && !step.isChange && ending ? ending : step;
    else if (hasText(step)) {
      if (!cut.until && lastChange >= 0 && (ending || isUndone(step.text))) break;
      [end, ending] = [index + 1, undefined];
    } else if (step.kind === "command" && !ending) end = index + 1;
  }
  // A part that is read later may show a person's changes, which say nothing against this version.
  return { steps: all.slice(0, end).filter((step, index) => index <= lastChange || step.kind !== "excerpt"), ending };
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
  const fromDisk = hasEdits ? [on("disk", () => saved.diskText(), saved.diskTime())] : [];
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
