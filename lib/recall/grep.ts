// Exact search through the archive's bytes, tool output and side files included.
import path from "node:path";
import { MAX_LINE_BYTES, NEWLINE, readLine } from "../derive/lines.js";
import { harnessNamed } from "../harness/index.js";
import { archivedPieces } from "../store/archive.js";
import type { Db } from "../store/db.js";
import { factsOf } from "../store/facts.js";
import { filesOfSession, type StoredFile } from "../store/files.js";
import { extentsInFile } from "../store/parts.js";
import { type Scope, type SessionRow, sessionsIn, turnByFingerprint } from "../store/queries.js";
import { isObject } from "../system/json.js";
import { groupBy } from "../system/text.js";
import { compilePattern, type Pattern } from "./pattern.js";
import { maskedTurn } from "./safe.js";
import { type Snippet, snippetOf } from "./search/snippet.js";

/** Kept from a line that is past the limit, so that a match can span the cut. */
const OVERLAP_BYTES = 64 * 1024;

/** The matches in one turn, or in a session's records that belong to no turn. */
export interface GrepHit extends Snippet {
  fingerprint: string | null;
  harness: string;
  session_id: string;
  project: string | null;
  started_at: string | null;
  summary: string | null;
  /** The archived file, which may no longer be on disk. */
  path: string | null;
  /** Matching lines of the archive. */
  matches: number;
}

interface Match {
  file: StoredFile | undefined;
  turn: string | null;
  /** The whole text that holds the match. */
  text: string;
  isEcho: boolean;
  count: number;
}

/** Each session that has a match, newest first, with its first match in each turn. */
export async function* matchingSessions(
  db: Db,
  rows: readonly SessionRow[],
  pattern: Pattern,
): AsyncGenerator<[SessionRow, Match[]]> {
  const sessions = groupBy(matchesInFacts(db, rows, pattern), ([row]) => row.id);
  const files = rows.flatMap((row) => filesOfSession(db, row.harness, row.session_id));
  const lastFiles = new Map(files.map((file) => [file.session, file]));
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  let found = new Map<string, Match>();
  for await (const { file, lines, isLast } of candidateLines(db, files, pattern)) {
    const extents = lines.length > 0 ? extentsInFile(db, file.id) : [];
    for (const { offset, text } of lines) {
      const match = matchIn(file, text, pattern);
      if (!match) continue;
      const turn = extents.findLast(({ start, end }) => start <= offset && offset < end)?.turn ?? null;
      const key = `${turn ?? file.path} ${match.isEcho}`;
      const known = found.get(key);
      if (!known) found.set(key, { ...match, file, turn, count: 1 });
      else if (known.file === file) known.count++;
    }
    if (!isLast || lastFiles.get(file.session) !== file) continue;
    if (found.size > 0) yield [rowsById.get(file.session) as SessionRow, [...found.values()]];
    found = new Map();
  }
  for (const group of sessions.values()) yield [group[0]?.[0] as SessionRow, group.map(([, match]) => match)];
}

/** Recovered prompts, replies that only a hook saw, and titles. */
function matchesInFacts(db: Db, rows: readonly SessionRow[], { exact }: Pattern): [SessionRow, Match][] {
  return rows.flatMap((row) => {
    const texts = [
      ...factsOf(db, row.id, "prompt").map(({ key, data }) => ({ turn: key, text: data.text })),
      ...factsOf(db, row.id, "outcome").map(({ turn, data }) => ({ turn: turn ?? null, text: data.reply })),
      ...factsOf(db, row.id, "title").map(({ data }) => ({ turn: null, text: data })),
    ];
    return texts
      .filter(({ text }) => text.search(exact) >= 0)
      .map((it): [SessionRow, Match] => [row, { ...it, file: undefined, isEcho: false, count: 1 }]);
  });
}

interface Candidates {
  file: StoredFile;
  lines: { offset: number; text: string }[];
  isLast: boolean;
}

