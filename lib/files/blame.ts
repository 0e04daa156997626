// The turns that changed a file: those with a successful edit of it.

import type { Scope } from "../model/scope.js";
import type { Recordings, ShownTurn } from "../read/recordings.js";
import { fileHistory } from "./history.js";

export interface BlameOptions {
  diff?: boolean;
  /** How many turns to pass over. */
  offset?: number;
}

/** Newest first. */
export async function* blame(
  recordings: Recordings,
  file: string,
  scope: Scope,
  { diff, offset = 0 }: BlameOptions,
): AsyncGenerator<ShownTurn> {
  let index = 0;
  for (const { turn, paths } of fileHistory(recordings.db, file, scope)) {
    if (index++ < offset) continue;
    const edits = diff && (await recordings.edits(turn.fingerprint, (path) => paths.includes(path)));
    yield { ...recordings.present(turn), ...(edits ? { edits } : {}) };
  }
}
