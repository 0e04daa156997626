// Puts archived files back, where their harness resumes them or in a folder of the person's choice.

import fs from "node:fs";
import path from "node:path";
import pMap from "p-map";
import { readBatches } from "../derive/batch.js";
import { NEWLINE } from "../derive/lines.js";
import type { FreshnessMark, Harness } from "../harness/harness.js";
import { harnessNamed } from "../harness/index.js";
import { knownRoots } from "../harness/roots.js";
import { START } from "../model/file.js";
import type { Scope } from "../model/scope.js";
import type { SessionName } from "../model/turn.js";
import { isWithin, makePrivateFolder, PRIVATE_FILE, realPath, temporaryName } from "../platform/files.js";
import type { Recordings } from "../read/recordings.js";
import { relocatedTranscript } from "../rescue/resume-line.js";
import { archivedPieces, archivedSource, crcOfPrefix, lossError } from "../store/archive.js";
import type { Db } from "../store/db.js";
import { turnsInFile } from "../store/drafts.js";
import { filesOfSession, type StoredFile } from "../store/files.js";
import { hasHoles } from "../store/holes.js";
import { sessionDependencies } from "../store/maintenance.js";
import { type SessionRow, sessionNamed, sessionsIn } from "../store/queries.js";
import { errorMessage } from "../util/errors.js";
import { groupBy } from "../util/lists.js";
import { counted } from "../util/text.js";
import { CONCURRENCY, compareWithArchive } from "./compare.js";
import { describeHoles, describeLostTranscript, incompleteFiles } from "./losses.js";

export interface Restored {
  row: SessionRow;
  written: string[];
  /** Already there, with everything that the archive has. */
  present: string[];
  notes: string[];
  problems: string[];
}

/** The sessions, and every session whose files one of them cannot be resumed without. */
function withDependencies(db: Db, rows: readonly SessionRow[]): SessionRow[] {
  const dependencies = groupBy(sessionDependencies(db), (it) => it.session);
  const all = new Map(rows.map((row) => [row.id, row]));
  for (const row of all.values()) {
    for (const { needs } of dependencies.get(row.id) ?? []) {
      const needed = sessionNamed(db, row.harness, needs);
      if (needed && !all.has(needed.id)) all.set(needed.id, needed);
    }
  }
  return [...all.values()];
}

/** `sessions` are named ones, or all in a scope. */
export function restore(
  recordings: Recordings,
  sessions: SessionName[] | Scope,
  to: string | undefined,
): Promise<Restored[]> {
  const { db } = recordings;
  const asked = Array.isArray(sessions) ? sessions.map((it) => recordings.rowOf(it)) : sessionsIn(db, sessions);
  const rows = withDependencies(db, asked);
  const roots = knownRoots();
  const listed = to ? [] : roots.filter(({ harness }) => rows.some((row) => row.harness === harness.name));
  const onDisk = groupBy(
    listed.flatMap(({ harness, root }) => harness.source.list(root).files),
    (file) => path.basename(file),
  );
  const restoreOne = async (row: SessionRow): Promise<Restored> => {
    const result: Restored = { row, written: [], present: [], notes: [], problems: [] };
    const files = filesOfSession(db, row.harness, row.session_id);
    const ownRoots = roots.filter(({ harness }) => harness.name === row.harness).map(({ root }) => root);
    try {
      const lost = describeLostTranscript(db, row, files);
      if (lost) result.problems.push(`Its turns can still be read, but ${lost}.`);
      const own = files.filter((file) => file.format !== "journal");
      await (to ? writeOut(db, own, to, result) : putInPlace(recordings, own, { roots: ownRoots, onDisk }, result));
    } catch (error) {
      result.problems.push(errorMessage(error));
    }
    return result;
  };
  return pMap(rows, restoreOne, { concurrency: CONCURRENCY });
}

/** Each file that the session had, as its generations, the newest last. `folderOf` keeps files of one name apart. */
function lineages(files: StoredFile[], folderOf: (file: StoredFile) => string = () => ""): StoredFile[][] {
  const placeOf = (file: StoredFile): string => path.join(folderOf(file), file.name);
  const shortPlaceOf = (file: StoredFile): string => path.join(folderOf(file), path.basename(file.name));
  const latest = files.filter((file) => file.current);
  const places = new Set(latest.map(placeOf));
  // A generation from before a move has the old folder in its name.
  const moved = new Map(latest.toReversed().map((file) => [shortPlaceOf(file), placeOf(file)]));
  const heirOf = (file: StoredFile): string =>
    places.has(placeOf(file)) ? placeOf(file) : (moved.get(shortPlaceOf(file)) ?? placeOf(file));
  return [...groupBy(files, heirOf).values()].map((generations) =>
    generations.sort((a, b) => a.current - b.current || a.id - b.id),
  );
}

