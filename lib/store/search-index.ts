// Reads the full-text index term by term. A query's words reach FTS5 only quoted, so none can be a syntax error.
import { indexText } from "../derive/index-text.js";
import type { Scope } from "../model/scope.js";
import type { Db } from "./db.js";
import { TOKENIZER } from "./migrations.js";
import { turnsIn } from "./queries.js";

/** An occurrence is one number: the document times this, plus the word's position in it. */
export const POSITIONS_PER_DOC = 2 ** 26;

/** A searchable text: a turn, or a section of curated memory. */
export type Doc = [doc: number, group: number, length: number, startedAt: string | null, isInScope: 0 | 1 | null];

const PAST_EVERY_CHARACTER = "\u{10ffff}";
const prepared = new WeakSet<Db>();

/**
 * Makes temporary tables that list the index's words and run its tokenizer on a query. Call it outside a transaction,
 * where SQLite lets them be kept in memory.
 */
export function prepareForSearch(db: Db): void {
  if (prepared.has(db)) return;
  db.exec(`PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE temp.occurrences USING fts5vocab (main, search, instance);
    CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab (main, search, row);
    CREATE VIRTUAL TABLE temp.query USING fts5 (text, content = '', columnsize = 0, tokenize = '${TOKENIZER}');
    CREATE VIRTUAL TABLE temp.query_terms USING fts5vocab (temp, query, instance)`);
  prepared.add(db);
}

/** The term under which the index holds each word, or "" for a word that it would not hold. */
export function termsOf(db: Db, words: readonly string[]): string[] {
  db.run("INSERT INTO temp.query (query) VALUES ('delete-all')");
  db.run("INSERT INTO temp.query (rowid, text) SELECT key, value FROM json_each(?)", JSON.stringify(words));
  const terms = words.map(() => "");
  for (const { doc, term } of db.all<{ doc: number; term: string }>(
    "SELECT doc, term FROM temp.query_terms WHERE offset = 0",
  ))
    terms[doc] = term;
  return terms;
}

/** Where a term occurs, or with `isPrefix` any that begins like it. At most `limit` occurrences are read. */
export function occurrencesOf(db: Db, term: string, isPrefix: boolean, limit: number): number[] {
  const sql = `SELECT json_group_array(at) FROM (
    SELECT doc * ${POSITIONS_PER_DOC} + offset AS at FROM temp.occurrences WHERE term >= ? AND term <= ? LIMIT ?)`;
  return JSON.parse(db.value<string>(sql, term, isPrefix ? term + PAST_EVERY_CHARACTER : term, limit) ?? "[]");
}

export function termsStartingWith(db: Db, prefix: string): string[] {
  return db.column(
    "SELECT term FROM temp.vocabulary WHERE term >= ? AND term <= ?",
    prefix,
    prefix + PAST_EVERY_CHARACTER,
  );
}

/** In order, the documents that hold any of some words or phrases, or with `isPrefix` any that begins like one. */
export function docsWith(db: Db, phrases: readonly string[], isPrefix: boolean): number[] {
  const expression = phrases.map((phrase) => `"${phrase.replaceAll('"', '""')}"${isPrefix ? "*" : ""}`).join(" OR ");
  return JSON.parse(
    (expression && db.value<string>("SELECT json_group_array(rowid) FROM search WHERE search MATCH ?", expression)) ||
      "[]",
  );
}

/** Turns, oldest first: all of them, or only those of the sessions that hold one of `docs`. */
export function turnDocs(db: Db, scope: Scope, docs?: readonly number[]): Doc[] {
  const [where, ...values] = turnsIn(scope);
  const among = docs
    ? "WHERE session IN (SELECT session FROM turns WHERE doc IN (SELECT value FROM json_each(?)))"
    : "";
  const sql = `SELECT json_group_array(json_array(doc, session, text_length, started_at, is_in_scope))
    FROM (SELECT doc, session, text_length, started_at, ${where} AS is_in_scope FROM turns ${among} ORDER BY started_at, doc)`;
  return JSON.parse(db.value<string>(sql, ...values, ...(docs ? [JSON.stringify(docs)] : [])) ?? "[]");
}

export interface CorpusTotals {
  groups: number;
  groupsInScope: number;
  meanGroupLength: number;
}

export function turnTotals(db: Db, scope: Scope): CorpusTotals | undefined {
  const [where, ...values] = turnsIn(scope);
  const sql = `SELECT count(DISTINCT session) AS groups, count(DISTINCT session) FILTER (WHERE ${where}) AS groupsInScope,
    total(text_length) / count(DISTINCT session) AS meanGroupLength FROM turns`;
  return db.get(sql, ...values);
}

/** What the person and the agent said to each other in a turn, each text up to `characters` long. */
export function conversationOf(db: Db, doc: number, characters: number): string[] {
  const sql =
    "SELECT substr(request, 1, ?) AS request, followups, substr(response, 1, ?) AS response FROM turns WHERE doc = ?";
  const turn = db.get<Record<"request" | "followups" | "response", string>>(sql, characters, characters, doc);
  return turn ? [turn.request, ...JSON.parse(turn.followups), turn.response] : [];
}

/** Fills an empty database with an index of `texts`, numbered from 0. */
export function indexTexts(db: Db, texts: readonly string[]): void {
  db.exec(`CREATE VIRTUAL TABLE search USING fts5 (text, content = '', tokenize = '${TOKENIZER}')`);
  prepareForSearch(db);
  db.write(() => {
    for (const [doc, text] of texts.entries())
      db.run("INSERT INTO search (rowid, text) VALUES (?, ?)", doc, indexText(text));
  });
}
