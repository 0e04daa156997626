// backup, import, rebuild and move.

import fs from "node:fs";
import type { Command } from "commander";
import prettyBytes from "pretty-bytes";
import { identifyProjects, moveByHand } from "../../../capture/moves.js";
import type { Opener } from "../../../opener.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import { backup, type Imported, importBackup } from "../../../retention/backup.js";
import { namedSessions } from "../../../retention/losses.js";
import { counted } from "../../../util/text.js";
import { withExamples } from "../options.js";
import { hint, printEach, withProgress } from "../terminal.js";

interface Flags {
  json?: boolean;
}

async function runBackup(opener: Opener, written: string, flags: Flags): Promise<void> {
  const file = expandPath(written);
  const recorder = await opener.open();
  await recorder.catchUp();
  const { storeError } = recorder.writer;
  // Without the store, a backup would hold only the fallback's turns, and look whole.
  if (storeError && ["addon", "damaged", "outdated"].includes(storeError.kind)) throw storeError;
  recorder.ifWritable(identifyProjects);
  const recordings = await recorder.readAsItIs();
  const { damaged, losses } = await backup(recordings, file);
  await printEach([{ file, bytes: fs.statSync(file).size, turns: recordings.count({}).turns }], flags, (it) => {
    return `Wrote ${counted(it.turns, "turn")} to ${it.file} (${prettyBytes(it.bytes)}). It is not masked: keep it private.`;
  });
  if (losses.length > 0) hint(`Like the store, it lacks what earlier damage cost ${namedSessions(losses)}.`);
  if (damaged.length > 0)
    throw new Error(
      `The backup is damaged: bytes of ${namedSessions(damaged)} cannot be read. Keep your earlier backups, and run "session-recorder doctor --fix".`,
    );
}

async function runImport(opener: Opener, written: string, flags: Flags): Promise<void> {
  const recorder = await opener.open();
  const [store, recordings] = [recorder.writable(), await recorder.readAsItIs()];
  const before = recordings.count({}).turns;
  const file = expandPath(written);
  const imported = await withProgress("Importing", 1, (advance) => importBackup(store, recorder.policy, file, advance));
  reportImport(file, imported);
  const total = recordings.count({}).turns;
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

async function runRebuild(opener: Opener, flags: Flags): Promise<void> {
  const recorder = await opener.open();
  await recorder.rebuild("Rebuilding", { reindex: true });
  const recordings = await recorder.readAsItIs();
  await printEach(
    [recordings.count({})],
    flags,
    (it) => `Rebuilt ${counted(it.turns, "turn")} in ${counted(it.sessions, "session")} from the archive.`,
  );
}

async function runMove(opener: Opener, old: string, now: string, flags: Flags): Promise<void> {
  const [from, to] = [expandPath(old), expandPath(now)];
  const recorder = await opener.open();
  recorder.policy.requireSettings();
  await recorder.catchUp();
  const turns = moveByHand(recorder.writable(), recorder.policy, from, to);
  if (turns === undefined)
    throw new Error(
      `No project is recorded in ${shortPath(from)}. "session-recorder sessions --all-projects --json" names their folders.`,
    );
  await printEach(
    [{ from, to, turns }],
    flags,
    (it) => `Moved ${counted(it.turns, "turn")} from ${shortPath(it.from)} to ${shortPath(it.to)}.`,
  );
}

export function addStoreCommands(program: Command, opener: Opener): void {
  const add = (name: string, description: string, example: string): Command =>
    withExamples(program.command(name), example).description(description).option("--json", "one JSON object per line");
  add("backup <file>", "write a consistent copy of the store", "backup ~/recorder-backup.db").action(
    runBackup.bind(null, opener),
  );
  add("import <file>", "merge a backup into the store; safe to repeat", "import ~/recorder-backup.db").action(
    runImport.bind(null, opener),
  );
  add("move <old> <new>", "say that a project's folder has moved", "move ~/notes ~/journal").action(
    runMove.bind(null, opener),
  );
  add("rebuild", "derive the turns and the index again from the archive", "rebuild").action(
    runRebuild.bind(null, opener),
  );
}
