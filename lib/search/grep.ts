// Exact search through the archive's bytes, tool output and side files included.

import path from "node:path";
import { readLine } from "../derive/lines.js";
import { harnessNamed } from "../harness/index.js";
import { pathOnDisk } from "../model/file.js";
import type { Scope } from "../model/scope.js";
import { isInPeriod } from "../model/scope.js";
import type { RawTurn } from "../model/turn.js";
import { masked, maskText } from "../read/mask.js";
import type { Recordings } from "../read/recordings.js";
import type { Loss } from "../store/archive.js";
import type { Db } from "../store/db.js";
import { filesOfSession, type StoredFile } from "../store/files.js";
import { endingsOfSession, observationsOf } from "../store/observations.js";
import { type SessionRow, sessionsIn, turnByFingerprint, turnsOfSession } from "../store/queries.js";
import { stripControls } from "../util/controls.js";
import { isObject } from "../util/json.js";
import { distinct } from "../util/lists.js";
import { escapePattern } from "../util/text.js";
import { candidateLines, hasLines } from "./archive-lines.js";
import { matchDepth, type Pattern, unescaped, withoutEncodedData } from "./pattern.js";
import { type Snippet, snippetOf } from "./snippet.js";
import type { TurnFinder } from "./turn-finder.js";
import { turnFinder } from "./turn-finder.js";

/** Side files' names end alike, so a few characters find the places where any of them may be named. */
const NAME_ENDING_CHARACTERS = 3;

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

interface MatchedText {
  /** Where the text lies in its record. Its key or its neighbours may show it to be a secret. */
  field?: { holder: object; key: string };
  /** The whole text that holds the match. */
  text: string;
  /** The levels of JSON's escapes that hide the match in it. */
  depth: number;
}

interface Match extends MatchedText {
  file: StoredFile | undefined;
  turn: string | null;
  isEcho: boolean;
  count: number;
}

/** Told, in a sentence, of each file that could be searched only in part. */
export type OnDamage = (message: string) => void;

function tellOnStderr(message: string): void {
  process.stderr.write(`${stripControls(message)}\n`);
}

function damageMessage(file: StoredFile, loss: Loss): string {
  const part = `${file.session_id}: part of ${path.posix.basename(file.name)}`;
  return loss === "hole"
    ? `${part} was lost to damage, and could not be searched.`
    : `${part} is damaged, and could not be searched. Run "session-recorder doctor --fix".`;
}

/** Each session that has a match, once, with its first match in each turn. Those with files come first, in order. */
export async function* matchingSessions(
  db: Db,
  rows: readonly SessionRow[],
  pattern: Pattern,
  onDamage: OnDamage = tellOnStderr,
): AsyncGenerator<[SessionRow, Match[]]> {
  // A journal has every record of its snapshots, and knows their turns.
  const files = rows
    .flatMap((row) => filesOfSession(db, row.harness, row.session_id))
    .filter(({ format }) => format !== "snapshot");
  const lastFiles = new Map(files.map((file) => [file.session, file]));
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  let [found, damaged] = [new Map<string, Match>(), new Set<StoredFile>()];
  let turnAt: TurnFinder | undefined;
  for await (const { file, lines, lost, isLast } of candidateLines(db, files, pattern.quick)) {
    for (const { offset, text } of lines) {
      const match = matchIn(file, text, pattern);
      if (!match) continue;
      turnAt ??= turnFinder(db, file);
      const turn = turnAt(offset);
      const key = `${turn ?? file.path} ${match.isEcho}`;
      const known = found.get(key);
      if (!known) found.set(key, { ...match, file, turn, count: 1 });
      else if (known.file === file) known.count++;
    }
    if (lost && lost !== "forgotten" && !damaged.has(file)) {
      damaged.add(file);
      onDamage(damageMessage(file, lost));
    }
    if (isLast) turnAt = undefined;
    if (!isLast || lastFiles.get(file.session) !== file) continue;
    const matches = [...found.values(), ...matchesOutsideFiles(db, file.session, pattern, damaged.size > 0)];
    if (matches.length > 0) yield [rowsById.get(file.session) as SessionRow, matches];
    [found, damaged] = [new Map(), new Set()];
  }
  for (const row of rows.filter(({ id }) => !lastFiles.has(id))) {
    const matches = matchesOutsideFiles(db, row.id, pattern, false);
    if (matches.length > 0) yield [row, matches];
  }
}

/** Recovered prompts, replies that only a hook saw, titles, and turns that can be read though their bytes cannot. */
function matchesOutsideFiles(db: Db, session: number, pattern: Pattern, isDamaged: boolean): Match[] {
  const turns = isDamaged ? turnsOfSession(db, session) : observationsOf(db, session, "turn").map(({ data }) => data);
  const texts = [
    ...observationsOf(db, session, "prompt").map(({ key, data }) => ({ turn: key, text: data.text })),
    ...endingsOfSession(db, session).map(({ turn, data }) => ({ turn, text: data.reply })),
    ...observationsOf(db, session, "title").map(({ data }) => ({ turn: null, text: data })),
    ...turns.flatMap((turn) => textsOf(turn).map((text) => ({ turn: turn.fingerprint, text }))),
  ];
  return texts.flatMap((it) => {
    const depth = matchDepth(it.text, pattern);
    return depth === undefined ? [] : { ...it, depth, file: undefined, isEcho: false, count: 1 };
  });
}

