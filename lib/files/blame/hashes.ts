// Lets a commit's hash stand where a turn's id is asked for.

import { placeOf } from "../../platform/checkouts.js";
import { NotFoundError } from "../../read/ids.js";
import type { Named, Recordings } from "../../read/recordings.js";
import { turnsThatCommitted } from "../../store/commits.js";
import { blameCommit } from "./commit.js";
import { commitNamed } from "./git.js";
import { commitLabel } from "./silence.js";

/** Git prints no shorter hash, and a shorter one is more likely a mistyped id. */
const HASH = /^[0-9a-f]{7,64}$/;

/**
 * What an ID names. If it names no session or turn but a commit, that is the turn that made the commit, or else its
 * main writer. A hash that git printed in a turn is known from anywhere, and any other only in its repository.
 */
export async function findIdOrCommit(recordings: Recordings, id: string, folder: string): Promise<Named> {
  const hash = id.trim().toLowerCase();
  try {
    return recordings.find(id);
  } catch (error) {
    if (!(error instanceof NotFoundError) || !HASH.test(hash)) throw error;
    const [printedIn] = turnsThatCommitted(recordings.db, hash);
    if (printedIn) return recordings.find(printedIn);
    if (!commitNamed(placeOf(folder).checkout, hash)) throw error;
  }
  const { commit, authors, silence } = await blameCommit(recordings, folder, hash, {});
  const turn = authors.find((author) => author.committed) ?? authors[0];
  if (!turn) throw new NotFoundError(`No turn for commit ${commitLabel(commit)}. ${silence?.message}`);
  return recordings.find(turn.fingerprint);
}
