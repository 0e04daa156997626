// Turns that no archived transcript holds. They are derived from facts instead.
import { emptyPart } from "../derive/part.js";
import type { Db } from "./db.js";
import { deleteFact, type FactOf, factsOf } from "./facts.js";
import { NO_FILE, savePart } from "./parts.js";

/** A prompt's history entry and its transcript record are written within this of each other, unless it was queued. */
const SAME_MOMENT_MS = 2000;
const SAME_TEXT_MS = 10 * 60_000;

/** Keeps a part for each of a session's history prompts while no transcript has it. Returns the turns affected. */
export function recoverPrompts(db: Db, session: number): string[] {
  const prompts = factsOf(db, session, "prompt");
  if (prompts.length === 0) return [];
  const hasTranscript = db.get("SELECT 1 FROM parts WHERE session = ? AND file != ? AND key = turn", session, NO_FILE);
  return prompts.flatMap((prompt) => {
    const { key, at, data } = prompt;
    if (hasTranscript || isInATranscript(db, prompt)) {
      db.run("DELETE FROM parts WHERE file = ? AND key = ?", NO_FILE, key);
      deleteFact(db, session, prompt);
    } else if (db.get("SELECT 1 FROM parts WHERE file = ? AND key = ?", NO_FILE, key)) {
      return [];
    } else {
      savePart(db, session, NO_FILE, key, {
        ...emptyPart(0),
        request: data.text,
        cwd: data.cwd,
        recovered: { project: data.project, isPromptOnly: true },
        started_at: at,
        ended_at: at,
      });
    }
    return key;
  });
}

/** Older history entries name no session, and their pastes are placeholders, so time and place must tell. */
function isInATranscript(db: Db, { at, data }: FactOf<"prompt">): boolean {
  const shifted = (ms: number): string => new Date(Date.parse(at) + ms).toISOString();
  const match = db.get(
    `SELECT 1 FROM turns WHERE started_at BETWEEN ? AND ? AND project IS ? AND NOT prompt_only AND (
       started_at BETWEEN ? AND ? OR request = ? OR EXISTS (SELECT 1 FROM json_each(followups) WHERE value = ?))`,
    ...[shifted(-SAME_TEXT_MS), shifted(SAME_TEXT_MS), data.project],
    ...[shifted(-SAME_MOMENT_MS), shifted(SAME_MOMENT_MS), data.text, data.text],
  );
  return match !== undefined;
}