function textsOf(turn: RawTurn): string[] {
  return [turn.request, ...turn.followups, turn.response, ...turn.commands, ...turn.files, ...turn.files_read];
}

/** Looks in what a record's texts say, not in how JSON spells them. */
function matchIn(file: StoredFile, line: string, pattern: Pattern): (MatchedText & { isEcho: boolean }) | undefined {
  const harness = harnessNamed(file.harness);
  const isJson = hasLines(file) || file.format === "document";
  const { records, damaged } = isJson ? readLine(line, harness.parser.isRecord) : { records: [], damaged: true };
  for (const record of records) {
    const found = findText(record, pattern);
    if (found) return { ...found, isEcho: harness.parser.isEcho(record) };
  }
  // Keys, numbers and damaged records are only in the line itself.
  const depth = matchDepth(line, pattern);
  return depth === undefined ? undefined : { text: line, depth, isEcho: !damaged };
}

/** The first text in a record that matches. */
function findText(record: unknown, pattern: Pattern): MatchedText | undefined {
  const stack: [holder: object, key: string, value: unknown][] = [[{ text: record }, "text", record]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [holder, key, value] = next;
    if (typeof value === "string") {
      const depth = matchDepth(value, pattern);
      if (depth !== undefined) return { text: value, depth, field: { holder, key } };
    } else if (isObject(value) || Array.isArray(value)) {
      for (const entry of Object.entries(value).reverse()) stack.push([value, ...entry]);
    }
  }
  return undefined;
}

/** A large tool output lies in a side file, and belongs to the first turn whose record names that file. */
async function turnsNaming(db: Db, row: SessionRow, sideFiles: StoredFile[]): Promise<Map<string, string>> {
  const turns = new Map<string, string>();
  const names = new Set(sideFiles.map((file) => path.posix.basename(file.name)));
  if (names.size === 0) return turns;
  const endings = distinct([...names].map((name) => escapePattern(name.slice(-NAME_ENDING_CHARACTERS)))).join("|");
  const lengths = distinct([...names].map((name) => name.length));
  const namesIn = (text: string): string[] =>
    [...text.matchAll(new RegExp(`(?<=${endings})`, "g"))].flatMap(({ index: end }) =>
      lengths.map((length) => text.slice(end - length, end)).filter((name) => names.has(name) && !turns.has(name)),
    );
  const harness = harnessNamed(row.harness);
  const transcripts = filesOfSession(db, row.harness, row.session_id).filter((file) => file.role !== "side");
  let turnAt: TurnFinder | undefined;
  for await (const { file, lines, isLast } of candidateLines(db, transcripts, new RegExp(endings, "g"))) {
    turnAt ??= turnFinder(db, file);
    for (const { offset, text } of lines) {
      const [turn, named] = [turnAt(offset), namesIn(text)];
      if (!turn || named.length === 0 || readLine(text, harness.parser.isRecord).records.every(harness.parser.isEcho))
        continue;
      for (const name of named) turns.set(name, turn);
    }
    if (isLast) turnAt = undefined;
  }
  return turns;
}

/** A secret is masked as it was written, and then again as it reads with its escapes undone. */
function snippetFor({ text: written, depth, field }: MatchedText, pattern: Pattern): Snippet {
  const text: string = field ? Reflect.get(masked(field.holder), field.key) : written;
  const plain = depth === 0 ? text : unescaped(maskText(text), depth);
  const isShortened = withoutEncodedData(plain, pattern) !== plain;
  return snippetOf([isShortened ? withoutEncodedData(maskText(plain), pattern) : plain], pattern.exact);
}

export async function* grep(
  recordings: Recordings,
  pattern: Pattern,
  scope: Scope,
  onDamage?: OnDamage,
): AsyncGenerator<GrepHit> {
  const { db } = recordings;
  // A fork holds copies of turns that its original has too.
  const reported = new Set<string>();
  for await (const [row, matches] of matchingSessions(db, sessionsIn(db, scope), pattern, onDamage)) {
    const originals = matches.filter((match) => !match.isEcho);
    const sideFiles = matches.flatMap(({ file, turn }) => (!turn && file?.role === "side" ? file : []));
    const naming = await turnsNaming(db, row, sideFiles);
    for (const match of originals.length > 0 ? originals : matches.slice(0, 1)) {
      const { file } = match;
      const fingerprint = match.turn ?? (file && naming.get(path.posix.basename(file.name))) ?? null;
      const turn = fingerprint ? turnByFingerprint(db, fingerprint) : undefined;
      const { harness, session_id, project, started_at } = turn ?? row;
      const isLeftOut = turn?.started_at && !isInPeriod(turn.started_at, scope);
      // A prompt from the history stays on record after a transcript has given its turn.
      const isReplaced = !file && fingerprint && !turn;
      if (isLeftOut || isReplaced || (fingerprint && reported.has(fingerprint))) continue;
      if (fingerprint) reported.add(fingerprint);
      const summary = turn ? recordings.present(turn).summary : null;
      yield {
        fingerprint,
        harness,
        session_id,
        project,
        started_at,
        summary,
        path: file ? pathOnDisk(file) : null,
        matches: match.count,
        ...snippetFor(match, pattern),
      };
    }
  }
}
