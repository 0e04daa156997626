// capture, and the backfill that install shares with it.
import fs from "node:fs";
import { type Command, Option } from "commander";
import prettyBytes from "pretty-bytes";
import { everythingChanged, filesNamed, latestSessionOnDisk, recollectedFacts } from "../../capture/backfill.js";
import { type CaptureReport, captureFiles } from "../../capture/capture.js";
import { captureInParallel, isSelected, type Selection } from "../../capture/parallel.js";
import type { Changed } from "../../capture/scan.js";
import { runUpkeep } from "../../capture/upkeep.js";
import { harnessNamed } from "../../harness/index.js";
import { knownRoots, type Root } from "../../harness/roots.js";
import { mark } from "../../home/health.js";
import { inHome } from "../../home/places.js";
import type { Recorder } from "../../recorder.js";
import { countTurns } from "../../store/queries.js";
import { expandPath, shortPath } from "../../system/paths.js";
import { counted } from "../../system/text.js";
import { recorder, type ScopeOptions, scopeOf, withExamples, withProject } from "../options.js";
import { hint, printEach, withProgress } from "../terminal.js";

async function record(open: Recorder, files: Changed[], selection: Selection): Promise<CaptureReport> {
  const total = files.reduce((sum, file) => sum + file.bytes, 0);
  const report = await withProgress("Recording", total, (onBytes) =>
    captureInParallel(open.sink, open.policy, files, selection, onBytes),
  );
  for (const problem of report.problems) hint(`Not recorded: ${problem}`);
  if (report.skippedLines > 0)
    hint(
      `Could not parse ${counted(report.skippedLines, "line")}: not a JSON record in UTF-8, or over 64 MiB. Every byte is archived all the same.`,
    );
  if (report.problems.length > 0) process.exitCode = 1;
  return report;
}

export async function backfill(open: Recorder, roots: Root[], selection: Selection): Promise<CaptureReport> {
  const started = new Date();
  const report = await record(open, everythingChanged(open.sink, roots), selection);
  const facts = recollectedFacts(open.sink, open.policy, roots, (owner) => isSelected(owner, selection));
  await captureFiles(open.sink, open.policy, [], { facts });
  open.compact();
  if (!selection.project && !open.sink.trouble && !fs.existsSync(inHome("lastCatchUp"))) mark("lastCatchUp", started);
  return report;
}

async function runCapture(
  paths: string[],
  flags: ScopeOptions & { allSessions?: boolean; catchUp?: boolean },
): Promise<void> {
  if (flags.catchUp) return runUpkeep(async () => (await recorder()).upkeep());
  const { project } = await scopeOf(flags);
  const roots = knownRoots(flags.harness);
  const named =
    paths.length > 0
      ? filesNamed(
          paths.map((it) => expandPath(it)),
          flags.harness ? [harnessNamed(flags.harness)] : undefined,
        )
      : undefined;
  const sessionId = !named && project && !flags.allSessions ? latestSessionOnDisk(roots, project) : undefined;
  const open = await recorder();
  open.policy.requireSettings();
  const turnsNow = (): number => open.sink.consult((db) => countTurns(db, {}).turns) ?? 0;
  const before = turnsNow();
  const report = await (named ? record(open, named, {}) : backfill(open, roots, { project, sessionId }));
  const { trouble } = open.sink;
  const result = { sessions: report.sessions.size, bytes: report.bytes, turns: trouble ? null : turnsNow() - before };
  await printEach([result], flags, ({ sessions, bytes, turns }) => {
    if (bytes === 0 && !turns) return "Nothing new to record.";
    const what = `${counted(sessions, "session")} (${prettyBytes(bytes)})`;
    return turns === null
      ? `Recorded ${what} in the JSON fallback.`
      : `Recorded ${counted(turns, "new turn")} from ${what}.`;
  });
  if (trouble) hint(trouble.message);
  if (report.refused.size > 0)
    hint(`Left out ${counted(report.refused.size, "session")}: excluded, forgotten or switched off.`);
  if (report.unplaced.size > 0)
    hint(`Left out ${counted(report.unplaced.size, "file")} of unknown folder, which may be an excluded one.`);
  if (!named && project && report.bytes === 0 && !sessionId && !latestSessionOnDisk(roots, project)) {
    hint(`No transcripts for ${shortPath(project)} were found. Run this in a project's folder, or add --all-projects.`);
  }
}

export function addCaptureCommand(program: Command): void {
  withExamples(
    withProject(program.command("capture")),
    "capture",
    "capture --all-projects",
    "capture ~/old-laptop/.claude/projects",
  )
    .description("record the project's latest session, or the given files and folders")
    .argument("[path...]", "transcripts, or folders that hold some")
    .option("--all-sessions", "all of the project's sessions")
    .addOption(new Option("--catch-up").hideHelp())
    .action(runCapture);
}
