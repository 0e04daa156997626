// The turn that ran `git commit`.

import type { RawTurn } from "../../model/turn.js";
import { turnsThatCommitted } from "../../store/commits.js";
import type { Db } from "../../store/db.js";
import { latestTurns, turnByFingerprint } from "../../store/queries.js";
import { shiftedTime } from "../../util/time.js";
import { type Commit, ROUNDING_MS } from "./git.js";

/** More turns than this hardly run side by side in one project. */
const CONCURRENT_TURNS = 8;
const COMMITS = /\bgit\b[^\n|;&]*\scommit\b/;

/**
 * It is known by the hash that git printed. After a rebase, or where git printed nothing, it is the turn that was
 * running when the commit was authored and that used the commit's title.
 */
export function committerOf(db: Db, project: string, { hash, title, authored_at }: Commit): RawTurn | undefined {
  const printed = turnsThatCommitted(db, hash).flatMap((fingerprint) => turnByFingerprint(db, fingerprint) ?? []);
  const usedTitle = ({ commits, commands }: RawTurn): boolean =>
    commits.some((commit) => commit.title === title) || commands.some((it) => COMMITS.test(it) && it.includes(title));
  const until = shiftedTime(authored_at, ROUNDING_MS);
  return (
    printed.find((turn) => turn.project === project) ??
    latestTurns(db, { project, until }, CONCURRENT_TURNS).findLast(
      (turn) => title !== "" && (turn.ended_at ?? "") >= authored_at && usedTitle(turn),
    )
  );
}
