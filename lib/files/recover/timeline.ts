// Gathers a file's steps up to a moment, reading no further back than its content needs.
import fs from "node:fs";
import { realPath } from "../../platform/files.js";
import type { Recordings } from "../../read/recordings.js";
import { turnsAfter } from "../../store/file-operations.js";
import { distinct, groupBy } from "../../util/lists.js";
import { type FileUse, fileUses } from "../history.js";
import type { SavedVersions } from "./saved.js";
import { isChange, type Step, type StepReader } from "./steps.js";
import { plain } from "./text.js";

/** Of the turns that only read a file after its last change, this many are looked at. */
const LATER_READS = 5;
/** How many turns further back are read for line endings, or for edits that a commit left out. */
const EXTRA_TURNS = 10;
/** Besides the session that last changed a file, the shell commands of this many later turns are checked. */
const LATER_TURNS = 50;

/** Which version of a file is meant. By default it is the last that the agent left. */
export interface Moment {
  /** As it was at this time. */
  at?: string;
  /** As it was before this turn changed it, or with `true` before the last turn that did. */
  before?: string | true;
  /** Only this session's work counts. */
  session?: number;
  /** Where the file is in several worktrees, the one that this session worked in. */
  seenFrom?: number;
}

/**
 * The turns that used a file, newest first, in one checkout: each worktree's copy has a history of its own. It is the
 * one that was changed last, of the asker's checkout and those that are gone.
 */
export function usesInOneCheckout(recordings: Recordings, file: string, name: string, moment: Moment): FileUse[] {
  const all = fileUses(recordings.db, file, {}, true);
  const places = new Map<string, string>();
  const copies = groupBy(all, (use) => {
    const located = recordings.locator(use)(use.spelling);
    if (!places.has(located)) places.set(located, realPath(located));
    return places.get(located) as string;
  });
  const isOwn = (place: string): boolean =>
    place === realPath(file) || (place.endsWith(name) && !fs.existsSync(place.slice(0, -name.length)));
  const session = moment.session ?? moment.seenFrom;
  const rank = (place: string, uses: FileUse[]): string => {
    const latest = uses.find((use) => use.changes && (use.started_at ?? "") <= (moment.at ?? EVER));
    return `${Number(uses.some((use) => use.session === session))} ${Number(Boolean(latest))} ${latest?.started_at} ${Number(place === file)}`;
  };
  const [chosen] = [...copies]
    .filter(([place, uses]) => isOwn(place) || uses.some((use) => use.session === session))
    .map(([place, uses]) => ({ uses, rank: rank(place, uses) }))
    .sort((a, b) => (a.rank < b.rank ? 1 : -1));
  const uses = chosen?.uses ?? [];
  if (moment.session === undefined) return uses;
  const last = uses.findIndex((use) => use.session === moment.session);
  return last < 0 ? [] : uses.slice(last);
}

/** Where a file's steps stop. With neither, they are all taken. */
export interface Cut {
  until?: string;
  /** A turn whose steps count only up to its first change. */
  beforeChangesOf?: string;
}

/** Sorts after every time. */
export const EVER = "9999";

const byTime = (a: Step, b: Step): number => (a.at < b.at ? -1 : Number(a.at > b.at));

/** Oldest first. `all` the file's uses are newest first. */
export function gatherSteps(
  recordings: Recordings,
  reader: StepReader,
  all: FileUse[],
  cut: Cut,
  saved: SavedVersions,
): Step[] {
  const { until = EVER, beforeChangesOf } = cut;
  const uses = all.filter((use) => (use.started_at ?? "") <= until);
  const lastChange = Math.max(
    0,
    uses.findIndex((use) => use.changes && use.fingerprint !== beforeChangesOf),
  );
  const isShownTextEnough = (): boolean => saved.sample() !== "" && plain(saved.sample()) === saved.sample();
  const wanted = uses.filter((_, index) => index >= lastChange - LATER_READS || index === 0);
  const read: FileUse[] = [];
  let [steps, extra]: [Step[], number] = [[], 0];
  const withBackups = (horizon: string): Step[] => {
    const sessions = new Map(read.map((use) => [`${use.session} ${use.spelling}`, use]));
    const backups = [...sessions.values()].flatMap((use) => reader.inBackups(use, (at) => at > horizon && at <= until));
    return [...backups, ...steps].sort(byTime);
  };
  let horizon = "";
  for (const [index, use] of wanted.entries()) {
    read.push(use);
    const own = reader.inTurn(use).filter((step) => step.at <= until);
    const end = use.fingerprint === beforeChangesOf ? own.findIndex(isChange) : -1;
    steps = [...(end < 0 ? own : own.slice(0, end)), ...steps];
    const unread = wanted.slice(index + 1).filter((it) => it.changes);
    horizon = unread.reduce((latest, { ended_at }) => (ended_at && ended_at > latest ? ended_at : latest), "");
    const known = withBackups(horizon);
    const change = known.findLastIndex((step) => isChange(step) && !(step.kind === "whole" && step.text === null));
    if (change < 0 && unread.length > 0) continue;
    const upToChange = change < 0 ? known : known.slice(0, change + 1);
    const wholes = upToChange.filter(
      (step) => step.at >= horizon && (step.kind === "whole" || step.kind === "arrival"),
    );
    if (wholes.some((step) => step.kind !== "whole" || !step.isShown || isShownTextEnough())) break;
    const committed = saved.likelyAt(upToChange.at(-1)?.at ?? until, false)[0]?.at;
    const isPastCommit = committed !== undefined && horizon <= committed;
    if (isPastCommit && (!unread[0] || !read.some((it) => it.session === unread[0]?.session))) break;
    if ((wholes.length > 0 || isPastCommit) && ++extra > EXTRA_TURNS) break;
  }
  return [...withBackups(horizon), ...commandSteps(recordings, reader, read, until)].sort(byTime);
}

function commandSteps({ db }: Recordings, reader: StepReader, read: FileUse[], until: string): Step[] {
  const latest = read.find((use) => use.changes) ?? read[0];
  if (!latest) return [];
  const scope = {
    project: latest.project ?? undefined,
    since: (read.at(-1) as FileUse).started_at ?? undefined,
    until,
  };
  const docs = distinct([...read.map((use) => use.doc), ...turnsAfter(db, latest.session, scope, LATER_TURNS)]);
  const steps = docs.flatMap((doc) => reader.inCommands(doc, latest.spelling));
  return resolveStashes(steps.filter((step) => step.at <= until).sort(byTime));
}

/** A stash that came back changed nothing. One that did not has thrown the changes away. */
function resolveStashes(steps: Step[]): Step[] {
  const lastReturn = steps.findLastIndex((step) => step.kind === "command" && step.effect === "unstashes");
  return steps.flatMap((step, index): Step | [] => {
    if (step.kind !== "command" || (step.effect !== "stashes" && step.effect !== "unstashes")) return step;
    return index > lastReturn ? { ...step, effect: "discards" } : [];
  });
}
