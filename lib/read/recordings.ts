// The door to what is recorded. Whatever comes through it is masked, and has its paths as they are today.

import type { LoggedEvent } from "../derive/batch.js";
import type { Project } from "../model/project.js";
import { folderLeft, relocated } from "../model/project.js";
import type { Scope } from "../model/scope.js";
import { summarize } from "../model/summary.js";
import type { RawTurn, Session, SessionName, Turn } from "../model/turn.js";
import type { Db } from "../store/db.js";
import { movedProjects } from "../store/projects.js";
import type { Counts, SessionRow } from "../store/queries.js";
import {
  countTurns,
  fingerprintsOfSession,
  latestTurns,
  sessionNamed,
  sessionsIn,
  turnByFingerprint,
  turnsOfSession,
  whereTurnRan,
} from "../store/queries.js";
import { groupBy } from "../util/lists.js";
import { agreedTo } from "./agreed.js";
import type { FileDiff } from "./diffs.js";
import { EventReader } from "./events.js";
import { NotFoundError, resolveId, shortSessionId } from "./ids.js";
import { masked } from "./mask.js";
import type { SessionFilter } from "./sessions.js";
import { describeSession, listSessions } from "./sessions.js";
import type { Stats } from "./stats.js";
import { statsOf } from "./stats.js";
import type { Showing, Timeline } from "./timeline.js";
import { editsOf, timelineOf } from "./timeline.js";
import { whyNoTurns } from "./why-empty.js";

export interface ShowOptions {
  /** Adds the steps. */
  full?: boolean;
  /** Adds the edits. */
  diff?: boolean;
}

export interface ShownTurn extends Turn, Partial<Timeline> {
  edits?: FileDiff[];
}

/** What an ID names: a session, and perhaps one turn of it. */
export interface Named {
  session: Session;
  turn?: Turn;
}

export class Recordings {
  /** For the features that have an index of their own to read. What they take from it, they pass through this class. */
  readonly db: Db;
  /** Unmasked, for the features that must have the original bytes. */
  readonly rawEvents: EventReader;
  private readonly isRevealed: boolean;
  private moved: Project[] | undefined;

  constructor(db: Db, { reveal = false } = {}) {
    this.db = db;
    this.rawEvents = new EventReader(db);
    this.isRevealed = reveal;
  }

  /** The same without masking, for a person who asks to see a secret. */
  revealed(): Recordings {
    return new Recordings(this.db, { reveal: true });
  }

  /** A copy of plain data with its secrets masked. Call it before `JSON.stringify`, and before any cut. */
  readonly hide = <T>(value: T): T => (this.isRevealed ? value : masked(value));

  /** Gives the present place of each path that was recorded in `cwd`. */
  locator({ project, cwd }: Pick<RawTurn, "project" | "cwd">): (path: string) => string {
    this.moved ??= movedProjects(this.db);
    const left = this.moved.flatMap((it) => (it.folder === project && cwd && folderLeft(it, cwd)) || [])[0];
    return (path) => (left && project ? relocated(path, left, project) : path);
  }

  present(raw: RawTurn): Turn {
    const locate = this.locator(raw);
    const paths = {
      cwd: raw.cwd && locate(raw.cwd),
      files: raw.files.map(locate),
      files_read: raw.files_read.map(locate),
    };
    const turn = this.hide({ ...raw, ...paths }) as Turn;
    // The stored summary is a cut of the original, and may hold a secret without the words that give it away.
    return { ...turn, summary: this.summary(turn) };
  }

  /** `limit` makes it shorter than a turn's own. */
  summary(turn: Turn, limit?: number): string {
    return this.hide(summarize(turn, agreedTo(this, turn)?.subject, limit));
  }

  /** Throws where the ID names nothing, or more than one thing. */
  find(id: string): Named {
    const { session, turn } = resolveId(this.db, id);
    return { session: describeSession(this.db, session), turn: turn && this.present(turn) };
  }

  /** Those that have turns, newest first. `offset` of them are passed over. */
  *sessions(scope: Scope, filter: SessionFilter = {}, offset = 0): Generator<Session> {
    let index = 0;
    for (const { row, state } of listSessions(this.db, scope, filter))
      if (index++ >= offset) yield describeSession(this.db, row, state);
  }

  describe(session: SessionName): Session {
    return describeSession(this.db, this.rowOf(session));
  }

  rowOf({ harness, session_id }: SessionName): SessionRow {
    const row = sessionNamed(this.db, harness, session_id);
    if (!row) throw new NotFoundError("The session has just been forgotten.");
    return row;
  }

  /** Oldest first. */
  *latestTurns(scope: Scope, limit: number): Generator<Turn> {
    for (const turn of latestTurns(this.db, scope, limit)) yield this.present(turn);
  }

  *turnsOf(session: SessionName, offset?: number, limit?: number): Generator<Turn> {
    for (const turn of turnsOfSession(this.db, this.rowOf(session).id, offset, limit)) yield this.present(turn);
  }

  turn(fingerprint: string): Turn | undefined {
    const turn = turnByFingerprint(this.db, fingerprint);
    return turn && this.present(turn);
  }

  /** A turn's place in its session, from 0. */
  positionOf(turn: Turn): number {
    return fingerprintsOfSession(this.db, this.rowOf(turn).id).indexOf(turn.fingerprint);
  }

  /** The turn that an ID named, or else all of its session's. */
  async *show({ session, turn: only }: Named, { full, diff }: ShowOptions): AsyncGenerator<ShownTurn> {
    for (const turn of only ? [only] : this.turnsOf(session)) {
      const timeline = full ? await this.timeline(turn.fingerprint) : {};
      yield { ...turn, ...timeline, ...(diff ? { edits: await this.edits(turn.fingerprint) } : {}) };
    }
  }

  /** A turn's own events, and then its subagents'. Their paths are as they were recorded. */
  events(fingerprint: string): Pick<LoggedEvent, "key" | "at" | "event">[] {
    const events = this.rawEvents.runsOf(fingerprint).flatMap((run) => run.events());
    return events.map(({ key, at, event }) => ({ key, at, event: this.hide(event) }));
  }

  timeline(fingerprint: string): Promise<Timeline> {
    return timelineOf(this.rawEvents.runsOf(fingerprint), this.showing(fingerprint));
  }

  /** `wanted` gets each path as it was recorded. */
  edits(fingerprint: string, wanted: (path: string) => boolean = () => true): Promise<FileDiff[]> {
    return editsOf(this.rawEvents.runsOf(fingerprint), wanted, this.showing(fingerprint));
  }

  showing(fingerprint: string): Showing {
    return { hide: this.hide, locate: this.locator(whereTurnRan(this.db, fingerprint)) };
  }

  count(scope: Scope): Counts {
    return countTurns(this.db, scope);
  }

  stats(scope: Scope): Stats {
    return this.hide(statsOf(this.db, scope));
  }

  /** The one with the latest session first. */
  projects(): { project: string; sessions: number }[] {
    const rows = sessionsIn(this.db, {}).filter((row) => row.turns > 0);
    return [...groupBy(rows, (row) => row.project)].flatMap(([project, own]) =>
      project ? { project, sessions: own.length } : [],
    );
  }

  /** The shortest prefix that people are given for a session. */
  shortId(sessionId: string): string {
    return shortSessionId(this.db, sessionId);
  }

  /** Why a scope holds no turns, and what to try. Undefined if it holds some. */
  whyEmpty(scope: Scope): string | undefined {
    return whyNoTurns(this.db, scope);
  }
}

export type OpenStore = () => Promise<Recordings>;
