// Follows lines back through git until a recorded edit accounts for them.

import { distinct, groupBy } from "../../util/lists.js";
import { type Claim, claimsOn, type FileChange } from "./claims.js";
import type { EditFinder } from "./edits.js";
import { changedFiles, isRepository, type Origin, originsOf, pathsIn, type Version } from "./git.js";
import { BareText, bare, bestMatches, LONG_MATCH, type Match, SHORT_MATCH } from "./matching.js";

/** A line is followed back through at most this many changes that only reformatted or moved it. */
const MOST_STEPS = 8;

export interface Trace {
  /** In the file on disk, from 0. */
  line: number;
  /** The change that `claim` is about. Without a claim, the earliest that the line was followed to. */
  origin: Origin;
  claim?: Claim;
}

/** A line on its way back, and where it has got to. */
interface Step {
  trace: Trace;
  origin: Origin;
}

const nameOf = ({ commit, path }: Origin): string => `${commit?.hash} ${path}`;

/** `file` is relative to the checkout, `texts` are its lines on disk, and `lines` are the ones asked about, in order. */
export function traceLines(
  finder: EditFinder,
  file: string,
  texts: string[],
  lines: number[],
): { traces: Trace[]; hasGit: boolean } {
  const { checkout } = finder.place;
  const origins = lines.length > 0 ? originsOf(checkout, file, lines) : new Map<number, Origin>();
  const hasGit = origins !== undefined || isRepository(checkout);
  if (!origins && hasGit && pathsIn(checkout, "HEAD", [file]).size > 0)
    throw new Error(`"git blame" fails on ${file}. Run it to see why.`);
  const traces = lines.map((line): Trace => ({ line, origin: origins?.get(line) ?? { path: file, line } }));
  const untracked: FileChange = {
    before: { path: file, lines: [], changed: new Set() },
    after: { path: file, lines: texts, changed: new Set(texts.keys()) },
  };
  let steps = traces.flatMap((trace): Step[] =>
    bare(texts[trace.line] ?? "") ? [{ trace, origin: trace.origin }] : [],
  );
  for (let count = 0; steps.length > 0 && count <= MOST_STEPS; count++)
    steps = [...groupBy(steps, ({ origin }) => nameOf(origin)).values()].flatMap((own) => {
      const change = own[0] && changeAt(checkout, own[0].origin, untracked);
      const left = change ? settle(finder, change, own) : [];
      return change && hasGit && left.length > 0 ? stepBack(checkout, change, left) : [];
    });
  fillBlankLines(traces, texts);
  return { traces, hasGit };
}

function changeAt(checkout: string, { commit, path, previous }: Origin, untracked: FileChange): FileChange | undefined {
  if (!commit && !previous) return untracked;
  const changed = changedFiles(checkout, previous?.hash, commit?.hash, distinct([path, previous?.path ?? path]));
  const file = changed.find(({ after }) => after.path === path);
  return file && { ...file, commit, parent: previous?.hash };
}

/** Notes the claims on lines that come from one change. Returns the lines whose writer is still not known. */
function settle(finder: EditFinder, change: FileChange, steps: Step[]): Step[] {
  const lines = steps.map(({ origin }) => origin.line);
  // Where a file repeats itself, git's blame and its diff can take different copies for the new one.
  for (const line of lines) change.after.changed.add(line);
  const claims = claimsOn(finder, change, "after", lines);
  return steps.filter(({ trace, origin }) => {
    const claim = claims.get(origin.line);
    const isWriter = claim !== undefined && !claim.isRestated;
    if (isWriter || !trace.claim) Object.assign(trace, { origin, claim });
    return !isWriter;
  });
}

/**
 * To git, a line is new when it is wrapped, quoted or indented differently, or stands elsewhere. It is not if the same
 * change also took its words out. `git blame -C` would follow copies too, which someone else may have written.
 */
function stepBack(checkout: string, { before, after, commit, parent }: FileChange, steps: Step[]): Step[] {
  const now = new BareText(after.lines);
  const revision = parent ?? (commit ? `${commit.hash}^` : "HEAD");
  const left = new Set(steps);
  const stepInto = (source: Version, least: number): Step[] => {
    if (left.size === 0 || source.changed.size === 0) return [];
    const then = new BareText(source.lines);
    let match: Match | undefined;
    const found = [...left].flatMap((step) => {
      const [start, end] = now.extent(step.origin.line);
      const removedAt = (place: number): number | undefined =>
        then.linesWithin(place, place + end - start).find((it) => source.changed.has(it));
      // A reformatted file is one long match, which is found once and not again for each line.
      if (!match || start + match.shift < match.start || end + match.shift > match.end) {
        const places = then.placesOf(now, step.origin.line, source === before);
        [match] = bestMatches(
          now,
          step.origin.line,
          then,
          places.filter((it) => removedAt(it) !== undefined),
        );
      }
      const isLongEnough = match && match.end - match.start >= Math.min(least, now.text.length);
      const line = match && isLongEnough ? removedAt(start + match.shift) : undefined;
      if (line === undefined) return [];
      left.delete(step);
      return { trace: step.trace, line };
    });
    const lines = found.map(({ line }) => line);
    const origins = found.length > 0 ? originsOf(checkout, source.path, lines, revision) : undefined;
    return found.flatMap(({ trace, line }) => {
      const origin = origins?.get(line);
      return origin ? { trace, origin } : [];
    });
  };
  const inFile = stepInto(before, SHORT_MATCH);
  const others = left.size > 0 ? changedFiles(checkout, commit ? parent : revision, commit?.hash) : [];
  return [
    ...inFile,
    ...others.flatMap((other) => (other.after.path === after.path ? [] : stepInto(other.before, LONG_MATCH))),
  ];
}

/** A line without text goes with its neighbours, where one turn wrote both and it came with the same change. */
function fillBlankLines(traces: Trace[], texts: string[]): void {
  let [last, blanks]: [Trace | undefined, Trace[]] = [undefined, []];
  for (const trace of traces) {
    if (!bare(texts[trace.line] ?? "")) {
      blanks.push(trace);
      continue;
    }
    if (last?.claim?.edit.turn.fingerprint === trace.claim?.edit.turn.fingerprint)
      for (const blank of blanks) if (nameOf(blank.origin) === nameOf(trace.origin)) blank.claim = trace.claim;
    [last, blanks] = [trace, []];
  }
}
