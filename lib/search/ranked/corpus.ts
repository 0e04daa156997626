// What ranking knows about the documents before any question is asked.
import type { DocLists } from "../../store/search-scope.js";

/** A session, or a section of curated memory by itself. */
export interface Group {
  /** Counted from 0, without gaps. */
  index: number;
  length: number;
  first: Doc | undefined;
  last: Doc | undefined;
}

/** A turn, or a section of curated memory. */
export interface Doc {
  id: number;
  /** Its place among all, oldest first, from 0. */
  index: number;
  length: number;
  group: Group;
  /** The one after it in its group. */
  next: Doc | undefined;
}

export interface Corpus {
  /** Oldest first. */
  docs: Doc[];
  docsById: Doc[];
  groupsById: Map<number, Group>;
  totalLength: number;
}

export function corpusOf({ ids, groups, lengths }: DocLists): Corpus {
  const corpus: Corpus = { docs: [], docsById: [], groupsById: new Map(), totalLength: 0 };
  ids.forEach((id, index) => {
    const [groupId, length] = [groups[index] as number, lengths[index] as number];
    let group = corpus.groupsById.get(groupId);
    if (!group) {
      group = { index: corpus.groupsById.size, length: 0, first: undefined, last: undefined };
      corpus.groupsById.set(groupId, group);
    }
    const doc: Doc = { id, index, length, group, next: undefined };
    if (group.last) group.last.next = doc;
    group.first ??= doc;
    group.last = doc;
    group.length += length;
    corpus.totalLength += length;
    corpus.docs.push(doc);
    corpus.docsById[id] = doc;
  });
  return corpus;
}
