// restore, clean and forget.

import { type Command, InvalidArgumentError } from "commander";
import prettyBytes from "pretty-bytes";
import { knownRoots, retentionText } from "../../../harness/roots.js";
import type { Opener } from "../../../opener.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import { resumeLine } from "../../../rescue/resume-line.js";
import { clean } from "../../../retention/clean.js";
import { type Candidate, planClean } from "../../../retention/clean-plan.js";
import { forget, planForget } from "../../../retention/forget.js";
import { restore } from "../../../retention/restore.js";
import { harnessesPresent } from "../../../setup/install/install.js";
import { stripControls } from "../../../util/controls.js";
import { UsageError } from "../../../util/errors.js";
import { groupBy } from "../../../util/lists.js";
import { localTime } from "../../../util/local-time.js";
import { counted, grouped } from "../../../util/text.js";
import { type ScopeOptions, scopeOf, withExamples, withScope } from "../options.js";
import { color, confirm, hint, print, printEach, table, withProgress } from "../terminal.js";

const COPIES_SHOWN = 20;

async function runRestore(
  opener: Opener,
  ids: string[],
  flags: ScopeOptions & { all?: boolean; to?: string },
): Promise<void> {
  if (ids.length > 0 === Boolean(flags.all)) throw new UsageError("Name the sessions to restore, or give --all.");
  const scope = await scopeOf(flags);
  const recordings = await opener.read(flags.all ? scope : {});
  const sessions = flags.all ? scope : ids.map((id) => recordings.find(id).session);
  const results = await restore(recordings, sessions, flags.to === undefined ? undefined : expandPath(flags.to));
  const restored = results.flatMap(({ row, written, present, notes, problems }) => {
    if (problems.length > 0) process.exitCode = 1;
    for (const line of [...notes, ...problems]) hint(`${recordings.shortId(row.session_id)}: ${line}`);
    const hasFiles = written.length + present.length > 0;
    if (!hasFiles && notes.length + problems.length === 0 && !flags.all) {
      hint(`${row.session_id}: only its prompts were recovered, so there is no transcript to restore.`);
      process.exitCode = 1;
    }
    const resume = flags.to === undefined && row.turns > 0 ? resumeLine(recordings, row) : null;
    return hasFiles ? [{ session_id: row.session_id, harness: row.harness, written, present, resume }] : [];
  });
  const shown = flags.all && !flags.json ? restored.filter(({ written }) => written.length > 0) : restored;
  await printEach(shown, flags, ({ session_id, written, present, resume }) => {
    const [first = ""] = written.length > 0 ? written : present;
    const more = written.length > 1 ? ` and ${counted(written.length - 1, "more file")}` : "";
    const what =
      written.length > 0
        ? `Restored ${shortPath(first)}${more}`
        : `${session_id} is already there: ${shortPath(first)}`;
    return resume ? `${what}\n  ${color.bold(resume)}` : what;
  });
  if (shown.length === 0 && flags.all && !process.exitCode)
    hint(recordings.whyEmpty(scope) ?? "Every archived session is on disk already.");
}

function days(text: string): number {
  if (/^\d{1,6}(?:\.\d+)?$/.test(text.trim()) && Number(text) >= 1) return Number(text);
  throw new InvalidArgumentError("Expected a number of days, 1 or more.");
}

function candidateTable(sessions: Candidate[]): string {
  const rows = sessions.map((it) => [
    color.cyan(stripControls(it.session_id)),
    `${it.age_days} d`,
    grouped(it.turns),
    prettyBytes(it.bytes),
    stripControls(shortPath(it.project ?? "")),
  ]);
  return table([["SESSION", "AGE", "TURNS", "SIZE", "PROJECT"].map(color.dim), ...rows], [1, 2, 3]);
}

function sizeOf(sessions: Candidate[]): string {
  return `${counted(sessions.length, "session")} (${prettyBytes(sessions.reduce((sum, session) => sum + session.bytes, 0))})`;
}

async function runClean(
  opener: Opener,
  flags: ScopeOptions & { days: number; apply?: boolean; yes?: boolean },
): Promise<void> {
  const scope = await scopeOf(flags);
  const recorder = await opener.open();
  const roots = knownRoots(flags.harness);
  if (flags.apply) recorder.writable();
  const { sessions, spared } = planClean(await recorder.readAsItIs(), recorder.policy, roots, scope, flags.days);
  for (const [reason, group] of groupBy(spared, (it) => it.reason))
    hint(`Left alone: ${sizeOf(group.map((it) => it.session))}, ${reason}.`);
  if (sessions.length === 0) {
    const where = scope.project ? ` for ${shortPath(scope.project)} (--all-projects looks everywhere)` : "";
    const retention = roots
      .filter(({ harness }) => harnessesPresent().includes(harness))
      .map((root) => `${retentionText(root)}.`);
    return hint([`No transcripts older than ${counted(flags.days, "day")} to clean${where}.`, ...retention].join("\n"));
  }
  if (!flags.json) print(candidateTable(sessions));
  if (!flags.apply) {
    if (flags.json) await printEach(sessions, flags, String);
    return hint(`\nThis is a preview. Add --apply to archive, verify and delete ${sizeOf(sessions)}.`);
  }
  if (!(await confirm(`Delete the transcripts of ${sizeOf(sessions)}? The store will hold the only copy.`, flags)))
    return;
  const total = sessions.reduce((sum, session) => sum + session.bytes, 0);
  const results = await withProgress("Verifying", total, (advance) =>
    clean(recorder.writer, recorder.policy, sessions, advance),
  );
  for (const { session, problem } of results.filter((result) => result.problem)) {
    hint(`Kept ${session.session_id}: ${problem}.`);
    process.exitCode = 1;
  }
  const deleted = results.filter((result) => !result.problem).map((result) => result.session);
  if (flags.json)
    await printEach(
      results.map(({ session, problem }) => ({ ...session, deleted: !problem })),
      flags,
      String,
    );
  else print(`\nVerified and deleted ${sizeOf(deleted)}. "session-recorder restore ID" brings one back.`);
}

