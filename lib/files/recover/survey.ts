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
import { turnByFingerprint } from "../../store/queries.js";
import { distinct } from "../../util/lists.js";
import { positionOf } from "../history.js";
import { type Committed, holding } from "./commits.js";
import { showsEdit } from "./edits.js";
import { notesOn } from "./notes.js";
import { type Certainty, type FileVersion, isDeliberate, isMostlyGone } from "./rebuild.js";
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
export interface Finding extends Pick<Turn, "fingerprint" | "harness" | "session_id" | "project" | "request"> {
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
export function survey(recordings: Recordings, wanted: Wanted): Recoverable[] {
  const { place, paths, moment, scope } = wanted;
  const versions = new Versions(recordings, place.checkout);

  const found: Recoverable[] = [];
  const requests = new Map<string, string>();
  for (const [file, version] of versionsWanted(recordings, versions, wanted)) {
    const [isNamed, disk, committed] = [paths.includes(file), onDisk(file), versions.committed(file)];
    const holdsLatest = (): boolean => {
      const latest = disk && versions.of(file, {});
      return latest?.isOnlySeen === false && disk !== undefined && latest.bytes?.equals(disk) === true;
    };
    const state = stateOf(version, disk, committed, Boolean(moment.at ?? moment.before), holdsLatest);
    // Most files that were only read have simply moved on.
    const isMissed = state === "earlier" || state === "lost" || (state === "deleted" && committed.length === 0);
    const isListed = isNamed || (state !== "same" && (isMissed || !version.isOnlySeen));
    const { fingerprint, at, certainty, commands, bytes } = version;
    const turn = isListed && isInPeriod(at, scope) ? turnByFingerprint(recordings.db, fingerprint) : undefined;
    if (!turn || (scope.harness ?? turn.harness) !== turn.harness) continue;
    const { harness, session_id, project } = turn;
    const request = requests.get(fingerprint) ?? recordings.hide(turn.request);
    requests.set(fingerprint, request);
    const finding: Finding = {
      path: recordings.hide(file),
      ...{ fingerprint, at, certainty, state, harness, session_id, project, request },
      later_commands: recordings.hide(commands),
      notes: notesOn(version, place.checkout, recordings.hide),
    };
    found.push({ finding, name: versions.nameOf(file), bytes, isNamed });
  }
  const rank = ({ finding }: Recoverable): number => STATES.indexOf(finding.state);
  return found.sort((a, b) => rank(a) - rank(b) || b.finding.at.localeCompare(a.finding.at));
}

function* versionsWanted(
  recordings: Recordings,
  versions: Versions,
  { place, paths, moment }: Wanted,
): Generator<[string, FileVersion]> {
  const isRecorded = (file: string): boolean => versions.isRecorded(file);
  const isWanted = (file: string): boolean => paths.length === 0 || paths.some((it) => isWithin(it, file));
  const named = paths.filter(isRecorded);
  const all = paths.length > 0 && named.length === paths.length ? [] : recordedFiles(recordings, place);
  // A file that a shell command moved is recorded only under its old name, which could be any.
  const isNewName = (it: string): boolean =>
    !named.includes(it) && !fs.existsSync(it) && !all.some((file) => isWithin(it, file));
  const files = distinct([...named, ...(paths.some(isNewName) ? all : all.filter(isWanted))]);
  if (files.length >= MANY_FILES)
    versions.expectMany([firstTurnTime(recordings.db), moment.at ?? []].flat().sort()[0] as string);
  for (const file of files) {
    const version = versions.of(file, moment);
    if (!version) continue;
    if (isWanted(file)) yield [file, version];
    const movedTo = version.ending?.kind === "command" && version.ending.movedTo;
    if (movedTo && isWithin(place.checkout, movedTo) && isWanted(movedTo) && !isRecorded(movedTo) && !moment.before)
      yield [movedTo, { ...version, ending: undefined, overwrittenBy: undefined }];
  }
}

/** Those that a turn changed or read, each where it belongs in the checkout. */
function recordedFiles({ db }: Recordings, { project, checkout }: Place): string[] {
  return allPaths(db).flatMap((known) => {
    const recorded = path.normalize(known.project ? pathBelow(known.project, known.path) : known.path);
    if (!recorded.startsWith(project + path.sep) && !recorded.startsWith(checkout + path.sep)) return [];
    const file = relocated(positionOf(recorded), project, checkout);
    return isWithin(checkout, file) ? file : [];
  });
}

function stateOf(
  version: FileVersion,
  disk: Buffer | undefined,
  committed: Committed[],
  isPast: boolean,
  holdsLatest: () => boolean,
): State {
  const { bytes, lastEdit, ending, failed, isOnlySeen } = version;
  const text = disk?.toString(encodingOf(disk));
  const lacksEdit =
    failed > 0 && lastEdit !== undefined && lastEdit.kind !== "unknown" && !showsEdit(text ?? "", lastEdit);
  if (disk && !lacksEdit && (bytes?.equals(disk) ?? true)) return "same";
  if (isPast && holdsLatest()) return "earlier";
  // A commit's time is in whole seconds.
  const since = committed.filter((it) => it.at.slice(0, 19) >= version.at.slice(0, 19));
  if (bytes && !lacksEdit && holding(isOnlySeen ? committed : since, bytes).length > 0) return "committed";
  if ((ending && isDeliberate(ending)) || (!disk && isOnlySeen && ending?.kind !== "command")) return "deleted";
  const isEarlier = text !== undefined && version.earlier.some((it) => plain(it) === plain(text));
  const ofDisk = disk ? holding(committed, disk) : [];
  const isWrecked = version.commands.length > 0 && isMostlyGone(text ?? "", String(bytes ?? ""));
  const isOld = !text || isEarlier || isWrecked || ofDisk.some((it) => !since.includes(it));
  // People undo their own changes on purpose, so those count as lost only where a recorded command took them.
  const isTaken = !isOnlySeen || isPast || ending?.kind === "command";
  return isOld && isTaken && since.every((it) => ofDisk.includes(it)) ? "lost" : "changed";
}
