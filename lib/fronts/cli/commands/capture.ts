// capture.

import { type Command, Option } from "commander";
import prettyBytes from "pretty-bytes";
import { filesNamed, latestSessionOnDisk } from "../../../capture/backfill.js";
import type { CaptureReport } from "../../../capture/capture.js";
import { runUpkeep } from "../../../capture/upkeep.js";
import { harnessNamed } from "../../../harness/index.js";
import { knownRoots } from "../../../harness/roots.js";
import type { Opener } from "../../../opener.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import { Recordings } from "../../../read/recordings.js";
import { counted } from "../../../util/text.js";
import { type ScopeOptions, scopeOf, withExamples, withProject } from "../options.js";
import { hint, printEach } from "../terminal.js";

export function reportCapture(report: CaptureReport): void {
  for (const problem of report.problems) hint(`Not recorded: ${problem}`);
  if (report.skippedLines > 0)
    hint(
      `Could not parse ${counted(report.skippedLines, "line")}: not a JSON record in UTF-8, or over 64 MiB. Every byte is archived all the same.`,
    );
  if (report.problems.length > 0) process.exitCode = 1;
}

async function runCapture(
  opener: Opener,
  paths: string[],
  flags: ScopeOptions & { allSessions?: boolean; catchUp?: boolean },
): Promise<void> {
  if (flags.catchUp) return runUpkeep(async () => (await opener.open()).upkeep());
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
  const recorder = await opener.open();
  recorder.policy.requireSettings();
  const turnsNow = (): number => recorder.ifWritable((db) => new Recordings(db).count({}).turns) ?? 0;
  const before = turnsNow();
  const report = await recorder.backfill(roots, named ? {} : { project, sessionId }, named);
  reportCapture(report);
  const { storeError } = recorder.writer;
  const result = {
    sessions: report.sessions.size,
    bytes: report.bytes,
    turns: storeError ? null : turnsNow() - before,
  };
  await printEach([result], flags, ({ sessions, bytes, turns }) => {
    if (bytes === 0 && !turns) return "Nothing new to record.";
    const what = `${counted(sessions, "session")} (${prettyBytes(bytes)})`;
    return turns === null
      ? `Recorded ${what} in the JSON fallback.`
      : `Recorded ${counted(turns, "new turn")} from ${what}.`;
  });
  if (storeError) hint(storeError.message);
  if (report.refused.size > 0)
    hint(`Left out ${counted(report.refused.size, "session")}: excluded, forgotten or switched off.`);
  if (report.unplaced.size > 0)
    hint(`Left out ${counted(report.unplaced.size, "file")} of unknown folder, which may be an excluded one.`);
  if (!named && project && report.bytes === 0 && !sessionId && !latestSessionOnDisk(roots, project)) {
    hint(`No transcripts for ${shortPath(project)} were found. Run this in a project's folder, or add --all-projects.`);
  }
}

export function addCaptureCommand(program: Command, opener: Opener): void {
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
    .action(runCapture.bind(null, opener));
}
