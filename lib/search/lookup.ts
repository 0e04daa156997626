// Ranked search. Curated memory is the default source: raw turns are searched only when the caller names them.

import { readConfig } from "../home/config.js";
import { placeOf } from "../platform/checkouts.js";
import type { OpenStore } from "../read/recordings.js";
import { projectsRecorded } from "../store/queries.js";
import { distinct } from "../util/lists.js";
import { type MemoryHit, searchMemory } from "./memory.js";
import { memoryFiles, type Note } from "./memory-files.js";
import { parseQuestion } from "./ranked/question.js";
import { searchTranscripts, type TurnSearch } from "./transcripts.js";
import type { TurnHit } from "./turn-hit.js";

export const SOURCES = ["memory", "transcripts"] as const;
export type Source = (typeof SOURCES)[number];
export type Hit = MemoryHit | TurnHit;

export interface LookupRequest extends Omit<TurnSearch, "offset"> {
  query: string;
  sources: readonly Source[];
  /** With `limit`, it applies to each source. */
  offset?: number;
  /** Where the person works, whose memory is searched first. */
  folder?: string;
  /** Told of each part of curated memory that could not be searched. */
  note?: Note;
}

export interface Found {
  /** With both sources, memory comes first. */
  hits: Hit[];
  /** How many more there are on later pages. */
  more: number;
  /** How many turns match, but were left out by `narrowing`. */
  narrowedOut: number;
}

/** `openStore` is called only if the search needs the store. */
export async function lookup(request: LookupRequest, openStore: OpenStore): Promise<Found> {
  const { query, sources, scope, limit, offset = 0, note = () => {}, folder = process.cwd() } = request;
  const question = await parseQuestion(query);
  const found: Found = { hits: [], more: 0, narrowedOut: 0 };
  const add = ({ hits, total }: { hits: Hit[]; total: number }): void => {
    found.hits.push(...hits);
    found.more += Math.max(0, total - offset - limit);
  };
  if (sources.includes("memory")) {
    const here = placeOf(folder);
    const projects = scope.project
      ? [scope.project]
      : distinct([here.project, ...projectsRecorded((await openStore()).db)]);
    const { memoryPaths, problem } = readConfig();
    if (problem) note(problem);
    const files = projects.flatMap((project) =>
      memoryFiles(project, project === here.project ? here.checkout : project, folder, memoryPaths, note),
    );
    add(await searchMemory(distinct(files), question, { offset, limit }, note));
  }
  if (sources.includes("transcripts")) {
    const turns = searchTranscripts(await openStore(), question, { ...request, offset });
    add(turns);
    found.narrowedOut = turns.narrowedOut;
  }
  return found;
}
