// Which sessions wait for a rescue, and which one a rescue takes.

import fs from "node:fs";
import type { PlaceCache } from "../capture/disk.js";
import { cachedPlace } from "../capture/disk.js";
import type { Scope } from "../model/scope.js";
import { openSessions, ranCommand, standingOf } from "../read/sessions.js";
import type { Db } from "../store/db.js";
import { observationsOf, saveObservation } from "../store/observations.js";
import { asStoreError } from "../store/open.js";
import { projectsAt } from "../store/projects.js";
import type { SessionRow } from "../store/queries.js";
import { sessionsIn } from "../store/queries.js";
import { doubtfulSessions, lastTurnOf, rescueRequests } from "../store/rescues.js";

/** With an end command, every session from before the team had one would wait. Only this many of the latest do. */
const SESSIONS_THAT_OWE_AN_END = 20;

export type CutShort = "died" | "error" | "no-end-command";

export interface Waiting {
  row: SessionRow;
  reason: CutShort;
}

/** Who asks, and from where. */
export interface Asker {
  scope: Scope;
  /** The root of the checkout that the question comes from. */
  checkout?: string;
  /** The sessions that ask. They are never taken. */
  sessionIds: string[];
  endCommand: string | undefined;
}

export class Rescues {
  private readonly db: Db;
  private readonly asker: Asker;
  /** Those that have turns, newest first. */
  private readonly rows: SessionRow[];
  private readonly open = openSessions();
  private readonly checkouts = new Map<number, string[]>();
  private readonly places: PlaceCache = new Map();
  /** Newest first, with those that have been rescued. */
  readonly cutShort: Waiting[];
  private readonly inferred: Map<number, { by: string; at: string }>;

  constructor(db: Db, asker: Asker) {
    this.db = db;
    this.asker = asker;
    this.rows = sessionsIn(db, asker.scope).filter(
      (row) => row.turns > 0 && !asker.sessionIds.includes(row.session_id),
    );
    const doubtful = doubtfulSessions(db, this.rows);
    this.cutShort = this.rows.flatMap((row, index) => {
      const mayOweAnEnd = asker.endCommand !== undefined && index < SESSIONS_THAT_OWE_AN_END;
      const reason = (doubtful.has(row.id) || mayOweAnEnd) && this.whyCutShort(row, mayOweAnEnd);
      return reason ? { row, reason } : [];
    });
    this.inferred = this.inferRescues();
  }

  /** In every checkout of the scope, newest first. */
  waiting(): Waiting[] {
    return this.cutShort.filter(({ row }) => !this.isRescued(row));
  }

  /** This checkout's latest session that waits, or else its latest. Other checkouts count only where it has none. */
  choose({ prefersOver }: { prefersOver: boolean }): SessionRow | undefined {
    const { checkout } = this.asker;
    const hasOwn = checkout !== undefined && this.rows.some((row) => this.ranIn(row, checkout));
    const isNear = (row: SessionRow): boolean => !hasOwn || this.ranIn(row, checkout);
    const isOver = (row: SessionRow): boolean => standingOf(this.db, row.session_id, row, this.open).state !== "live";
    return (
      this.waiting().find(({ row }) => isNear(row))?.row ??
      this.rows.find((row) => isNear(row) && (!prefersOver || isOver(row))) ??
      this.rows.find(isNear)
    );
  }

  /** The session whose brief the asker was last given, at or after `since`. */
  givenToAsker(
    since: string,
    among: readonly SessionRow[] = this.rows.slice(0, SESSIONS_THAT_OWE_AN_END),
  ): SessionRow | undefined {
    const isGiven = (row: SessionRow): boolean =>
      this.rescuesOf(row).some(({ by, at }) => this.asker.sessionIds.includes(by) && at >= since);
    return [...among, ...this.cutShort.map(({ row }) => row)].find(isGiven);
  }

  private whyCutShort(row: SessionRow, mayOweAnEnd: boolean): CutShort | undefined {
    const { db, asker } = this;
    const { state, mayBeRunning } = standingOf(db, row.session_id, row, this.open);
    if (mayBeRunning) return undefined;
    const last = lastTurnOf(db, row.id);
    const reason = last?.status === "error" ? "error" : state === "died" ? "died" : undefined;
    if (reason && !wasResumed(db, row)) return reason;
    return mayOweAnEnd && asker.endCommand && !ranCommand(db, row, asker.endCommand) ? "no-end-command" : undefined;
  }

