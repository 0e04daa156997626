// What ranking knows about the documents before any question is asked.
import type { CorpusTotals, Doc } from "../../store/search-index.js";

/** A session, or a section of curated memory by itself. */
export interface Group {
  length: number;
  docs: number;
  last?: number;
}

export interface CorpusDoc {
  id: number;
  group: Group;
  /** Its place among all, oldest first. */
  sequence: number;
  /** Its place in its group, from 0. */
  ordinal: number;
  /** The id of the one before it there. */
  previous: number | undefined;
  startedAt: string | null;
  /** The others only tell how common a word is. */
  isInScope: boolean;
}

export interface Corpus extends CorpusTotals {
  /** Oldest first. */
  docs: Map<number, CorpusDoc>;
}

export function corpusOf(rows: readonly Doc[]): Corpus {
  const groups = new Map<number, Group>();
  const inScope = new Set<Group>();
  const docs = new Map<number, CorpusDoc>();
  let totalLength = 0;
  for (const [id, groupId, length, startedAt, isInScope] of rows) {
    const group = groups.get(groupId) ?? { length: 0, docs: 0 };
    groups.set(groupId, group);
    docs.set(id, {
      id,
      group,
      sequence: docs.size,
      ordinal: group.docs++,
      previous: group.last,
      startedAt,
      isInScope: isInScope === 1,
    });
    if (isInScope === 1) inScope.add(group);
    group.last = id;
    group.length += length;
    totalLength += length;
  }
  return { docs, groups: groups.size, groupsInScope: inScope.size, meanGroupLength: totalLength / groups.size || 1 };
}
