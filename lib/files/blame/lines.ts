// Which turn wrote each line of a file. Git leads from a line to the change that brought it, and the archive to the turn.

import fs from "node:fs";
import path from "node:path";
import { relativeTo } from "../../model/project.js";
import { isTurnIn, type Scope } from "../../model/scope.js";
import { type Place, placeOf } from "../../platform/checkouts.js";
import { isWithin, realPath } from "../../platform/files.js";
import { shortPath } from "../../platform/paths.js";
import type { Recordings } from "../../read/recordings.js";
import { projectsRecorded } from "../../store/queries.js";
import { UsageError } from "../../util/errors.js";
import { groupBy } from "../../util/lists.js";
import { counted } from "../../util/text.js";
import { type Author, authorOf, byTurn } from "./authors.js";
import { EditFinder } from "./edits.js";
import type { Commit } from "./git.js";
import { bare } from "./matching.js";
import { FILTERED, NO_TEXT, type Silence, silenceAbout } from "./silence.js";
import type { LineRange } from "./target.js";
import { type Trace, traceLines } from "./trace.js";

/** Git looks this far for a zero byte too. */
const SNIFFED_BYTES = 8000;
/** A secret is known by its surroundings, such as the first line of a private key. */
const MASKING_CONTEXT_LINES = 120;

export interface BlamedLine {
  /** From 1. */
  number: number;
  /** The turn that wrote it, which is among the authors. */
  fingerprint?: string;
  /** Why no turn is named. */
  silence?: Silence;
  /** Undefined while the line is not committed. */
  commit?: Commit;
}

export interface LineAuthor extends Author {
  /** The numbers of its lines. */
  lines: number[];
}

export interface LineBlame {
  lines: BlamedLine[];
  /** The text of each of `lines`. Masking it takes time, so that waits until it is asked for. */
  texts(): string[];
  /** The one with the most lines first. */
  authors: LineAuthor[];
  /** Without git, only the record and the disk are compared. */
  hasGit: boolean;
}

/** Masked. `file` is absolute, and is read from the disk. Without `range`, all its lines are blamed. */
export async function blameLines(
  recordings: Recordings,
  file: string,
  scope: Scope,
  { range, diff }: { range?: LineRange; diff?: boolean } = {},
): Promise<LineBlame> {
  const texts = linesOnDisk(file);
  const { from, to } = range ?? { from: 1, to: texts.length };
  if (to > texts.length)
    throw new UsageError(`${shortPath(file)} has ${counted(texts.length, "line")}, so there is no line ${to}.`);
  const real = realPath(file);
  const place = placeOfFile(recordings, real);
  const finder = new EditFinder(recordings, place);
  const wanted = Array.from({ length: to - from + 1 }, (_, index) => from - 1 + index);
  const { traces, hasGit } = traceLines(finder, relativeTo(place.checkout, real) ?? real, texts, wanted);
  const isShown = ({ claim }: Trace): boolean => claim !== undefined && isTurnIn(claim.edit.turn, scope);

  const silences = new Map<Trace, Silence>();
  const unclaimed = traces.filter(({ line, claim }) => !claim && bare(texts[line] ?? ""));
  for (const own of groupBy(unclaimed, ({ origin }) => `${origin.commit?.hash} ${origin.path}`).values()) {
    const silence = own[0] && silenceAbout(finder, own[0].origin.commit, [own[0].origin.path]);
    for (const trace of own) if (silence) silences.set(trace, silence);
  }
  const commits = new Map(traces.map(({ origin }) => [origin.commit?.hash, origin.commit]));
  for (const [hash, commit] of commits) commits.set(hash, commit && recordings.hide(commit));
  const lines = traces.map((trace): BlamedLine => {
    const { line, claim, origin } = trace;
    const answer = isShown(trace)
      ? { fingerprint: claim?.edit.turn.fingerprint }
      : { silence: claim ? FILTERED : (silences.get(trace) ?? NO_TEXT) };
    return { number: line + 1, ...answer, commit: commits.get(origin.commit?.hash) };
  });

  const claimed = traces.filter(isShown).flatMap(({ line, claim }) => (claim ? { line, claim } : []));
  const authors = byTurn(claimed).map(async ({ turn, own }) => ({
    ...(await authorOf(
      finder,
      turn,
      own.map(({ claim }) => claim),
      diff,
    )),
    lines: own.map(({ line }) => line + 1),
  }));
  return {
    lines,
    texts: () => maskedLines(recordings, texts, from - 1, to),
    authors: await Promise.all(authors),
    hasGit,
  };
}

/** Outside a repository nothing on disk marks a project's root, so it is the nearest folder that sessions ran in. */
function placeOfFile({ db }: Recordings, file: string): Place {
  const place = placeOf(path.dirname(file));
  if (fs.existsSync(path.join(place.checkout, ".git"))) return place;
  const around = projectsRecorded(db).filter((project) => isWithin(project, file));
  const [nearest] = around.sort((a, b) => b.length - a.length);
  return nearest ? { project: nearest, checkout: nearest } : place;
}

function linesOnDisk(file: string): string[] {
  const name = shortPath(file);
  if (!fs.existsSync(file))
    throw new Error(`There is no file ${name}. Without a line, blame lists the turns that changed it.`);
  if (!fs.statSync(file).isFile()) throw new UsageError(`${name} is not a file, so it has no lines.`);
  const bytes = fs.readFileSync(file);
  if (bytes.subarray(0, SNIFFED_BYTES).includes(0))
    throw new UsageError(
      `${name} is a binary file, so it has no lines. Without a line, blame lists the turns that changed it.`,
    );
  return bytes.length === 0
    ? []
    : bytes
        .toString()
        .replace(/\r?\n$/, "")
        .split(/\r?\n/);
}

/** Lines `start` up to `end`, masked together with those around them. */
function maskedLines({ hide }: Recordings, texts: string[], start: number, end: number): string[] {
  const first = Math.max(0, start - MASKING_CONTEXT_LINES);
  const plain = texts.slice(first, end + MASKING_CONTEXT_LINES);
  const masked = hide(plain.join("\n")).split("\n");
  if (masked.length === plain.length) return masked.slice(start - first, end - first);
  // A secret of several lines has become one. Only the lines that came through as they were can be told apart.
  const kept = new Set(masked);
  return texts.slice(start, end).map((text) => (kept.has(text) ? text : "[masked]"));
}
