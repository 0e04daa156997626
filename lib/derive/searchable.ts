// What `lookup` finds a turn by.
import { outputOf } from "../model/tool-use.js";

import { distinct } from "../util/lists.js";
import type { TurnContent, TurnDrafts } from "./assemble.js";
import { toolUsesIn } from "./copies.js";
import { typedIn } from "./draft.js";

/** Commands can hold whole files, and outputs whole logs. Their start is what people remember. */
const INDEXED_CHARACTERS = { command: 1000, failure: 600 };

/** Every text that `lookup` finds a turn by, whole. What the person typed comes first. */
export function searchableTexts(drafts: TurnDrafts, turn: TurnContent): string[] {
  return distinct([...wordsOf(drafts, turn), ...turn.commands, ...failuresOf(drafts)]).filter(Boolean);
}

/** The same for the index, from which no text is ever shown. Only there may one be cut before it is masked. */
export function textToIndex(drafts: TurnDrafts, turn: TurnContent): string {
  const commands = turn.commands.map((command) => command.slice(0, INDEXED_CHARACTERS.command));
  const failures = failuresOf(drafts).map((output) => output.slice(0, INDEXED_CHARACTERS.failure));
  return distinct([...wordsOf(drafts, turn), ...commands, ...failures])
    .filter(Boolean)
    .join("\n");
}

function wordsOf({ own, agents }: TurnDrafts, turn: TurnContent): string[] {
  const all = [own, ...agents];
  return [
    turn.request,
    ...turn.followups,
    ...typedIn(own, "queued").map(({ text }) => text),
    ...all.flatMap((draft) => draft.answers.map(({ question, answer }) => `${question} ${answer}`)),
    own.assignment ?? "",
    ...own.texts,
    turn.response,
    ...all.flatMap((draft) => [...draft.notes, draft.plan ?? ""]),
    ...agents.flatMap((draft) => draft.texts),
    ...turn.files,
    ...turn.files_read,
  ];
}

function failuresOf({ own, agents }: TurnDrafts): string[] {
  return toolUsesIn([own, ...agents]).flatMap((use) => (use.result?.outcome === "failed" ? outputOf(use).trim() : []));
}
