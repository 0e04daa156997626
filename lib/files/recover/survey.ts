// Compares the recorded files of a checkout with the disk, to find work that looks lost.
import fs from "node:fs";
import path from "node:path";
import { pathBelow, relocated } from "../../model/project.js";
import { isInPeriod, type Scope } from "../../model/scope.js";
import type { Turn } from "../../model/turn.js";
import type { Place } from "../../platform/checkouts.js";
import { isWithin } from "../../platform/files.js";
import type { Recordings } from "../../read/recordings.js";
import { allPaths, firstTurnTime } from "../../store/file-operations.js";
import { distinct } from "../../util/lists.js";
import { fileUses, positionOf } from "../history.js";
import { type Committed, holding } from "./commits.js";
import { showsEdit } from "./edits.js";
import { notesOn } from "./notes.js";
import type { Certainty, FileVersion } from "./rebuild.js";
import { onDisk } from "./saved.js";
import { encodingOf, plain } from "./text.js";
import type { Moment } from "./timeline.js";
import { Versions } from "./version.js";

/** From this many files on, git is asked once about all of them. */
const MANY_FILES = 5;

/**
 * How the disk stands to a recorded version, in the order that they are listed.
 * - `lost`: the file is gone, or back to an older content, and no commit has the work.
 * - `earlier`: the disk has the agent's later work. `deleted`: the agent deleted or moved the file, or only read it.
 * - `changed`: someone has changed the file since. `committed`: a commit has this version. `same`: so has the disk.
 */
const STATES = ["lost", "earlier", "deleted", "changed", "committed", "same"] as const;
export type State = (typeof STATES)[number];

/** It is masked. */
export interface Finding extends Pick<Turn, "fingerprint" | "harness" | "session_id" | "request"> {
  path: string;
  at: string;
  certainty: Certainty;
  state: State;
  /** Shell commands that may have changed the file in ways that this version lacks. */
  later_commands: string[];
  notes: string[];
}

export interface Recoverable {
  finding: Finding;
  /** Its path from the root of the checkout. */
  name: string;
  /** The original bytes, not masked. */
  bytes: Buffer | undefined;
  /** It was asked for by name, and not through its folder. */
  isNamed: boolean;
}

export interface Wanted {
  place: Place;
  /** Files and folders in the checkout. With none, all of it. */
  paths: string[];
  moment: Moment;
  /** Leaves out the files whose last change lies outside it. */
  scope: Scope;
}

/** The files that differ from the disk, and all that were named. Lost work comes first, and then the latest. */
export function survey(recordings: Recordings, { place, paths, moment, scope }: Wanted): Recoverable[] {
  const { db } = recordings;
  const named = new Set(paths.filter((it) => fileUses(db, it, {}, true).length > 0));
  const folders = paths.length > 0 ? paths.filter((it) => !named.has(it)) : [place.checkout];
  const isInFolders = (file: string): boolean => folders.some((folder) => isWithin(folder, file));
  const files = distinct([
    ...named,
    ...(folders.length > 0 ? recordedFiles(recordings, place).filter(isInFolders) : []),
  ]);
  const versions = new Versions(recordings, place.checkout);
  if (files.length >= MANY_FILES) versions.expectMany([firstTurnTime(db), moment.at ?? []].flat().sort()[0] as string);
  const turns = new Map<string, Turn | undefined>();
  const found = files.flatMap((file): Recoverable | [] => {
    const version = versions.of(file, moment);
    if (!version) return [];
    const [isNamed, disk, committed] = [named.has(file), onDisk(file), versions.committed(file)];
    const isPast = moment.at !== undefined || moment.before !== undefined;
    const holdsLatest = (): boolean => disk !== undefined && versions.of(file, {})?.bytes?.equals(disk) === true;
    const state = stateOf(version, disk, committed, () => isPast && holdsLatest());
    const isNoLoss = state === "same" || (version.isOnlySeen && state !== "earlier" && committed.length > 0 && !disk);
    if ((isNoLoss && !isNamed) || !isInPeriod(version.at, scope)) return [];
    const { fingerprint, at, certainty, commands, bytes } = version;
    if (!turns.has(fingerprint)) turns.set(fingerprint, recordings.turn(fingerprint));
    const turn = turns.get(fingerprint);
    if (!turn || (scope.harness ?? turn.harness) !== turn.harness) return [];
    const { harness, session_id, request } = turn;
    const said = recordings.hide({ path: file, later_commands: commands });
    const notes = notesOn(version, place.checkout, recordings.hide);
    const finding = { ...said, fingerprint, at, certainty, state, harness, session_id, request, notes };
    return { finding, name: versions.nameOf(file), bytes, isNamed };
  });
  const rank = ({ finding }: Recoverable): number => STATES.indexOf(finding.state);
  return found.sort((a, b) => rank(a) - rank(b) || b.finding.at.localeCompare(a.finding.at));
}

/** Those that a turn changed, and those that one read and that are gone, each where it belongs in the checkout. */
function recordedFiles({ db }: Recordings, { project, checkout }: Place): string[] {
  return allPaths(db).flatMap((known) => {
    const recorded = path.normalize(known.project ? pathBelow(known.project, known.path) : known.path);
    if (!recorded.startsWith(project + path.sep) && !recorded.startsWith(checkout + path.sep)) return [];
    const file = relocated(positionOf(recorded), project, checkout);
    return isWithin(checkout, file) && (known.changes || !fs.existsSync(file)) ? file : [];
  });
}

function stateOf(
  version: FileVersion,
  disk: Buffer | undefined,
  committed: Committed[],
  holdsLaterWork: () => boolean,
): State {
  const { bytes, lastEdit, ending, failed, isOnlySeen } = version;
  const text = disk?.toString(encodingOf(disk));
  const lacksEdit =
    failed > 0 && lastEdit !== undefined && lastEdit.kind !== "unknown" && !showsEdit(text ?? "", lastEdit);
  if (disk && !lacksEdit && (bytes?.equals(disk) ?? true)) return "same";
  if (holdsLaterWork()) return "earlier";
  // A commit's time is in whole seconds.
  const since = committed.filter((it) => it.at.slice(0, 19) >= version.at.slice(0, 19));
  if (bytes && !lacksEdit && holding(isOnlySeen ? committed : since, bytes).length > 0) return "committed";
  const isMeant =
    ending?.kind === "command" ? ending.effect === "removes" : ending?.kind === "whole" && ending.isChange;
  if (!disk && (isMeant || (isOnlySeen && ending?.kind !== "command"))) return "deleted";
  const isEarlier = text !== undefined && version.earlier.some((it) => plain(it) === plain(text));
  const ofDisk = disk ? holding(committed, disk) : [];
  const isOld = !text || isEarlier || ofDisk.some((it) => !since.includes(it));
  return isOld && since.every((it) => ofDisk.includes(it)) ? "lost" : "changed";
}
