// Before a transcript is deleted it is renamed, so that no harness can append between the check and the deletion.
// A journal names the files first. After a crash, whatever is still aside goes back.
import fs from "node:fs";
import path from "node:path";
import { log } from "../home/health.js";
import { inHome } from "../home/places.js";
import { entriesOf, readText, TEMPORARY_SUFFIX, writeAtomically } from "../system/files.js";
import { parseObject } from "../system/json.js";
import { identifyProcess, isRunning, type ProcessId } from "../system/process.js";

interface Journal {
  owner: ProcessId;
  files: string[];
}

export function asideName(file: string, pid: number = process.pid): string {
  return `${file}.aside-${pid}${TEMPORARY_SUFFIX}`;
}

function journalFile(): string {
  return path.join(inHome("cleaning"), `${process.pid}.json`);
}

export function openJournal(files: string[]): void {
  writeAtomically(journalFile(), JSON.stringify({ owner: identifyProcess(process.pid), files } satisfies Journal));
}

export function closeJournal(): void {
  recover(journalFile(), true);
  recoverAsides();
}

/** If the harness has meanwhile started a new file of that name, the old one goes beside it, to be recorded too. */
export function putBack(file: string, pid: number = process.pid): void {
  const aside = asideName(file, pid);
  if (!fs.existsSync(aside)) return;
  const { dir, name, ext } = path.parse(file);
  const target = fs.existsSync(file) ? path.join(dir, `${name}.earlier-${pid}${ext}`) : file;
  fs.renameSync(aside, target);
  if (target !== file) log("note", `${file} was written during a clean. Its earlier content is in ${target}.`);
}

function recover(file: string, isOwn: boolean): void {
  const journal = parseObject(readText(file) ?? "") as Journal | undefined;
  if (journal && !isOwn && isRunning(journal.owner)) return;
  for (const original of journal?.files ?? []) putBack(original, journal?.owner.pid);
  fs.rmSync(file, { force: true });
}

/** Undoes what a killed `clean` left half done. */
export function recoverAsides(): void {
  const folder = inHome("cleaning");
  if (!fs.existsSync(folder)) return;
  for (const { name } of entriesOf(folder)) {
    const isBeingWritten = name.endsWith(TEMPORARY_SUFFIX) && isRunning({ pid: Number.parseInt(name, 10), start: "" });
    if (!isBeingWritten) recover(path.join(folder, name), false);
  }
  if (entriesOf(folder).length === 0) fs.rmSync(folder, { recursive: true, force: true });
}
