// What `lookup` finds a turn by.
import { outputOf } from "../model/tool-use.js";
import { distinct } from "../util/lists.js";
import type { TurnContent, TurnDrafts } from "./assemble.js";
import { toolUsesIn } from "./copies.js";
import { typedIn } from "./draft.js";

/**
 * A turn is indexed in three parts, which count for more or less. `asked` is how each of the person's messages begins.
 * `said` is the rest of the conversation, pasted logs included, with what changed and what failed. `seen` is what only
 * passed by: commands, files that were read, subagents' reports, and a compaction's summary of earlier turns.
 */
export const PARTS = ["asked", "said", "seen"] as const;
export type Part = (typeof PARTS)[number];
export type TextParts = Record<Part, string>;

/** People say what they want first, and paste afterwards. */
const OPENING = /^[\s\S]{0,400}\S{0,80}/;
/** Commands can hold whole files, and outputs whole logs. */
const INDEXED_CHARACTERS = { command: 1000, failure: 600 };
const ERROR_LINE = /error|fail|fatal|panic|exception|denied|refused|not permitted|not found|cannot|undefined/i;

/** Every text that `lookup` finds a turn by, whole. What the person typed comes first. */
export function searchableTexts(drafts: TurnDrafts, turn: TurnContent): string[] {
  const texts = [typed(drafts, turn), said(drafts, turn), failures(drafts), seen(drafts, turn), turn.commands];
  return distinct(texts.flat()).filter(Boolean);
}

/** The same for the index, from which no text is ever shown. Only there may one be cut before it is masked. */
export function textToIndex(drafts: TurnDrafts, turn: TurnContent): TextParts {
  const joined = (...lists: string[][]): string => distinct(lists.flat()).filter(Boolean).join("\n");
  const messages = typed(drafts, turn);
  const openings = messages.map((text) => OPENING.exec(text)?.[0] ?? "");
  const pasted = messages.map((text) => text.replace(OPENING, ""));
  const commands = turn.commands.map((command) => command.slice(0, INDEXED_CHARACTERS.command));
  return {
    asked: joined(openings),
    said: joined(pasted, said(drafts, turn), failures(drafts).flatMap(gistOfFailure)),
    seen: joined(seen(drafts, turn), commands),
  };
}

/** What only passed by is left out, so that a turn is not held to be long because its subagents read a lot. */
export function lengthOf({ asked, said }: TextParts): number {
  return asked.length + said.length;
}

function typed({ own, agents }: TurnDrafts, turn: TurnContent): string[] {
  return [
    turn.request,
    ...turn.followups,
    ...typedIn(own, "queued").map(({ text }) => text),
    ...[own, ...agents].flatMap((draft) => draft.answers.map(({ question, answer }) => `${question} ${answer}`)),
    own.assignment ?? "",
  ];
}

function said({ own, agents }: TurnDrafts, turn: TurnContent): string[] {
  return [
    turn.response,
    ...own.texts,
    ...[own, ...agents].map((draft) => draft.plan ?? ""),
    ...(own.recaps ?? []).flatMap(({ text, isCompaction }) => (isCompaction ? [] : text)),
    ...turn.commits.map(({ hash, title }) => `${hash} ${title}`),
    ...turn.pull_requests,
    ...turn.files,
  ];
}

function seen({ own, agents }: TurnDrafts, turn: TurnContent): string[] {
  return [
    ...[own, ...agents].flatMap((draft) => draft.notes),
    ...agents.flatMap((draft) => draft.texts),
    ...(own.recaps ?? []).flatMap(({ text, isCompaction }) => (isCompaction ? text : [])),
    ...turn.files_read,
  ];
}

function failures({ own, agents }: TurnDrafts): string[] {
  return toolUsesIn([own, ...agents]).flatMap((use) => (use.result?.outcome === "failed" ? outputOf(use).trim() : []));
}

/** The error is at the start of a short output, and at the end of a long one or on a line of its own in between. */
function gistOfFailure(output: string): string[] {
  const limit = INDEXED_CHARACTERS.failure;
  if (output.length <= 2 * limit) return [output];
  const lines = output.slice(limit, -limit).split("\n");
  const errors = distinct(lines.filter((line) => ERROR_LINE.test(line))).join("\n");
  return [output.slice(0, limit), errors.slice(0, 2 * limit), output.slice(-limit)];
}