/** The lines that pass the pattern's quick test, a piece of a file at a time. Only those are decoded. */
async function* candidateLines(db: Db, files: readonly StoredFile[], { quick }: Pattern): AsyncGenerator<Candidates> {
  let unfinished: Buffer[] = [];
  for await (const { file, start, bytes, isLast } of archivedPieces(db, files)) {
    const carried = unfinished.reduce((sum, piece) => sum + piece.length, 0);
    const isOversized = carried > MAX_LINE_BYTES;
    // Anything but JSON Lines is taken whole: a private key in a tool's output spans lines.
    const end = isLast || isOversized ? bytes.length : file.format === "lines" ? bytes.lastIndexOf(NEWLINE) + 1 : 0;
    const lines: Candidates["lines"] = [];
    if (end > 0) {
      const block = carried > 0 ? Buffer.concat([...unfinished, bytes.subarray(0, end)]) : bytes.subarray(0, end);
      const haystack = block.toString("latin1");
      quick.lastIndex = 0;
      for (let hit = quick.exec(haystack); hit && hit.index < block.length; hit = quick.exec(haystack)) {
        const from = file.format === "lines" ? haystack.lastIndexOf("\n", hit.index - 1) + 1 : 0;
        const to = (file.format === "lines" && haystack.indexOf("\n", hit.index) + 1) || block.length;
        lines.push({ offset: start - carried + from, text: block.toString("utf8", from, to) });
        quick.lastIndex = to;
      }
      unfinished = isOversized && !isLast ? [block.subarray(-OVERLAP_BYTES)] : [];
    }
    if (end < bytes.length) unfinished.push(bytes.subarray(end));
    if (end > 0 || isLast) yield { file, lines, isLast };
  }
}

/** Looks in what a record's texts say, not in how JSON spells them. */
function matchIn(file: StoredFile, line: string, { exact }: Pattern): Pick<Match, "text" | "isEcho"> | undefined {
  const harness = harnessNamed(file.harness);
  const isJson = file.format === "lines" || file.format === "document";
  const { records, damaged } = isJson ? readLine(line, harness.isRecord) : { records: [], damaged: true };
  for (const record of records) {
    const text = findText(record, exact);
    if (text !== undefined) return { text, isEcho: harness.isEcho(record) };
  }
  // Keys, numbers and damaged records are only in the line itself.
  return line.search(exact) >= 0 ? { text: line, isEcho: !damaged } : undefined;
}

/** The first text in a record that matches. Under a name such as `password`, the name comes with it, for masking. */
function findText(record: unknown, exact: RegExp): string | undefined {
  const stack: [string, unknown][] = [["", record]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [name, value] = next;
    if (typeof value === "string") {
      if (value.search(exact) >= 0)
        return /pass|pwd|senha|secret|token|key|auth|cookie/i.test(name) ? `${name}: "${value}"` : value;
    } else if (isObject(value) || Array.isArray(value)) {
      for (const entry of Object.entries(value).reverse()) stack.push(entry);
    }
  }
  return undefined;
}

/** A large tool output lies in a side file, and belongs to the turn whose record names that file. */
async function turnNaming(db: Db, row: SessionRow, file: StoredFile): Promise<string | null> {
  const pattern = compilePattern(path.basename(file.path), { fixed: true });
  for await (const [, matches] of matchingSessions(db, [row], pattern))
    return matches.find((it) => it.turn && !it.isEcho)?.turn ?? null;
  return null;
}

export async function* grep(db: Db, pattern: Pattern, scope: Scope): AsyncGenerator<GrepHit> {
  // A fork holds copies of turns that its original has too.
  const reported = new Set<string>();
  for await (const [row, matches] of matchingSessions(db, sessionsIn(db, scope), pattern)) {
    const originals = matches.filter((match) => !match.isEcho);
    for (const { file, text, count, turn: direct } of originals.length > 0 ? originals : matches.slice(0, 1)) {
      const fingerprint = direct ?? (file?.role === "side" ? await turnNaming(db, row, file) : null);
      const turn = fingerprint ? turnByFingerprint(db, fingerprint) : undefined;
      const { harness, session_id, project, started_at } = turn ?? row;
      const isInPeriod =
        !turn?.started_at || (turn.started_at >= (scope.since ?? "") && turn.started_at < (scope.until ?? "9"));
      if (!isInPeriod || (fingerprint && reported.has(fingerprint))) continue;
      if (fingerprint) reported.add(fingerprint);
      const summary = turn ? maskedTurn(turn).summary : null;
      yield {
        fingerprint,
        harness,
        session_id,
        project,
        started_at,
        summary,
        path: file?.path ?? null,
        matches: count,
        ...snippetOf([text], pattern.exact),
      };
    }
  }
}
