// What the page can ask for. Each answer comes from the same functions as the commands, and is masked by them.
import { blame } from "../recall/blame.js";
import { resumeLine } from "../recall/handoff.js";
import { resolveId } from "../recall/ids.js";
import { lookup } from "../recall/lookup.js";
import { maskedTurn } from "../recall/safe.js";
import type { TurnHit } from "../recall/search/transcripts.js";
import { describeSession, listSessions } from "../recall/sessions.js";
import { type Stats, statsOf } from "../recall/stats.js";
import { type FileDiff, type Timeline, TimelineReader } from "../recall/timeline.js";
import type { Db } from "../store/db.js";
import { fingerprintsOfSession, type Scope, sessionsIn, turnsOfSession } from "../store/queries.js";
import { groupBy } from "../system/text.js";
import type { Session, Turn } from "../turn.js";

const SESSIONS_PER_PAGE = 100;
const TURNS_PER_PAGE = 30;
const HITS = 12;
const CHANGES_PER_PAGE = 20;

export interface Page<Item> {
  items: Item[];
  /** The offset of the next page. */
  next: number | null;
}

export interface Answers {
  projects: { project: string; sessions: number }[];
  sessions: Page<Session>;
  /** `position` is that of the turn which the id names, if it names one. */
  session: { session: Session; resume: string | null; position: number | null };
  turns: Page<Turn>;
  timeline: Timeline;
  search: TurnHit[];
  file: Page<Turn & { edits: FileDiff[] }>;
  stats: Stats;
}

export interface Parameters {
  project?: string;
  id?: string;
  query?: string;
  path?: string;
  offset?: string;
}

function scopeOf({ project }: Parameters): Scope {
  return { project: project || undefined };
}

function offsetOf({ offset }: Parameters): number {
  return Math.max(0, Number.parseInt(offset ?? "", 10) || 0);
}

function pageOf<Item>(items: Iterable<Item>, offset: number, size: number): Page<Item> {
  const page: Item[] = [];
  let index = 0;
  for (const item of items) {
    if (page.length === size) return { items: page, next: offset + size };
    if (index++ >= offset) page.push(item);
  }
  return { items: page, next: null };
}

export const API: {
  [Name in keyof Answers]: (db: Db, parameters: Parameters) => Answers[Name] | Promise<Answers[Name]>;
} = {
  projects(db) {
    const byProject = groupBy(
      sessionsIn(db, {}).filter((row) => row.turns > 0),
      (row) => row.project,
    );
    return [...byProject].flatMap(([project, rows]) => (project ? [{ project, sessions: rows.length }] : []));
  },
  sessions(db, parameters) {
    const { items, next } = pageOf(listSessions(db, scopeOf(parameters)), offsetOf(parameters), SESSIONS_PER_PAGE);
    return { items: items.map(({ row, state }) => describeSession(db, row, state)), next };
  },
  session(db, { id = "" }) {
    const { session: row, turn } = resolveId(db, id);
    const position = turn ? fingerprintsOfSession(db, row.id).indexOf(turn.fingerprint) : null;
    return { session: describeSession(db, row), resume: resumeLine(db, row), position };
  },
  turns(db, parameters) {
    const { session } = resolveId(db, parameters.id ?? "");
    const offset = offsetOf(parameters);
    const items = turnsOfSession(db, session.id, offset, TURNS_PER_PAGE).map(maskedTurn);
    return { items, next: offset + items.length < session.turns ? offset + items.length : null };
  },
  timeline: (db, { id = "" }) => new TimelineReader(db).read(id),
  async search(db, parameters) {
    const request = {
      query: parameters.query ?? "",
      sources: ["transcripts"],
      scope: scopeOf(parameters),
      limit: HITS,
    } as const;
    return (await lookup(request, async () => db)).filter((hit) => hit.source === "transcripts");
  },
  async file(db, parameters) {
    const reader = new TimelineReader(db);
    const { items, next } = pageOf(blame(db, parameters.path ?? "", {}), offsetOf(parameters), CHANGES_PER_PAGE);
    const changes = items.map(async ({ turn, paths }) => ({
      ...turn,
      edits: await reader.edits(turn.fingerprint, (it) => paths.includes(it)),
    }));
    return { items: await Promise.all(changes), next };
  },
  stats: (db, parameters) => statsOf(db, scopeOf(parameters)),
};
