// Before a transcript is deleted it is renamed, so that no harness can append between the check and the deletion.
// A journal names the files first. After a crash, whatever is still aside goes back.
import fs from "node:fs";
import path from "node:path";
import { log } from "../home/health.js";
import { inHome } from "../home/places.js";
import { entriesOf, readText, TEMPORARY_SUFFIX, writeAtomically } from "../platform/files.js";
import { identifyProcess, livenessOf, type ProcessId } from "../platform/process.js";
import { parseObject } from "../util/json.js";

/** A `clean` that cannot be seen from here, as from a container, counts as running this long after it began. */
const LONGEST_CLEAN_MS = 3_600_000;

interface Journal {
  owner: ProcessId;
  files: string[];
}

export function pendingName(file: string, pid: number = process.pid): string {
  return `${file}.aside-${pid}${TEMPORARY_SUFFIX}`;
}

function journalFile(): string {
  return path.join(inHome("cleaning"), `${process.pid}.json`);
}

export function beginDeletes(files: string[]): void {
  writeAtomically(journalFile(), JSON.stringify({ owner: identifyProcess(process.pid), files } satisfies Journal));
}

export function endDeletes(): void {
  recover(journalFile(), true);
  undoPendingDeletes();
}

/** If the harness has meanwhile started a new file of that name, the old one goes beside it, to be recorded too. */
export function putBack(file: string, pid: number = process.pid): void {
  const aside = pendingName(file, pid);
  if (!fs.existsSync(aside)) return;
  const { dir, name, ext } = path.parse(file);
  const target = fs.existsSync(file) ? path.join(dir, `${name}.earlier-${pid}${ext}`) : file;
  fs.renameSync(aside, target);
  if (target !== file) log("note", `${file} was written during a clean. Its earlier content is in ${target}.`);
}

function mayStillRun(owner: ProcessId, journal: string): boolean {
  const liveness = livenessOf(owner);
  if (liveness !== "unknown") return liveness === "running";
  return Date.now() - (fs.statSync(journal, { throwIfNoEntry: false })?.mtimeMs ?? 0) < LONGEST_CLEAN_MS;
}

function recover(file: string, isOwn: boolean): void {
  const journal = parseObject(readText(file) ?? "") as Journal | undefined;
  if (journal && !isOwn && mayStillRun(journal.owner, file)) return;
  for (const original of journal?.files ?? []) putBack(original, journal?.owner.pid);
  fs.rmSync(file, { force: true });
}

/** Undoes what a killed `clean` left half done. */
export function undoPendingDeletes(): void {
  const folder = inHome("cleaning");
  if (!fs.existsSync(folder)) return;
  for (const { name } of entriesOf(folder)) {
    const file = path.join(folder, name);
    const writer = { pid: Number.parseInt(name, 10), start: "" };
    if (!name.endsWith(TEMPORARY_SUFFIX) || !mayStillRun(writer, file)) recover(file, false);
  }
  if (entriesOf(folder).length === 0) fs.rmSync(folder, { recursive: true, force: true });
}
