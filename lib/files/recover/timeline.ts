// Gathers a file's steps up to a moment, reading no further back than its content needs.
import fs from "node:fs";
import path from "node:path";
import { relativeTo } from "../../model/project.js";
import { realPath } from "../../platform/files.js";
import type { Recordings } from "../../read/recordings.js";
import { turnsAfter } from "../../store/file-operations.js";
import type { SessionRow } from "../../store/queries.js";
import { distinct, groupBy } from "../../util/lists.js";
import type { FileUse } from "../history.js";

import type { SavedVersions } from "./saved.js";
import { type Backup, isChange, type Step, type StepReader } from "./steps.js";

/** Of the turns that read a file or ran commands on it after its last change, this many each are parsed. */
const LATER_READS = 5;
/** How many turns further back are read for edits that a commit left out, and for a file's line endings. */
const TURNS_BEFORE_COMMIT = 10;
const TURNS_FOR_LINE_ENDINGS = 2;
/** Besides the session that last changed a file, the shell commands of this many later turns are checked. */
const LATER_TURNS = 50;

/** Which version of a file is meant. By default it is the last that the agent left. */
export interface Moment {
  /** As it was at this time. */
  at?: string;
  /** As it was before this turn changed it, or with `true` before the last turn that did. */
  before?: string | true;
  /** As this session left it. */
  session?: Pick<SessionRow, "id" | "ended_at">;
  /** Where the file is in several worktrees, the one that this session worked in. */
  seenFrom?: number;
}

/**
 * Of `all` the uses of a file, those in one checkout: each worktree's copy has a history of its own. It is the
 * one that was changed last, of the asker's checkout and those that are gone.
 */
export function usesInOneCheckout(
  recordings: Recordings,
  all: FileUse[],
  file: string,
  name: string,
  moment: Moment,
): FileUse[] {
  const places = new Map<string, string>();
  const copies = groupBy(all, (use) => {
    const located = recordings.locator(use)(use.spelling);
    if (!places.has(located)) places.set(located, realPath(located));
    return places.get(located) as string;
  });
  const isOwn = (place: string): boolean =>
    place === realPath(file) || (place.endsWith(name) && !fs.existsSync(place.slice(0, -name.length)));
  const session = moment.session?.id ?? moment.seenFrom;
  const rank = (place: string, uses: FileUse[]): string => {
    const latest = uses.find((use) => use.changes && (use.started_at ?? "") <= (moment.at ?? EVER));
    return `${Number(uses.some((use) => use.session === session))} ${Number(Boolean(latest))} ${latest?.started_at} ${Number(place === file)}`;
  };
  const [chosen] = [...copies]
    .filter(([place, uses]) => isOwn(place) || uses.some((use) => use.session === session))
    .map(([place, uses]) => ({ uses, rank: rank(place, uses) }))
    .sort((a, b) => (a.rank < b.rank ? 1 : -1));
  const uses = chosen?.uses ?? [];
  if (!moment.session) return uses;
  // Other sessions' work up to then is what its edits apply to.
  const isInvolved = (use: FileUse): boolean =>
    use.session === session && (use.changes > 0 || !uses.some((it) => it.changes));
  return uses.some(isInvolved) ? uses.slice(uses.findIndex((use) => use.session === session)) : [];
}

/** Where a file's steps stop. */
export interface Cut {
  until?: string;
  /** The last work is wanted, even if the record goes on to show that it was undone. */
  isLastWork?: boolean;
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
  const wanted = uses.filter((_, index) => index >= lastChange - LATER_READS || index === 0);
  const unread = unreadChanges(wanted);
  const [turns, sessions]: [Step[][], Set<number>] = [[], new Set()];
  let [backups, wholes]: [Backup[], Step[]] = [[], []];
  let [changedAt, extra]: [string | undefined, number] = [undefined, 0];
  for (const [index, use] of wanted.entries()) {
    const { endedBy = "", session } = unread[index] ?? {};
    const own = reader.inTurn(use).filter((step) => step.at <= until);
    const end = use.fingerprint === beforeChangesOf ? own.findIndex(isChange) : -1;
    if (!sessions.has(use.session)) backups.push(...reader.backupsOf(use).filter(({ at }) => at <= until));
    sessions.add(use.session);
    // A backup from before a turn that is not read yet would hide that turn's changes.
    const steps = [
      ...backups.flatMap((it) => (it.at > endedBy && it.read()) || []),
      ...(end < 0 ? own : own.slice(0, end)),
    ];
    backups = backups.filter(({ at }) => at <= endedBy);
    turns.push(steps);
    wholes.push(...steps.filter((step) => step.kind === "whole" || step.kind === "arrival"));
    changedAt ??= steps.findLast((step) => isChange(step) && !(step.kind === "whole" && step.text === null))?.at;
    if (changedAt === undefined && session !== undefined) continue;

    const starts = wholes.filter(({ at }) => at >= endedBy && at <= (changedAt ?? until));
    if (starts.some((step) => step.kind !== "whole" || !step.isShown || saved.isPlain())) break;
    const committed = saved.likelyAt(changedAt ?? until, false)[0]?.at;
    const isPastCommit = committed !== undefined && endedBy <= committed;
    if (isPastCommit && (session === undefined || !sessions.has(session))) break;
    if (
      (starts.length > 0 || isPastCommit) &&
      ++extra > (starts.length > 0 ? TURNS_FOR_LINE_ENDINGS : TURNS_BEFORE_COMMIT)
    )
      break;
  }
  const commands = commandSteps(recordings, reader, wanted.slice(0, turns.length), until);
  return [...turns.reverse().flat(), ...commands].sort(byTime);
}

/** For each use, what the changes that come after it in the list have: their latest end, and the next one's session. */
function unreadChanges(uses: FileUse[]): { endedBy: string; session: number | undefined }[] {
  let [endedBy, session]: [string, number | undefined] = ["", undefined];
  const fromOldest = uses.toReversed().map((use) => {
    const before = { endedBy, session };
    if (use.changes)
      [endedBy, session] = [use.ended_at && use.ended_at > endedBy ? use.ended_at : endedBy, use.session];
    return before;
  });
  return fromOldest.reverse();
}

function commandSteps({ db }: Recordings, reader: StepReader, read: FileUse[], until: string): Step[] {
  const latest = read.find((use) => use.changes) ?? read[0];
  if (!latest) return [];
  const scope = {
    project: latest.project ?? undefined,
    since: (read.at(-1) as FileUse).started_at ?? undefined,
    until,
  };
  const { spelling: file, checkout } = latest;
  const target = { file, root: checkout && relativeTo(checkout, file) ? checkout : path.dirname(file) };
  const own = new Set(read.map((use) => use.doc));
  let closeLooks = 0;
  const steps = distinct([...own, ...turnsAfter(db, latest.session, scope, LATER_TURNS)]).flatMap((doc) => {
    if (own.has(doc)) return reader.inCommands(doc, target);
    const listed = reader.inCommandList(doc, target);
    const isLater = listed[0] && listed[0].at > (latest.started_at ?? "");
    return isLater && closeLooks++ < LATER_READS ? reader.inCommands(doc, target) : listed;
  });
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