interface ForgetFlags extends ScopeOptions {
  matching?: string;
  yes?: boolean;
}

async function runForget(opener: Opener, ids: string[], flags: ForgetFlags): Promise<void> {
  if (flags.project === "") throw new UsageError("--project needs a folder.");
  if (ids.length === 0 && !flags.project && !flags.until && flags.matching === undefined) {
    throw new UsageError("Say what to forget: session ids, --project DIR, --until WHEN or --matching TEXT.");
  }
  const recorder = await opener.open();
  await recorder.catchUp();
  const [store, recordings] = [recorder.writable(), await recorder.readAsItIs()];
  const folder = flags.project && expandPath(flags.project);
  const plan = await planForget(store, { ids, folder, matching: flags.matching, scope: await scopeOf(flags) });
  if (folder && plan.visitors.length > 0) {
    const visitors = plan.visitors.map((it) => recordings.shortId(it.session_id)).join(" ");
    hint(
      `Left alone: ${counted(plan.visitors.length, "session")} that began elsewhere and entered ${shortPath(folder)} later. To remove those too: session-recorder forget ${visitors}`,
    );
  }
  if (plan.sessions.length === 0)
    return hint(
      `No recorded session matches${flags.until && !flags.project && !flags.allProjects ? " in this project (--all-projects looks everywhere)" : ""}.`,
    );
  const sessions = plan.sessions.map(({ row, forkOf }) => ({ ...recordings.describe(row), fork_of: forkOf ?? null }));
  const rows = sessions.map((it) => [
    color.cyan(stripControls(it.session_id)),
    localTime(it.ended_at),
    grouped(it.turns),
    stripControls(shortPath(it.project ?? "")),
    stripControls(it.fork_of ? `a fork of ${it.fork_of}` : it.title),
  ]);
  if (flags.json) await printEach(sessions, flags, String);
  else print(table([["SESSION", "LAST ACTIVE", "TURNS", "PROJECT", "TITLE"].map(color.dim), ...rows], [2]));
  if (plan.copies.length > 0) {
    const more = plan.copies.length > COPIES_SHOWN ? [`and ${plan.copies.length - COPIES_SHOWN} more`] : [];
    const lines = [
      "\nThese stay on disk, as do your backups. Delete them yourself if they must go:",
      ...plan.copies.slice(0, COPIES_SHOWN),
      ...more,
    ];
    (flags.json ? hint : print)(stripControls(lines.join("\n  ")));
  }
  const live = sessions.filter((it) => it.state === "live").map((it) => it.session_id);
  const stillRunning = live.length > 0 ? ` Still running: ${live.join(", ")}.` : "";
  (flags.json ? hint : print)(
    stripControls(`\nA forgotten session is not recorded again, even if it goes on or is resumed.${stillRunning}`),
  );
  if (!(await confirm(`Forget ${counted(sessions.length, "session")} for good?`, flags))) return;
  if (!forget(store, plan))
    throw new Error(
      'The sessions are gone, but another program is reading the store and keeps their old pages alive. Close it, then run "session-recorder doctor --fix".',
    );
  hint(`Forgot ${counted(sessions.length, "session")}.`);
}

export function addRetentionCommands(program: Command, opener: Opener): void {
  withExamples(
    withScope(program.command("restore")),
    "restore 3f9a12c4",
    "restore --all --all-projects --to ~/transcripts",
  )
    .description("put transcripts back, so that the harness can resume them")
    .argument("[session...]", "session ids or unique prefixes")
    .option("--all", "every session of the project")
    .option("--to <dir>", "write every archived file there instead, earlier generations included")
    .action(runRestore.bind(null, opener));
  withExamples(withScope(program.command("clean")), "clean --all-projects", "clean --days 14 --all-projects --apply")
    .description("free disk space: preview, or archive, verify and delete old transcripts")
    .option("--days <days>", "only sessions whose last record is older", days, 30)
    .option("--apply", "delete them, after a confirmation")
    .option("-y, --yes", "do not ask")
    .action(runClean.bind(null, opener));
  withExamples(
    withScope(program.command("forget")),
    "forget 3f9a12c4",
    'forget --matching "sk-live-…"',
    "forget --project ~/client-work",
    "forget --until 2026-06-30 --all-projects",
  )
    .description("remove whole sessions from the store for good")
    .argument("[session...]", "session ids or unique prefixes")
    .option("--matching <text>", "sessions that hold this exact text, in any project")
    .option("-y, --yes", "do not ask")
    .action(runForget.bind(null, opener));
}
