// The recorded edits that a file's lines may come from. They are read from the archive on demand, and are not masked.

import fs from "node:fs";
import path from "node:path";
import { pathBelow } from "../../model/project.js";
import { commandsOf, operationsOf, slotOf } from "../../model/tool-use.js";
import type { RawTurn } from "../../model/turn.js";
import type { Place } from "../../platform/checkouts.js";
import { fileUsesOf, type Run, toolUsesOf } from "../../read/events.js";
import type { Recordings } from "../../read/recordings.js";
import { type Change, latestChanges, latestTurnsRunning } from "../../store/changed-files.js";
import type { Db } from "../../store/db.js";
import { pathsNamedLike } from "../../store/file-operations.js";
import { turnByDoc } from "../../store/queries.js";
import { distinct, groupBy } from "../../util/lists.js";
import { escapePattern } from "../../util/text.js";
import { type FileVisit, fileHistory } from "../history.js";
import { pathsIn } from "./git.js";
import { type Passage, passagesOf, type Side } from "./passages.js";

/** Where the index cannot lead from a file to its turns, this many of the turns before a commit are looked at. */
const RECENT_TURNS = 200;
/** Of those, this many that changed a file which is gone are read. */
const TURNS_WITH_FORMER_NAMES = 12;
/** A turn's events can take megabytes, so only this many are kept in memory. */
const TURNS_AT_HAND = 64;
/** Commands that change a file in place, or that run a script which writes one. */
const WRITES =
  /\b(?:sed|perl)(?:\s+-\w+)*\s+-\w*i|\.write(?:_text)?\(|\bwriteFile|\bgit\s+apply\b|\bpatch\s+-|\b(?:Set|Add)-Content\b/;

/** What one tool call did to one file. */
export interface Edit {
  turn: RawTurn;
  /** The call's id. */
  call: string;
  at: string;
  /** How the turn spelled the file's path. */
  paths: string[];
  passages(side: Side): Passage[];
}

export interface EditingTurn {
  turn: RawTurn;
  /** Reads them from the archive. */
  edits(): Edit[];
}

/** A shell command that names a file and writes. What it did is not known, but the text that it holds is. */
export interface Script extends Edit {
  command: string;
}

const spellingOf = ({ checkout, path: name }: Change): string => (checkout ? pathBelow(checkout, name) : name);
const latestFirst = <Item extends Edit>(edits: Item[]): Item[] =>
  edits.sort((a, b) => Number(a.at > b.at) - Number(a.at < b.at)).reverse();

export function* visitsOf(db: Db, changes: Change[]): Generator<FileVisit> {
  for (const [doc, own] of groupBy(changes, (change) => change.doc)) {
    const turn = turnByDoc(db, doc);
    if (turn) yield { turn, paths: own.map(spellingOf) };
  }
}

/** Each list is the latest first, and ends before `until`. Paths are relative to the checkout. */
export class EditFinder {
  readonly recordings: Recordings;
  readonly place: Place;
  /** Many commits of one file ask about the same turns. */
  private readonly known = new Map<string, Edit[]>();
  private readonly runs = new Map<string, Run[]>();

  constructor(recordings: Recordings, place: Place) {
    this.recordings = recordings;
    this.place = place;
  }

  /** What the agent said last before it made an edit, or "". */
  saidBefore({ turn, call }: Edit): string {
    for (const run of this.runsOf(turn)) {
      if (!run.draft.toolUses[slotOf(call)]) continue;
      const events = run.events().map(({ event }) => event);
      const end = events.findIndex((event) => event.kind === "call" && event.id === call);
      return events.slice(0, end).findLast((event) => event.kind === "text")?.text ?? "";
    }
    return "";
  }

  /** The turns that changed a file under this name. */
  visits(file: string, until: string): Generator<FileVisit> {
    return fileHistory(this.recordings.db, pathBelow(this.place.checkout, file), { until });
  }

  of(file: string, until: string): Generator<EditingTurn> {
    return this.editsIn(this.visits(file, until), until);
  }

  /**
   * The edits of files that may have become this one before git saw them: files of its type that are not in the commit
   * (or without one, on disk), and its namesakes in other checkouts.
   */
  *ofFormerNames(file: string, until: string, hash: string | undefined): Generator<EditingTurn> {
    const { db } = this.recordings;
    const { project, checkout } = this.place;
    const alike = latestChanges(db, { project, until }, RECENT_TURNS).filter(
      (change) => change.path !== file && path.extname(change.path) === path.extname(file),
    );
    const inside = distinct(alike.flatMap((change) => (change.checkout ? change.path : [])));
    const kept = hash
      ? pathsIn(checkout, hash, inside)
      : new Set(inside.filter((name) => fs.existsSync(pathBelow(checkout, name))));
    const isFormer = ({ checkout: root, path: name }: Change): boolean =>
      root ? !kept.has(name) : name.replaceAll("\\", "/").endsWith(`/${file}`) || !fs.existsSync(name);
    const turns = [...groupBy(alike.filter(isFormer), (change) => change.doc).values()];
    yield* this.editsIn(visitsOf(db, turns.slice(0, TURNS_WITH_FORMER_NAMES).flat()), until);
  }

  /** The edits of the same path in a folder that is gone. A worktree that was removed early looks like a project. */
  *inRemovedClones(file: string, since: string, until: string): Generator<EditingTurn> {
    for (const { project, path: name } of pathsNamedLike(this.recordings.db, file))
      if (project && name === file && !fs.existsSync(project))
        yield* this.editsIn(fileHistory(this.recordings.db, pathBelow(project, name), { since, until }), until);
  }

  *scripts(file: string, since: string, until: string): Generator<Script> {
    const { db } = this.recordings;
    const name = path.posix.basename(file);
    const named = `(?<![\\w.-])${escapePattern(name)}(?![\\w.-])`;
    const [namesIt, redirects] = [new RegExp(named), new RegExp(`(?:>|\\btee\\s+(?:-a\\s+)?) *\\S*${named}`)];
    const writesIt = (command: string): boolean =>
      namesIt.test(command) && (WRITES.test(command) || redirects.test(command));
    for (const doc of latestTurnsRunning(db, name, { project: this.place.project, until }, RECENT_TURNS)) {
      const turn = turnByDoc(db, doc);
      if (!turn?.commands.some(writesIt) || (turn.ended_at ?? "") < since) continue;
      const scripts = this.runsOf(turn)
        .flatMap(toolUsesOf)
        .flatMap((use): Script[] => {
          const [command, at] = [commandsOf(use).filter(writesIt).join("\n"), use.at ?? turn.started_at ?? ""];
          const hasRun = use.result?.outcome === "ok" && at >= since && at < until;
          // What a here-document wrote is known exactly, and is among the edits.
          const isEdit = operationsOf(use).some((it) => it.kind !== "unknown" && namesIt.test(it.path));
          return command && hasRun && !isEdit
            ? [{ turn, call: use.call.id, at, paths: [], command, passages: () => [] }]
            : [];
        });
      yield* latestFirst(scripts);
    }
  }

  /** A commit's files were mostly changed by the same few turns, so the latest that were read stay at hand. */
  private runsOf({ fingerprint }: RawTurn): Run[] {
    const runs = this.runs.get(fingerprint) ?? this.recordings.rawEvents.runsOf(fingerprint);
    this.runs.delete(fingerprint);
    this.runs.set(fingerprint, runs);
    const [oldest = ""] = this.runs.keys();
    if (this.runs.size > TURNS_AT_HAND) this.runs.delete(oldest);
    return runs;
  }

  private *editsIn(visits: Iterable<FileVisit>, until: string): Generator<EditingTurn> {
    for (const visit of visits) {
      const edits = (): Edit[] => {
        const key = [visit.turn.fingerprint, ...visit.paths].join("\n");
        const all = this.known.get(key) ?? this.read(visit);
        this.known.set(key, all);
        return all.filter((edit) => edit.at < until);
      };
      yield { turn: visit.turn, edits };
    }
  }

  private read({ turn, paths }: FileVisit): Edit[] {
    const uses = fileUsesOf(this.runsOf(turn), (it) => it.kind !== "read" && paths.includes(it.path));
    const edits = uses.map((use): Edit => {
      const [own, diff] = [operationsOf(use).filter((it) => paths.includes(it.path)), use.result?.diff];
      const operations = diff ? own.slice(0, 1) : own;
      const sides: Partial<Record<Side, Passage[]>> = {};
      return {
        turn,
        call: use.call.id,
        at: use.at ?? turn.started_at ?? "",
        paths,
        passages: (side) => (sides[side] ??= operations.flatMap((it) => passagesOf(it, diff, side))),
      };
    });
    return latestFirst(edits);
  }
}