/** Leaves out the generations with holes that a whole one makes up for. */
function withoutSuperseded(db: Db, generations: StoredFile[]): StoredFile[] {
  const incomplete = incompleteFiles(db, generations);
  return generations.filter((file) => incomplete.includes(file) || !hasHoles(db, file.id));
}

async function writeOut(db: Db, files: StoredFile[], folder: string, result: Restored): Promise<void> {
  for (const generations of lineages(files).map((it) => withoutSuperseded(db, it))) {
    for (const [index, file] of generations.entries()) {
      const generation = index === generations.length - 1 ? "" : `.generation-${index + 1}`;
      const isWhole = !hasHoles(db, file.id);
      const name = `${file.name}${generation}${isWhole ? "" : ".incomplete"}`;
      if (!isWhole) result.problems.push(`${name} is incomplete: ${describeHoles(db, file)}.`);
      await place(db, file, { folder, name, isExact: true }, result);
    }
  }
}

interface Surroundings {
  /** The harness's folders on this machine. The first is its usual one. */
  roots: string[];
  /** Its transcripts, by file name. */
  onDisk: Map<string, string[]>;
}

async function putInPlace(
  recordings: Recordings,
  files: StoredFile[],
  { roots, onDisk }: Surroundings,
  result: Restored,
): Promise<void> {
  const [{ db }, harness] = [recordings, harnessNamed(result.row.harness)];
  const rootOf = (file: StoredFile): string =>
    roots.find((it) => isWithin(it, file.path)) ?? secondRootOf(file, files) ?? harness.root();
  const choices = lineages(files, rootOf).flatMap((lineage) => {
    const generations = withoutSuperseded(db, lineage);
    const newest = generations.at(-1) as StoredFile;
    const root = rootOf(newest);
    const whole = generations.filter((it) => !hasHoles(db, it.id));
    for (const file of generations.filter((it) => !whole.includes(it)))
      result.problems.push(`Not restored: ${describeHoles(db, file)}. --to DIR writes what is left.`);
    // An earlier generation in its place would pass for the whole session.
    if (!whole.includes(newest)) return [];
    const file = fullestOf(db, whole, result);
    if (newest.role === "main" && whole.filter((it) => it.current).length > 1)
      result.notes.push(`${path.basename(newest.name)} was continued in several places. --to DIR writes them all.`);
    const name = harness.resume.restoreName
      ? harness.resume.restoreName(root, {
          ...relocatedTranscript(recordings, newest),
          turns: turnsOf(db, file).length,
        })
      : newest.name;
    if (name === null)
      result.notes.push(
        `${path.basename(newest.name)} holds no conversation, and was left out: ${harness.label} would delete the session for it.`,
      );
    return name === null ? [] : [{ file, root, name }];
  });
  const transcripts = choices.filter((choice) => choice.file.role === "main");
  // Side files are of no use without their transcript.
  if (transcripts.length === 0 && result.problems.length > 0) return;
  const movedFrom = new Set<string>();
  for (const { file, root, name } of transcripts) {
    const others = (onDisk.get(path.basename(file.name)) ?? []).filter(
      (other) => isWithin(root, other) || !transcripts.some((it) => isWithin(it.root, other)),
    );
    // After a move the harness looks under the new folder's name, and does not see a copy under the old one.
    const hasMoved = name !== file.name && relocatedTranscript(recordings, file).cwd !== file.cwd;
    const elsewhere =
      hasMoved || fs.existsSync(path.join(root, name)) ? undefined : await findElsewhere(db, file, files, others);
    if (!elsewhere) continue;
    // A second copy would leave the harness with two sessions of one id.
    result.present.push(elsewhere);
    result.notes.push(`The session now lives in ${elsewhere}, so nothing was written.`);
    movedFrom.add(root);
  }
  for (const { file, root, name } of choices)
    if (!movedFrom.has(root)) await place(db, file, { folder: root, name, harness }, result);
}

/** The config folder of a session's second copy, where that folder still exists but nothing names it any more. */
function secondRootOf(file: StoredFile, files: StoredFile[]): string | undefined {
  const rootIn = ({ path: at, name }: StoredFile): string | undefined =>
    at.endsWith(path.normalize(`/${name}`)) ? at.slice(0, -name.length - 1) : undefined;
  const root = rootIn(file);
  if (!root || !fs.existsSync(path.join(root, file.name.split("/")[0] ?? ""))) return undefined;
  return files.some((it) => it.current && it.role === "main" && rootIn(it) !== root) ? root : undefined;
}

