// Turns that no archived transcript holds whole. Their drafts come from observations instead.

import { assemble } from "../derive/assemble.js";
import { isSamePrompt, SAME_TEXT_MS } from "../derive/placement.js";
import { draftOfKeptTurn, draftOfLostWork, draftOfPrompt, isCutShort } from "../derive/stand-ins.js";
import { agentKey } from "../model/events.js";
import type { RawTurn } from "../model/turn.js";
import type { Db } from "../store/db.js";
import {
  deleteStandIns,
  detachDraft,
  detachRuns,
  filesWithCopyOf,
  hasRecordedTurn,
  loadDraft,
  NO_FILE,
  saveDraft,
  saveLink,
  sourcesOf,
} from "../store/drafts.js";
import { hasHoles } from "../store/holes.js";
import type { ObservationOf } from "../store/observations.js";
import { observationsOf } from "../store/observations.js";
import { earliestProjectOf } from "../store/projects.js";
import { requestsBetween } from "../store/queries.js";
import { shiftedTime } from "../util/time.js";
import { placeRuns } from "./place.js";

/** Brings up to date the drafts that stand for a session's observations. Returns the turns affected. */
export function draftObservedTurns(db: Db, session: number): string[] {
  return [...dropRemnants(db, session), ...draftKeptTurns(db, session), ...draftPrompts(db, session)];
}

/** Takes the drafts from what only looks like a turn because a hole hides its start. */
function dropRemnants(db: Db, session: number): string[] {
  return observationsOf(db, session, "remnant").flatMap(({ key }) => {
    const files = filesWithCopyOf(db, key);
    if (!files.every((file) => hasHoles(db, file))) return [];
    for (const file of files) detachDraft(db, file, key);
    detachRuns(db, key);
    return key;
  });
}

/** Makes each turn whose bytes were damaged read as it did before, with as much of its record as can be trusted. */
function draftKeptTurns(db: Db, session: number): string[] {
  const kept = observationsOf(db, session, "turn").map(({ data }) => data);
  if (kept.length === 0) return [];
  const withoutRecord = new Set(kept.filter((turn) => !keepWholeCopies(db, turn)));
  for (const turn of withoutRecord) saveDraft(db, session, NO_FILE, turn.fingerprint, draftOfKeptTurn(turn));
  // A subagent whose link was lost goes to the turn that was running, which may be one of these.
  const moved = placeRuns(db, session);
  for (const turn of kept) {
    // Such a turn already counts its subagents' work.
    if (withoutRecord.has(turn)) detachRuns(db, turn.fingerprint);
    else addLostWork(db, session, turn);
  }
  return [...kept.map((turn) => turn.fingerprint), ...moved, ...placeRuns(db, session)];
}

/**
 * Takes from a turn every copy of its own draft that is not whole, and returns whether one is left. A draft that meets a
 * hole is cut short, or has taken in the end of another turn whose start was lost.
 */
function keepWholeCopies(db: Db, kept: RawTurn): boolean {
  deleteStandIns(db, kept.fingerprint);
  const files = filesWithCopyOf(db, kept.fingerprint);
  const broken = files.filter((file) => {
    const draft = hasHoles(db, file) ? undefined : loadDraft(db, file, kept.fingerprint);
    return !draft || isCutShort(draft, kept);
  });
  for (const file of broken) detachDraft(db, file, kept.fingerprint);
  return broken.length < files.length;
}

function addLostWork(db: Db, session: number, kept: RawTurn): void {
  const sources = sourcesOf(db, kept.fingerprint);
  const draft = sources && draftOfLostWork(kept, assemble(sources));
  if (!draft) return;
  const key = agentKey(`lost-${kept.fingerprint}`);
  saveLink(db, session, key, kept.fingerprint);
  saveDraft(db, session, NO_FILE, key, draft);
}

/** Keeps a draft for each of a session's history prompts while no transcript has it. */
function draftPrompts(db: Db, session: number): string[] {
  const prompts = observationsOf(db, session, "prompt");
  const hasTranscript = prompts.length > 0 && hasRecordedTurn(db, session);
  return prompts.flatMap((prompt) => {
    const isWanted = !hasTranscript && !isInATranscript(db, prompt);
    if (isWanted === filesWithCopyOf(db, prompt.key).length > 0) return [];
    if (isWanted) saveDraft(db, session, NO_FILE, prompt.key, draftOfPrompt(prompt.data, prompt.at));
    else deleteStandIns(db, prompt.key);
    return prompt.key;
  });
}

export function isInATranscript(db: Db, { at, data }: ObservationOf<"prompt">): boolean {
  const project = data.project && (earliestProjectOf(db, data.project)?.folder ?? data.project);
  const [since, until] = [shiftedTime(at, -SAME_TEXT_MS), shiftedTime(at, SAME_TEXT_MS)];
  return requestsBetween(db, project, since, until).some((turn) => isSamePrompt(data.text, at, turn));
}
