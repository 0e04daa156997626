// Why the record names no turn for a line or a commit.

import { shortTurnId } from "../../read/ids.js";
import { lastTurnIn } from "../../store/changed-files.js";
import { localTime } from "../../util/local-time.js";
import { dayBefore, deadlineOf } from "./claims.js";
import { committerOf } from "./committers.js";
import type { EditFinder } from "./edits.js";
import type { Commit } from "./git.js";

const OTHER_WRITERS = "A person, a program or an unrecorded session wrote it.";

export interface Silence {
  kind:
    | "no_text"
    | "filtered"
    | "few_lines"
    | "nothing_recorded"
    | "before_recording"
    | "only_committed"
    | "transcript_lost"
    | "no_session"
    | "file_not_edited"
    | "text_not_in_edits";
  /** Whole sentences, for a person. Masked. */
  message: string;
}

export const NO_TEXT: Silence = { kind: "no_text", message: "There is no text to trace, only space or punctuation." };
export const FILTERED: Silence = {
  kind: "filtered",
  message: "A recorded turn wrote it, but not one of the project, harness or period that was asked for.",
};

export function fewLines(matched: number, all: number): Silence {
  const message = `Recorded edits match only ${matched} of its ${all} changed lines, which can be chance. --lines shows a file's.`;
  return { kind: "few_lines", message };
}

export function commitLabel({ hash, title, author, authored_at }: Commit): string {
  return `${hash.slice(0, 8)} "${title}" (${author}, ${localTime(authored_at)})`;
}

/** `files` are the names that the text had in `commit`, or on disk where there is no commit yet. */
export function silenceAbout(finder: EditFinder, commit: Commit | undefined, files: string[]): Silence {
  const { db, hide } = finder.recordings;
  const { project } = finder.place;
  const until = deadlineOf(commit);
  const last = lastTurnIn(db, { project, until });
  const say = (kind: Silence["kind"], message: string): Silence => ({ kind, message: hide(message) });
  if (!last)
    return commit && lastTurnIn(db, { project })
      ? say("before_recording", "It is older than this project's first recorded turn.")
      : say(
          "nothing_recorded",
          'No turn is recorded for this project. "session-recorder capture -a" records what is on disk.',
        );
  const committer = commit && committerOf(db, project, commit);
  if (committer)
    return say(
      "only_committed",
      `Turn ${shortTurnId(committer.fingerprint)} made the commit, but no recorded edit has this text. ${OTHER_WRITERS}`,
    );
  if (commit && (last.ended_at ?? "") < dayBefore(commit))
    return say(
      "no_session",
      "No turn is recorded in the day before the commit. It was written by hand, or on another machine.",
    );
  if (last.prompt_only)
    return say(
      "transcript_lost",
      `Of the last turn before it, ${shortTurnId(last.fingerprint)}, only the request is left: its transcript was deleted before it was recorded.`,
    );
  const what = files.length === 1 ? "the file" : "its files";
  return files.some((file) => !finder.visits(file, until).next().done)
    ? say("text_not_in_edits", `Recorded turns edited ${what}, but none of their edits has this text. ${OTHER_WRITERS}`)
    : say("file_not_edited", `No recorded turn had edited ${what}. ${OTHER_WRITERS}`);
}
