// The last step of a commit: the turns whose drafts changed are assembled again, and saved.

import { assemble, usageByModel } from "../derive/assemble.js";
import { type TextParts, textToIndex } from "../derive/searchable.js";
import type { Db } from "../store/db.js";
import type { ChangedDrafts, TurnSources } from "../store/drafts.js";
import { saveDraft, sourcesOf } from "../store/drafts.js";
import type { TurnPlace } from "../store/file-operations.js";
import { placeOfFile } from "../store/files.js";
import { earliestProjectOf } from "../store/projects.js";
import { detailsOfSession } from "../store/queries.js";
import { indexTexts } from "../store/search-index.js";
import { deleteTurn, refreshSession, savedTurn, saveTurn } from "../store/turns.js";
import { draftObservedTurns } from "./observed-turns.js";
import { placeEndings, placeRuns } from "./place.js";

/** What a commit has changed so far. */
export interface Touched {
  /** Not yet saved: a turn can span many batches, and is packed only once. */
  drafts: ChangedDrafts;
  sessions: Set<number>;
  turns: Set<string>;
  /** Sessions whose turns from observations may have to come or go. */
  observed: Set<number>;
  /** Indexes the turns even where their text is unchanged. */
  reindex?: boolean;
}

export function updateTurns(db: Db, touched: Touched): void {
  for (const { session, file, key, draft } of touched.drafts.values()) {
    const turn = saveDraft(db, session, file, key, draft);
    if (turn) touched.turns.add(turn);
  }
  for (const session of touched.sessions)
    for (const turn of [...placeRuns(db, session), ...placeEndings(db, session)]) touched.turns.add(turn);
  const texts = new Map<number, TextParts>();
  for (const turn of touched.turns) updateTurn(db, turn, touched, texts);
  // After the real turns, which a prompt from the history must not double.
  for (const session of touched.observed)
    for (const turn of draftObservedTurns(db, session)) updateTurn(db, turn, touched, texts);
  for (const session of touched.sessions) refreshSession(db, session);
  indexTexts(db, texts, new Map([...touched.sessions].map((id) => [id, detailsOfSession(db, id).name])));
}

/** Adds to `texts` what is to be indexed, by the turn's `doc`. */
function updateTurn(db: Db, fingerprint: string, touched: Touched, texts: Map<number, TextParts>): void {
  const [before, sources] = [savedTurn(db, fingerprint), sourcesOf(db, fingerprint, touched.drafts)];
  if (before) touched.sessions.add(before.session);
  if (!sources) {
    if (before) deleteTurn(db, before);
    if (before) texts.delete(before.doc);
    return;
  }
  const { session, own } = sources;
  touched.sessions.add(session);
  const content = assemble(sources);
  const turn = {
    ...content,
    ...placeOfTurn(db, sources),
    fingerprint,
    session,
    prompt_only: own.recovered?.isPromptOnly ?? false,
    follows: own.follows ?? null,
    usage_by_model: usageByModel(sources),
    text: textToIndex(sources, content),
  };
  const { doc, text_crc } = saveTurn(db, turn, before);
  if (touched.reindex || before?.text_crc !== text_crc) texts.set(doc, turn.text);
}

function placeOfTurn(db: Db, { homeFile, own }: TurnSources): TurnPlace {
  const folder = own.recovered?.project;
  if (!folder) return placeOfFile(db, homeFile) ?? { project_id: null, project: null, checkout: null };
  const project = earliestProjectOf(db, folder);
  return { project_id: project?.id ?? null, project: project?.folder ?? folder, checkout: folder };
}
