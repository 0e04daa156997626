// Which turns wrote a commit.

import { pathBelow } from "../../model/project.js";
import { isTurnIn, type Scope } from "../../model/scope.js";
import { placeOf } from "../../platform/checkouts.js";
import { shortPath } from "../../platform/paths.js";
import { NotFoundError } from "../../read/ids.js";
import type { Recordings } from "../../read/recordings.js";
import { distinct } from "../../util/lists.js";
import { type Author, authorOf, byTurn } from "./authors.js";
import { type Claim, claimsOn, type FileChange } from "./claims.js";
import { committerOf } from "./committers.js";
import { EditFinder } from "./edits.js";
import { type Commit, changedFiles, commitNamed, isRepository } from "./git.js";
import { bare } from "./matching.js";
import type { Side } from "./passages.js";
import { FILTERED, fewLines, NO_TEXT, type Silence, silenceAbout } from "./silence.js";

/**
 * A few lines of a large commit can match an edit by chance. The edits must account for this share of the commit, or
 * of one of its files, since the rest may be a lock file or generated code.
 */
const LEAST_SHARE = { ofCommit: 0.2, ofFile: 0.5 };
const LEAST_LINES_IN_FILE = 2;

export interface CommitAuthor extends Author {
  /** How many of the commit's lines it added and removed, not counting those without text. */
  lines_added: number;
  lines_removed: number;
  /** The files that they are in. */
  changed: string[];
  /** It ran `git commit`. */
  committed: boolean;
}

export interface CommitBlame {
  commit: Commit;
  /** How many lines with text the commit adds or removes. */
  lines: number;
  /** The one with the most lines first. */
  authors: CommitAuthor[];
  /** Why there are no authors. */
  silence?: Silence;
}

interface ClaimedLine {
  claim: Claim;
  side: Side;
  path: string;
}

/** Masked. `folder` is anywhere in the repository. A merge counts with all that it brought to its first parent. */
export async function blameCommit(
  recordings: Recordings,
  folder: string,
  revision: string,
  scope: Scope,
  { diff }: { diff?: boolean } = {},
): Promise<CommitBlame> {
  const place = placeOf(folder);
  const { checkout, project } = place;
  const { parent, ...commit } = commitNamed(checkout, revision) ?? notFound(checkout, revision);
  const finder = new EditFinder(recordings, place);
  const changes = changedFiles(checkout, parent, commit.hash).map((file): FileChange => ({ ...file, commit, parent }));
  const files = changes.map((change) => claimsInFile(finder, change));
  const claimed = files.flatMap((file) => file.claimed);
  const lines = files.reduce((sum, file) => sum + file.lines, 0);
  const committer = committerOf(recordings.db, project, commit);
  const isSubstantial =
    claimed.length >= LEAST_SHARE.ofCommit * lines ||
    files.some((file) => file.claimed.length >= Math.max(LEAST_SHARE.ofFile * file.lines, LEAST_LINES_IN_FILE));
  const turns = byTurn(isSubstantial || committer ? claimed : []);
  if (committer && !turns.some(({ turn }) => turn.fingerprint === committer.fingerprint))
    turns.push({ turn: committer, own: [] });
  const shown = turns.filter(({ turn }) => isTurnIn(turn, scope));
  const authors = shown.map(async ({ turn, own }) => ({
    ...(await authorOf(
      finder,
      turn,
      own.map(({ claim }) => claim),
      diff,
    )),
    lines_added: own.filter(({ side }) => side === "after").length,
    lines_removed: own.filter(({ side }) => side === "before").length,
    changed: recordings.hide(distinct(own.map(({ path }) => pathBelow(checkout, path)))),
    committed: turn.fingerprint === committer?.fingerprint,
  }));
  const answer = { commit: recordings.hide(commit), lines, authors: await Promise.all(authors) };
  if (shown.length > 0) return answer;
  if (turns.length > 0) return { ...answer, silence: FILTERED };
  if (claimed.length > 0) return { ...answer, silence: fewLines(claimed.length, lines) };
  const paths = changes.map(({ after }) => after.path);
  return { ...answer, silence: lines === 0 ? NO_TEXT : silenceAbout(finder, commit, paths) };
}

/** How many lines with text a commit adds to a file or removes from it, and those that an edit accounts for. */
function claimsInFile(finder: EditFinder, change: FileChange): { lines: number; claimed: ClaimedLine[] } {
  const sides = (["after", "before"] as const).map((side) => {
    const { changed, lines } = change[side];
    return { side, lines: [...changed].filter((line) => bare(lines[line] ?? "")) };
  });
  const claimed = sides.flatMap(({ side, lines }) =>
    Array.from(claimsOn(finder, change, side, lines).values(), (claim) => ({ claim, side, path: change.after.path })),
  );
  return { lines: sides.flatMap(({ lines }) => lines).length, claimed };
}

function notFound(checkout: string, revision: string): never {
  throw new NotFoundError(
    isRepository(checkout)
      ? `Git knows no commit "${revision}" in ${shortPath(checkout)}.`
      : `${shortPath(checkout)} is not a git repository, or git is not installed, so there is no commit to read.`,
  );
}
