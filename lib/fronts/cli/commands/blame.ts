// blame: the turns behind a file, a folder, some lines or a commit.

import path from "node:path";
import { type Command, Option } from "commander";
import type { Author } from "../../../files/blame/authors.js";
import { blameCommit } from "../../../files/blame/commit.js";
import { type BlamedLine, blameLines, type LineBlame } from "../../../files/blame/lines.js";
import { commitLabel } from "../../../files/blame/silence.js";
import { isFolder, type LineRange, parseTarget } from "../../../files/blame/target.js";
import { type BlamedTurn, blame } from "../../../files/blame/turns.js";
import type { Scope } from "../../../model/scope.js";
import { NO_REQUEST } from "../../../model/turn.js";
import type { Opener } from "../../../opener.js";
import { placeOf } from "../../../platform/checkouts.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import type { Recordings, ShownTurn } from "../../../read/recordings.js";
import { mapTexts, stripControls } from "../../../util/controls.js";
import { UsageError } from "../../../util/errors.js";
import { firstOf } from "../../../util/lists.js";
import { reasonsOf, shareOfCommit, shareOfLines, silencesOf } from "../../blame-text.js";
import { type ScopeOptions, scopeOf, wholeNumber, withExamples, withScope } from "../options.js";
import { diffText, spaced, turnDigest, turnHeading } from "../render.js";
import { color, columns, fit, hint, print, printEach } from "../terminal.js";

interface BlameFlags extends ScopeOptions {
  diff?: boolean;
  limit?: number;
  lines?: boolean;
  commit?: string;
}

type PrintedLine = Partial<BlamedLine> & { text: string };

/** A request or a reason is cut to about this many lines. `show` has it whole. */
const LINES_OF_TEXT = 3;
/** The share of the width that `--lines` gives to the request. */
const REQUEST_SHARE = 0.2;

const editsText = (turn: ShownTurn): string[] => turn.edits?.map((edit) => diffText(edit, turn.project, "    ")) ?? [];

function authorText(author: Author, share: string): string {
  const row = ([label, text]: [string, string]): string =>
    `  ${color.dim(label.padEnd(10))}${fit(text, LINES_OF_TEXT * (columns - 12))}`;
  return [
    turnHeading(author, false),
    color.bold(`  > ${fit(author.request || NO_REQUEST, LINES_OF_TEXT * (columns - 4))}`),
    ...author.followups.map((text) => `  > ${fit(text, columns - 4)}`),
    ...reasonsOf(author).map(row),
    `  ${color.dim(fit(stripControls(share), LINES_OF_TEXT * (columns - 2)))}`,
    ...editsText(author),
  ].join("\n");
}

/** The file, with the turn beside each line and its request where the turn changes. */
function lineRenderer({ lines, authors }: LineBlame): (line: PrintedLine, index: number) => string {
  const width = Math.floor(columns * REQUEST_SHARE);
  const requests = new Map(
    mapTexts(authors, stripControls).map(({ fingerprint, request, agreed_to }) => [
      fingerprint,
      fit(agreed_to ? `${request}: ${agreed_to.subject}` : request || NO_REQUEST, width),
    ]),
  );
  const digits = String(lines.at(-1)?.number).length;
  return ({ number, text, fingerprint = "" }, index) => {
    const request = lines[index - 1]?.fingerprint === fingerprint ? "" : (requests.get(fingerprint) ?? "");
    const turn = color.cyan(shortTurnId(fingerprint).padEnd(8));
    return `${turn} ${request.padEnd(width)} ${color.dim(`${String(number).padStart(digits)} │`)} ${text}`.trimEnd();
  };
}

async function printLines(
  recordings: Recordings,
  file: string,
  range: LineRange | undefined,
  scope: Scope,
  flags: BlameFlags,
): Promise<void> {
  const answer = await blameLines(recordings, file, scope, { range, diff: flags.diff });
  const { lines, authors } = answer;
  if (lines.length === 0) return hint(`${shortPath(file)} is empty.`);
  if (!flags.json) {
    const plain = ({ number, text }: PrintedLine): string => `${color.dim(`${number} │`)} ${text}`;
    const printed = answer.texts().map((text, index) => ({ ...lines[index], text }));
    await printEach(printed, flags, flags.lines ? lineRenderer(answer) : plain);
  }
  await printEach(firstOf(authors, flags.limit), flags, (it) => `\n${authorText(it, shareOfLines(it, answer))}`);
  for (const silence of silencesOf(answer)) hint(silence);
}

async function printCommit(opener: Opener, revision: string, flags: BlameFlags): Promise<void> {
  const [folder, scope] = [expandPath(flags.project ?? "."), await scopeOf(flags)];
  const recordings = await opener.read({ project: scope.project });
  const answer = await blameCommit(recordings, folder, revision, { ...scope, project: undefined }, flags);
  const label = `commit ${commitLabel(answer.commit)}`;
  if (answer.silence) return hint(`No turn for ${label}. ${answer.silence.message}`);
  if (!flags.json) print(color.bold(stripControls(label)));
  const { checkout } = placeOf(folder);
  const authors = firstOf(answer.authors, flags.limit);
  await printEach(authors, flags, (it) => `\n${authorText(it, shareOfCommit(it, answer, checkout))}`);
}

async function printTurns(recordings: Recordings, file: string, scope: Scope, flags: BlameFlags): Promise<void> {
  const turns = firstOf(blame(recordings, file, scope, flags), flags.limit);
  const render = (turn: BlamedTurn): string =>
    [turnDigest({ ...turn, files: turn.changed ?? [] }, false), ...editsText(turn)].join("\n");
  if ((await printEach(turns, flags, spaced(render))) > 0) return;
  hint(
    `No recorded turn edited ${shortPath(file)}. If it was renamed, --lines looks past that. For what a shell command did, try "session-recorder grep".`,
  );
}

async function runBlame(opener: Opener, written: string | undefined, flags: BlameFlags): Promise<void> {
  if (flags.commit !== undefined && written === undefined) return printCommit(opener, flags.commit, flags);
  if (flags.commit !== undefined || written === undefined)
    throw new UsageError("Give one of FILE, FILE:LINE, FILE:LINE-LINE, DIR and --commit REV.");
  const { file, range } = parseTarget(written, flags.project && expandPath(flags.project));
  // The file decides the project.
  const { project, ...scope } = await scopeOf(flags);
  const recordings = await opener.read({ project: project && projectOf(file) });
  await (range || flags.lines
    ? printLines(recordings, file, range, scope, flags)
    : printTurns(recordings, file, scope, flags));
}

const projectOf = (target: string): string => placeOf(isFolder(target) ? target : path.dirname(target)).project;

export function addBlameCommand(program: Command, opener: Opener): void {
  withExamples(
    withScope(program.command("blame")),
    "blame src/cart.js:42",
    "blame src/cart.js --lines",
    "blame --commit HEAD~2",
    "blame src --diff",
  )
    .description("the turns that wrote a line, a commit, a file or a folder")
    .argument("[file]", "FILE, FILE:LINE, FILE:LINE-LINE or DIR")
    .option("--lines", "print the file with the turn beside each line")
    .addOption(new Option("--commit <rev>", "the turns that wrote a commit").conflicts("lines"))
    .option("--diff", "show the edits")
    .option("-n, --limit <count>", "how many turns", wholeNumber(1))
    .action(runBlame.bind(null, opener));
}
