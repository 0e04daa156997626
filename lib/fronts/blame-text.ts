// What the command line and the MCP server both say about a blame.

import type { Author } from "../files/blame/authors.js";
import type { CommitAuthor, CommitBlame } from "../files/blame/commit.js";
import type { LineAuthor, LineBlame } from "../files/blame/lines.js";
import { commitLabel } from "../files/blame/silence.js";
import { rangesOf } from "../files/blame/target.js";
import { outcomeOf } from "../model/summary.js";
import { shortPath } from "../platform/paths.js";
import { distinct, groupBy } from "../util/lists.js";
import { counted } from "../util/text.js";

/** Past this many commits, lines without a turn are listed only by the reason. */
const MOST_ORIGINS = 4;
const GIST_CHARACTERS = 300;

const verbOf = ({ role }: Author): string => (role === "moved" ? "moved or indented" : "wrote");
const linesNamed = (numbers: number[]): string => `${numbers.length > 1 ? "lines" : "line"} ${rangesOf(numbers)}`;

/** "wrote lines 3-5, in commit 1a2b3c4d …". */
export function shareOfLines(author: LineAuthor, { lines, hasGit }: LineBlame): string {
  const own = lines.filter((line) => line.fingerprint === author.fingerprint);
  const places = distinct(own.map(({ commit }) => (commit ? `in commit ${commitLabel(commit)}` : "not committed yet")));
  return [`${verbOf(author)} ${linesNamed(author.lines)}`, ...(hasGit ? places : [])].join(", ");
}

/** "wrote 12 of its 40 lines, in a.js, and made the commit". */
export function shareOfCommit(author: CommitAuthor, { lines }: CommitBlame, checkout: string): string {
  if (author.role === "committed") return "made the commit, but no edit of its own is in it";
  const files = author.changed.map((file) => shortPath(file, checkout)).join(", ");
  const share = `${author.lines_added + author.lines_removed} of ${counted(lines, "changed line")}`;
  return `${author.committed ? "made the commit, and " : ""}${verbOf(author)} ${share}: ${files}`;
}

/** Why a turn did what it did, by label. A closing question such as "Shall I?" needs the proposal beside it. */
export function reasonsOf({ agreed_to, reason, response, status }: Author): [label: string, text: string][] {
  const proposal = agreed_to ? outcomeOf(agreed_to.proposal, GIST_CHARACTERS) : "";
  const isQuestion = /[?？]$/.test(agreed_to?.subject ?? "") && !proposal.includes(agreed_to?.subject ?? "");
  const outcome = outcomeOf(response, GIST_CHARACTERS, status === "complete");
  const rows: [string, string][] = [
    ["agreed to", [isQuestion ? proposal : "", agreed_to?.subject].filter(Boolean).join(" … ")],
    ["reason", reason],
    ["outcome", reason === response || reason.startsWith(outcome.slice(0, -1)) ? "" : outcome],
  ];
  return rows.filter(([, text]) => text);
}

/** One sentence or two for each group of lines that no turn is named for. */
export function silencesOf({ lines, hasGit }: LineBlame): string[] {
  const hasText = lines.some(({ silence }) => silence?.kind !== "no_text");
  const silent = lines.filter(({ silence }) => silence && !(hasText && silence.kind === "no_text"));
  const withOrigins = groupBy(silent, ({ commit, silence }) => {
    const origin = commit ? `, from commit ${commitLabel(commit)}` : hasGit ? ", not committed yet" : "";
    return `${origin}. ${silence?.message}`;
  });
  const groups =
    withOrigins.size > MOST_ORIGINS ? groupBy(silent, ({ silence }) => `. ${silence?.message}`) : withOrigins;
  return [
    ...Array.from(groups, ([why, own]) => `No turn for ${linesNamed(own.map((line) => line.number))}${why}`),
    ...(hasGit
      ? []
      : ["This folder is not in a git repository, so the lines were compared with the recorded edits alone."]),
  ];
}
