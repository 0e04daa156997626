// Search over curated memory, section by section, with the same ranking as turns.

import fs from "node:fs";
import { lengthOf } from "../derive/searchable.js";
import { maskText } from "../read/mask.js";
import { createIndex, indexTexts } from "../store/search-index.js";
import { scratchDb } from "../store/stand-in.js";
import { type Note, type Section, sectionsOf } from "./memory-files.js";
import { lookUpWords, type Reading } from "./ranked/clauses.js";
import { corpusOf } from "./ranked/corpus.js";
import type { Question } from "./ranked/question.js";
import { rank, scoresOf } from "./ranked/rank.js";
import { WEIGHTS } from "./ranked/weights.js";
import { type Snippet, snippetOf, termPattern } from "./snippet.js";

export interface MemoryHit extends Snippet {
  source: "memory";
  path: string;
  /** The section's first line, from 1. */
  line: number;
  heading: string;
  text: string;
  score: number;
}

interface Ranking extends Pick<Reading, "terms"> {
  /** Best first. `doc` is a section's place in the list of all. */
  ranked: { doc: number; score: number }[];
}

export async function searchMemory(
  files: readonly string[],
  question: Question,
  page: { offset: number; limit: number },
  note: Note,
): Promise<{ hits: MemoryHit[]; total: number }> {
  const sections = (await Promise.all(files.map((file) => sectionsOf(file, note)))).flat();
  if (sections.length === 0) return { hits: [], total: 0 };
  // Notes are dated in their text, so a bare date is looked for as words.
  const isBareDate = question.period?.isRelative === false && question.words.length > 0;
  const { ranked, terms } =
    question.asksForLatest && !isBareDate
      ? { ranked: latestState(sections), terms: [] }
      : await rankSections(sections, question);
  const pattern = termPattern(terms);
  const hits = ranked.slice(page.offset, page.offset + page.limit).map(({ doc, score }): MemoryHit => {
    const { path, line, headings, text } = sections[doc] as Section;
    const body = text.replace(/^ {0,3}#{1,6}\s.*/, "").trim() || text;
    const heading = maskText(headings.join(" › "));
    return {
      source: "memory",
      path,
      line,
      heading,
      text: maskText(text.trim()),
      score: Number(score.toFixed(3)),
      ...snippetOf([body], pattern),
    };
  });
  return { hits, total: ranked.length };
}

async function rankSections(sections: Section[], question: Question): Promise<Ranking> {
  const db = await scratchDb();
  try {
    const parts = sections.map(({ headings, text }) => ({
      asked: headings.slice(-2).join("\n"),
      said: text,
      seen: "",
    }));
    createIndex(db);
    db.write(() => indexTexts(db, new Map(parts.entries())));
    const ids = [...sections.keys()];
    const corpus = corpusOf({ ids, groups: ids, lengths: parts.map(lengthOf) });
    const { clauses, terms } = lookUpWords(db, question, WEIGHTS);
    const ranked = rank(corpus, scoresOf(corpus, clauses, WEIGHTS), () => 1);
    return { ranked: ranked.map(({ group, score }) => ({ doc: group.index, score })), terms };
  } finally {
    db.close();
  }
}

/** For a question with no topic: the state file, then the newest entries of the sessions' log. */
function latestState(sections: Section[]): Ranking["ranked"] {
  const filled = [...sections.entries()].filter(([, { text }]) => text.replace(/^ {0,3}#.*/, "").trim());
  const state = filled.filter(([, { path }]) => /[\\/]state\.md$/i.test(path));
  const age = ({ path, headings }: Section): string =>
    /\d{4}-\d\d-\d\d(?!.*\d{4}-\d\d-\d\d)/.exec(`${path} ${headings.join(" ")}`)?.[0] ??
    fs.statSync(path).mtime.toISOString();
  const log = filled
    .filter(([, { path }]) => /[\\/]sessions?[-_]log/i.test(path))
    .map(([doc, section]) => ({ doc, at: age(section) }))
    .sort((a, b) => (a.at < b.at ? 1 : a.at > b.at ? -1 : b.doc - a.doc));
  return [...state.map(([doc]) => doc), ...log.map(({ doc }) => doc)].map((doc) => ({ doc, score: 0 }));
}
