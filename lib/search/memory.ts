// Search over curated memory, section by section, with the same ranking as turns.

import fs from "node:fs";
import { maskText } from "../read/mask.js";
import { type Doc, indexTexts } from "../store/search-index.js";
import { scratchDb } from "../store/stand-in.js";
import { type Note, type Section, sectionsOf } from "./memory-files.js";
import { corpusOf } from "./ranked/corpus.js";
import { gatherEvidence, type Term } from "./ranked/evidence.js";
import type { Question } from "./ranked/question.js";
import { type Ranked, rank } from "./ranked/rank.js";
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

export async function searchMemory(
  files: readonly string[],
  question: Question,
  page: { offset: number; limit: number },
  note: Note,
): Promise<MemoryHit[]> {
  const sections = (await Promise.all(files.map((file) => sectionsOf(file, note)))).flat();
  if (sections.length === 0) return [];
  const { ranked, terms } = question.asksForLatest
    ? { ranked: latestState(sections), terms: [] }
    : await rankSections(sections, question);
  const pattern = termPattern(terms);
  return ranked.slice(page.offset, page.offset + page.limit).map(({ doc, score }) => {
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
}

async function rankSections(sections: Section[], question: Question): Promise<{ ranked: Ranked[]; terms: Term[] }> {
  const db = await scratchDb();
  try {
    indexTexts(
      db,
      sections.map(({ headings, text }) => [...headings.slice(-2), text].join("\n")),
    );
    const docs = sections.map(({ text }, doc): Doc => [doc, doc, text.length, null, 1]);
    const evidence = gatherEvidence(db, question);
    return {
      ranked: rank(corpusOf(docs), evidence, undefined, (doc) => [sections[doc]?.text ?? ""]),
      terms: evidence.terms,
    };
  } finally {
    db.close();
  }
}

/** For a question with no topic: the state file, then the newest entries of the sessions' log. */
function latestState(sections: Section[]): Ranked[] {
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
