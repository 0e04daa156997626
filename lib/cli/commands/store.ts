// backup, import and rebuild.
import fs from "node:fs";
import type { Command } from "commander";
import prettyBytes from "pretty-bytes";
import { rebuildInParallel } from "../../capture/parallel.js";
import { backup, type Imported, importBackup } from "../../retention/backup.js";
import { lossesIn, namedSessions } from "../../retention/losses.js";
import { allFiles } from "../../store/files.js";
import { countTurns } from "../../store/queries.js";
import { expandPath } from "../../system/paths.js";
import { counted } from "../../system/text.js";
import { recorder, withExamples } from "../options.js";
import { hint, printEach, withProgress } from "../terminal.js";

interface Flags {
  json?: boolean;
}

async function runBackup(written: string, flags: Flags): Promise<void> {
  const file = expandPath(written);
  const open = await recorder();
  await open.catchUp();
  const { trouble } = open.sink;
  // Without the store, a backup would hold only the fallback's turns, and look whole.
  if (trouble && ["addon", "damaged", "outdated"].includes(trouble.trouble)) throw trouble;
  const db = await open.reader();
  const damaged = await backup(db, file);
  await printEach([{ file, bytes: fs.statSync(file).size, turns: countTurns(db, {}).turns }], flags, (it) => {
    return `Wrote ${counted(it.turns, "turn")} to ${it.file} (${prettyBytes(it.bytes)}). It is not masked: keep it private.`;
  });
  const losses = lossesIn(db);
  if (losses.length > 0) hint(`Like the store, it lacks what earlier damage cost ${namedSessions(losses)}.`);
  if (damaged.length > 0)
    throw new Error(
      `The backup is damaged: bytes of ${namedSessions(damaged)} cannot be read. Keep your earlier backups, and run "session-recorder doctor --fix".`,
    );
}

async function runImport(written: string, flags: Flags): Promise<void> {
  const open = await recorder();
  const db = open.writer();
  const before = countTurns(db, {}).turns;
  const file = expandPath(written);
  const imported = await withProgress("Importing", 1, (advance) => importBackup(db, open.policy, file, advance));
  reportImport(file, imported);
  const total = countTurns(db, {}).turns;
  await printEach(
    [{ turns: Math.max(0, total - before + imported.forgotten.reduce((sum, row) => sum + row.turns, 0)), total }],
    flags,
    (it) => `Imported ${counted(it.turns, "new turn")}. The store holds ${counted(it.total, "turn")}.`,
  );
}

function reportImport(file: string, { wasUnreadable, damaged, losses, forgotten }: Imported): void {
  if (forgotten.length > 0) hint(`Forgot ${namedSessions(forgotten)}, which the other store had forgotten.`);
  if (wasUnreadable) hint(`${file} is damaged. All that could be read of it was imported.`);
  if (damaged.length > 0) hint(`In ${file}, bytes of ${namedSessions(damaged)} are damaged.`);
  for (const { session_id, text } of losses) hint(`${session_id}: ${text}.`);
  if (wasUnreadable || damaged.length > 0) process.exitCode = 1;
}

async function runRebuild(flags: Flags): Promise<void> {
  const db = (await recorder()).writer();
  const total = allFiles(db).reduce((sum, file) => sum + file.size, 0);
  await withProgress("Rebuilding", total, (advance) => rebuildInParallel(db, advance));
  await printEach(
    [countTurns(db, {})],
    flags,
    (it) => `Rebuilt ${counted(it.turns, "turn")} in ${counted(it.sessions, "session")} from the archive.`,
  );
}

export function addStoreCommands(program: Command): void {
  const add = (name: string, description: string, example: string): Command =>
    withExamples(program.command(name), example).description(description).option("--json", "one JSON object per line");
  add("backup <file>", "write a consistent copy of the store", "backup ~/recorder-backup.db").action(runBackup);
  add("import <file>", "merge a backup into the store; safe to repeat", "import ~/recorder-backup.db").action(
    runImport,
  );
  add("rebuild", "derive the turns and the index again from the archive", "rebuild").action(runRebuild);
}
