// The full-text index. A query's words reach FTS5 only quoted, so none can be a syntax error.
import { indexText } from "../derive/index-text.js";
import { PARTS, type Part, type TextParts } from "../derive/searchable.js";
import type { Db } from "./db.js";
import { TOKENIZER } from "./migrations.js";

/** Words side by side, as in "pull request". */
export type Phrase = string;

/** Something to look for: a phrase, any word that begins a certain way, or two phrases a few words apart. */
export type Pattern = Phrase | { prefix: string } | { near: [Phrase, Phrase]; wordsBetween: number };

const PAST_EVERY_CHARACTER = "\u{10ffff}";
const prepared = new WeakSet<Db>();

/**
 * Each part of a document is a row, so that one query tells which parts match without reading any word's positions.
 * A session's title is the row whose number is minus the session's.
 */
function rowsOf(doc: number): number[] {
  return PARTS.map((_, part) => doc * PARTS.length + part);
}

export function docOfRow(row: number): number {
  return Math.floor(row / PARTS.length);
}

function partOfRow(row: number): Part {
  return PARTS[row % PARTS.length] as Part;
}

/** All at once and in order: FTS5 writes a segment whenever another statement comes between, or the rowid goes back. */
export function indexTexts(db: Db, docs: Map<number, TextParts>, titles = new Map<number, string | null>()): void {
  const rows = [
    ...[...titles].map(([session, title]) => ({ row: -session, text: title })),
    ...[...docs].flatMap(([doc, parts]) => rowsOf(doc).map((row) => ({ row, text: parts[partOfRow(row)] }))),
  ];
  for (const { row, text } of rows.sort((a, b) => a.row - b.row)) {
    if (text === null) db.run("DELETE FROM search WHERE rowid = ?", row);
    else db.run("INSERT OR REPLACE INTO search (rowid, text) VALUES (?, ?)", row, indexText(text));
  }
}

export function unindexText(db: Db, doc: number): void {
  for (const row of rowsOf(doc)) db.run("DELETE FROM search WHERE rowid = ?", row);
}

/** Removes the rows that neither a turn nor a session stands behind. */
export function unindexStrays(db: Db): void {
  db.run(
    `DELETE FROM search WHERE iif(rowid < 0,
       -rowid NOT IN (SELECT id FROM sessions), rowid / ${PARTS.length} NOT IN (SELECT doc FROM turns))`,
  );
}

/** Gives an empty database an index like the store's. */
export function createIndex(db: Db): void {
  db.exec(`CREATE VIRTUAL TABLE search USING fts5 (text, content = '', tokenize = '${TOKENIZER}')`);
  prepareForSearch(db);
}

/**
 * Makes temporary tables that list the index's words and run its tokenizer on a query. Call it outside a transaction,
 * where SQLite lets them be kept in memory.
 */
export function prepareForSearch(db: Db): void {
  if (prepared.has(db)) return;
  db.exec(`PRAGMA temp_store = MEMORY;
    CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab (main, search, row);
    CREATE VIRTUAL TABLE temp.query USING fts5 (text, content = '', columnsize = 0, tokenize = '${TOKENIZER}');
    CREATE VIRTUAL TABLE temp.query_terms USING fts5vocab (temp, query, instance)`);
  prepared.add(db);
}

/** The stem under which the index holds each word, or "" for a word that it would not hold. */
export function stemsOf(db: Db, words: readonly string[]): string[] {
  db.run("INSERT INTO temp.query (query) VALUES ('delete-all')");
  db.run("INSERT INTO temp.query (rowid, text) SELECT key, value FROM json_each(?)", JSON.stringify(words));
  const stems = words.map(() => "");
  const sql = "SELECT doc, term FROM temp.query_terms WHERE offset = 0";
  for (const { doc, term } of db.all<{ doc: number; term: string }>(sql)) stems[doc] = term;
  return stems;
}

export function stemsStartingWith(db: Db, prefix: string): string[] {
  const sql = "SELECT term FROM temp.vocabulary WHERE term >= ? AND term <= ?";
  return db.column(sql, prefix, prefix + PAST_EVERY_CHARACTER);
}

function expressionOf(pattern: Pattern): string {
  if (typeof pattern === "string") return `"${pattern.replaceAll('"', '""')}"`;
  if ("prefix" in pattern) return `${expressionOf(pattern.prefix)}*`;
  return `NEAR(${pattern.near.map(expressionOf).join(" ")}, ${pattern.wordsBetween})`;
}

/** In order, the rows that hold any of some patterns. */
export function rowsWith(db: Db, patterns: readonly Pattern[]): number[] {
  if (patterns.length === 0) return [];
  const sql = "SELECT json_group_array(rowid) FROM search WHERE search MATCH ?";
  return JSON.parse(db.value<string>(sql, patterns.map(expressionOf).join(" OR ")) ?? "[]");
}

export function isIndexed(db: Db, pattern: Pattern): boolean {
  return db.get("SELECT 1 FROM search WHERE search MATCH ? LIMIT 1", expressionOf(pattern)) !== undefined;
}
