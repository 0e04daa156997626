// backup, import and rebuild.
import fs from "node:fs";
import type { Command } from "commander";
import prettyBytes from "pretty-bytes";
import { rebuildInParallel } from "../../capture/parallel.js";
import { backup, importBackup } from "../../retention/backup.js";
import { allFiles } from "../../store/files.js";
import { countTurns } from "../../store/queries.js";
import { expandPath } from "../../system/paths.js";
import { counted } from "../../system/text.js";
import { recorder, withExamples } from "../options.js";
import { printEach, withProgress } from "../terminal.js";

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
  backup(db, file);
  await printEach([{ file, bytes: fs.statSync(file).size, turns: countTurns(db, {}).turns }], flags, (it) => {
    return `Wrote ${counted(it.turns, "turn")} to ${it.file} (${prettyBytes(it.bytes)}). It is not masked: keep it private.`;
  });
}

async function runImport(written: string, flags: Flags): Promise<void> {
  const open = await recorder();
  const db = open.writer();
  const before = countTurns(db, {}).turns;
  await withProgress("Importing", 1, (advance) => importBackup(db, open.policy, expandPath(written), advance));
  const total = countTurns(db, {}).turns;
  await printEach(
    [{ turns: total - before, total }],
    flags,
    (it) => `Imported ${counted(it.turns, "new turn")}. The store holds ${counted(it.total, "turn")}.`,
  );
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