  private rescuesOf(row: SessionRow): { by: string; at: string }[] {
    const observed = observationsOf(this.db, row.id, "rescued").map(({ key, at }) => ({ by: key, at }));
    const inferred = this.inferred?.get(row.id);
    return [...observed, ...(inferred ? [inferred] : [])].filter(
      ({ by, at }) => by !== row.session_id && at >= (row.ended_at ?? ""),
    );
  }

  /** A brief that was only printed counts once work has gone on, so that asking twice gives the same answer. */
  private isRescued(row: SessionRow): boolean {
    const goesOn = (since: string): boolean =>
      sessionsIn(this.db, { project: row.project ?? undefined, since }).some(
        (later) => later.id !== row.id && this.checkoutsOf(row).some((checkout) => this.ranIn(later, checkout)),
      );
    return this.rescuesOf(row).some(({ by, at }) => by !== "" || goesOn(at));
  }

  /** A sandbox lets /rescue write nothing down, but its turn shows that it ran, and which session it must have taken. */
  private inferRescues(): Rescues["inferred"] {
    const inferred: Rescues["inferred"] = new Map();
    if (this.cutShort.length === 0) return inferred;
    const observers = new Set(this.cutShort.flatMap(({ row }) => this.rescuesOf(row).map(({ by }) => by)));
    for (const { session, session_id: by, request, started_at: at, checkout } of rescueRequests(this.db)) {
      const id = idIn(request.slice("/rescue".length));
      const isTaken = ({ row }: Waiting): boolean =>
        row.id !== session &&
        (row.ended_at ?? "") <= at &&
        !inferred.has(row.id) &&
        (id ? row.session_id.startsWith(id) : !observers.has(by) && checkout !== null && this.ranIn(row, checkout));
      const taken = this.cutShort.find(isTaken);
      if (taken) inferred.set(taken.row.id, { by, at });
      if (taken && !id) observers.add(by);
    }
    return inferred;
  }

  private ranIn(row: SessionRow, checkout: string): boolean {
    return this.checkoutsOf(row).includes(checkout);
  }

  /** Where a session began, and where it was at its end. The root of a project that has moved is its new folder. */
  private checkoutsOf(row: SessionRow): string[] {
    let found = this.checkouts.get(row.id);
    if (!found) {
      const { cwd, checkout } = lastTurnOf(this.db, row.id) ?? {};
      const former = projectsAt(this.db, row.project ?? "").flatMap((project) => project.former);
      const last = cwd && fs.existsSync(cwd) ? cachedPlace(this.places, cwd) : undefined;
      const began = checkout && former.includes(checkout) ? [checkout, row.project] : [checkout];
      found = [...began, last?.project === row.project && last.checkout].filter((it) => typeof it === "string");
      this.checkouts.set(row.id, found);
    }
    return found;
  }
}

/** The id that the words after /rescue begin with, if they do. */
export function idIn(typed: string): string | undefined {
  const [word = ""] = typed.trim().split(/\s+/);
  return /^(?=.*\d)[\w-]{4,}$|^[a-f-]{6,}$/i.test(word) ? word : undefined;
}

/** Whether someone opened a session again after its last turn, and closed it in good order. */
function wasResumed(db: Db, row: SessionRow): boolean {
  const [runs, ends] = [observationsOf(db, row.id, "run"), observationsOf(db, row.id, "end")];
  const latest = runs.at(-1);
  return (
    runs.length > 1 &&
    latest !== undefined &&
    latest.at > (row.ended_at ?? "") &&
    ends.some(({ at }) => at >= latest.at)
  );
}

/** `by` is the session whose context gets the brief, or "" for a person. A read-only store goes without. */
export function noteRescue(db: Db, { id, harness, session_id }: SessionRow, by: string): void {
  try {
    saveObservation(db, id, {
      harness,
      session_id,
      kind: "rescued",
      key: by,
      at: new Date().toISOString(),
      data: null,
    });
  } catch (error) {
    if (!asStoreError(error)) throw error;
  }
}