/** A file of the same name in another folder is this session, unless the archive knows it as a different file. */
async function findElsewhere(
  db: Db,
  file: StoredFile,
  files: StoredFile[],
  namesakes: string[],
): Promise<string | undefined> {
  for (const other of namesakes) {
    const isArchivedApart = files.some((it) => it.current && it.path === other && it.id !== file.id);
    if (!isArchivedApart || (await compareWithArchive(db, file, other)) !== "different") return other;
  }
  return undefined;
}

/** A snapshot's turns are derived from its journal, which does not say which snapshot had them. */
function turnsOf(db: Db, file: StoredFile): string[] {
  if (file.format !== "snapshot") return turnsInFile(db, file.id);
  const batches = [...readBatches({ ...file, format: "document" }, archivedSource(db, file), START)];
  return batches.flatMap(({ events }) => events.flatMap(({ key, event }) => (event.kind === "request" ? key : [])));
}

/** The newest generation, unless it lacks turns that an earlier and fuller one has. */
function fullestOf(db: Db, generations: StoredFile[], result: Restored): StoredFile {
  const newest = generations.at(-1) as StoredFile;
  if (generations.length === 1 || newest.role === "side") return newest;
  const ranked = generations.map((file) => ({ file, turns: turnsOf(db, file) }));
  const kept = new Set(ranked.at(-1)?.turns);
  const best = ranked.sort((a, b) => b.turns.length - a.turns.length || b.file.size - a.file.size)[0];
  if (!best || best.file === newest) return newest;
  const lacking = best.turns.filter((turn) => !kept.has(turn)).length;
  const isMerelyCut =
    lacking === 0 && newest.size < best.file.size && crcOfPrefix(db, best.file, newest.size) === newest.crc;
  if (lacking === 0 && !isMerelyCut) return newest;
  const lack = lacking > 0 ? `lacks ${counted(lacking, "earlier turn")}` : "is cut short";
  result.notes.push(
    `The newest generation of ${path.basename(newest.name)} ${lack}, so the fullest was chosen. --to DIR writes them all.`,
  );
  return best.file;
}

interface Destination {
  folder: string;
  name: string;
  /** Only the same bytes count as being there already. */
  isExact?: boolean;
  harness?: Harness;
}

/** An existing file is replaced only if it is a beginning of the archived one. */
async function place(
  db: Db,
  file: StoredFile,
  { folder, name, isExact, harness }: Destination,
  result: Restored,
): Promise<void> {
  const target = path.join(folder, name);
  // Names come from the store, which may have been imported. The harness's top folders may be links, but nothing below.
  const top = path.join(folder, harness ? (name.split("/")[0] ?? "") : "");
  const link = fs.lstatSync(target, { throwIfNoEntry: false });
  const isSafe =
    !name.split(/[\\/]/).includes("..") &&
    isWithin(realPath(top), realPath(target)) &&
    (!harness || harness.source.folders.includes(path.basename(top)));
  const comparison = link && (hasHoles(db, file.id) ? "different" : await compareWithArchive(db, file, target));
  if (comparison === "same" || (comparison === "longer" && !isExact)) result.present.push(target);
  else if (!isSafe || link?.isSymbolicLink())
    result.problems.push(`${target} leads outside ${folder}, so it was not written.`);
  else if (comparison === undefined || comparison === "shorter") {
    await write(db, file, target, harness?.resume.freshnessMark?.(folder, file, file.last_at));
    result.written.push(target);
  } else
    result.problems.push(
      `${target} exists with other content, and was left alone. Move it away, or use --to with a new folder.`,
    );
}

/** The new file's time is now, which keeps Claude Code's sweep off it for a whole retention period. */
async function write(db: Db, file: StoredFile, target: string, mark: FreshnessMark | undefined): Promise<void> {
  const temporary = temporaryName(target);
  makePrivateFolder(path.dirname(target));
  const descriptor = fs.openSync(temporary, "wx", PRIVATE_FILE);
  try {
    let endsInNewline = true;
    try {
      for await (const { bytes, lost } of archivedPieces(db, [file], { goesPastLoss: true })) {
        if (lost && lost !== "hole") throw lossError(lost);
        // The records on either side of a hole must not run into one another.
        fs.writeFileSync(descriptor, lost ? "\n" : bytes);
        endsInNewline = bytes.at(-1) === NEWLINE;
      }
      if (mark && "append" in mark) fs.writeFileSync(descriptor, `${endsInNewline ? "" : "\n"}${mark.append}`);
    } finally {
      fs.closeSync(descriptor);
    }
    if (mark && "replace" in mark)
      fs.writeFileSync(temporary, fs.readFileSync(temporary, "latin1").replace(...mark.replace), "latin1");
    fs.renameSync(temporary, target);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
