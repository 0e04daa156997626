// Ranked search. Curated memory is the default source: raw turns are searched only when the caller names them.

import { readConfig } from "../home/config.js";
import type { Scope } from "../model/scope.js";
import { placeOf } from "../platform/checkouts.js";
import type { OpenStore } from "../read/recordings.js";
import { projectsRecorded } from "../store/queries.js";
import { distinct } from "../util/lists.js";
import { type MemoryHit, searchMemory } from "./memory.js";
import { memoryFiles, type Note } from "./memory-files.js";
import { parseQuestion } from "./ranked/question.js";
import { searchTranscripts, type TurnHit } from "./ranked/transcripts.js";

export const SOURCES = ["memory", "transcripts"] as const;
export type Source = (typeof SOURCES)[number];
export type Hit = MemoryHit | TurnHit;

export interface LookupRequest {
  query: string;
  sources: readonly Source[];
  scope: Scope;
  /** Each applies to each source. */
  limit: number;
  offset?: number;
  /** Told of each part of curated memory that could not be searched. */
  note?: Note;
}

/** `openStore` is called only if the search needs the store. With both sources, memory comes first. */
export async function lookup(request: LookupRequest, openStore: OpenStore): Promise<Hit[]> {
  const { query, sources, scope, limit, offset = 0, note = () => {} } = request;
  const question = await parseQuestion(query);
  const hits: Hit[] = [];
  if (sources.includes("memory")) {
    const here = placeOf(process.cwd());
    const projects = scope.project
      ? [scope.project]
      : distinct([here.project, ...projectsRecorded((await openStore()).db)]);
    const { memoryPaths, problem } = readConfig();
    if (problem) note(problem);
    const files = projects.flatMap((project) =>
      memoryFiles(project, project === here.project ? here.checkout : project, memoryPaths, note),
    );
    hits.push(...(await searchMemory(distinct(files), question, { offset, limit }, note)));
  }
  if (!sources.includes("transcripts")) return hits;
  return hits.concat(searchTranscripts(await openStore(), question, scope, { offset, limit }));
}
