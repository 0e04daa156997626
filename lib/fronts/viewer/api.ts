// What the page can ask for. Each answer comes from the same functions as the commands.

import { blame } from "../../files/blame/turns.js";
import type { Scope } from "../../model/scope.js";
import type { Session, Turn } from "../../model/turn.js";
import type { Recordings, ShownTurn } from "../../read/recordings.js";
import type { Stats } from "../../read/stats.js";
import type { Timeline } from "../../read/timeline.js";
import { resumeLine } from "../../rescue/resume-line.js";
import { lookup } from "../../search/lookup.js";
import type { TurnHit } from "../../search/turn-hit.js";
import { collect, firstOf } from "../../util/lists.js";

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
  file: Page<ShownTurn>;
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

/** `items` begin at `offset`. */
async function pageOf<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  offset: number,
  size: number,
): Promise<Page<Item>> {
  const found = await collect(firstOf(items, size + 1));
  return { items: found.slice(0, size), next: found.length > size ? offset + size : null };
}

export const API: {
  [Name in keyof Answers]: (recordings: Recordings, parameters: Parameters) => Answers[Name] | Promise<Answers[Name]>;
} = {
  projects: (recordings) => recordings.projects(),
  sessions(recordings, parameters) {
    const offset = offsetOf(parameters);
    return pageOf(recordings.sessions(scopeOf(parameters), {}, offset), offset, SESSIONS_PER_PAGE);
  },
  session(recordings, { id = "" }) {
    const { session, turn } = recordings.find(id);
    return { session, resume: resumeLine(recordings, session), position: turn ? recordings.positionOf(turn) : null };
  },
  turns(recordings, parameters) {
    const [{ session }, offset] = [recordings.find(parameters.id ?? ""), offsetOf(parameters)];
    return pageOf(recordings.turnsOf(session, offset, TURNS_PER_PAGE + 1), offset, TURNS_PER_PAGE);
  },
  timeline: (recordings, { id = "" }) => recordings.timeline(id),
  async search(recordings, parameters) {
    const request = {
      query: parameters.query ?? "",
      sources: ["transcripts"],
      scope: scopeOf(parameters),
      limit: HITS,
    } as const;
    return (await lookup(request, async () => recordings)).hits.filter((hit) => hit.source === "transcripts");
  },
  file(recordings, parameters) {
    const offset = offsetOf(parameters);
    return pageOf(blame(recordings, parameters.path ?? "", {}, { diff: true, offset }), offset, CHANGES_PER_PAGE);
  },
  stats: (recordings, parameters) => recordings.stats(scopeOf(parameters)),
};
