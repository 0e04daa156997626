// install, uninstall and doctor.

import { type Command, Option } from "commander";
import { knownRoots } from "../../../harness/roots.js";
import { homeFolder } from "../../../home/places.js";
import type { Opener } from "../../../opener.js";
import { placeOf } from "../../../platform/checkouts.js";
import { shortPath } from "../../../platform/paths.js";
import { examine } from "../../../setup/doctor/checks.js";
import type { Finding } from "../../../setup/doctor/finding.js";
import { type Fixed, fix } from "../../../setup/doctor/fix.js";
import { IMPORT_BACKUP } from "../../../setup/doctor/loss-checks.js";
import { type InstallResult, install, uninstall } from "../../../setup/install/install.js";
import { installCommand } from "../../../setup/install/runtime.js";
import { stripControls } from "../../../util/controls.js";
import { counted } from "../../../util/text.js";
import { harnessOption, withExamples } from "../options.js";
import { block, color, hint, print, printEach } from "../terminal.js";
import { reportCapture } from "./capture.js";

interface InstallFlags {
  scope: "user" | "local";
  harness?: string;
  backfill: boolean;
  recall?: boolean;
  mcp?: boolean;
  dryRun?: boolean;
}

function reportProblems(outcomes: InstallResult[]): void {
  for (const { harness, problem } of outcomes) {
    if (!problem) continue;
    hint(`${harness.label} was left untouched. ${problem}`);
    process.exitCode = 1;
  }
}

async function runInstall(opener: Opener, flags: InstallFlags): Promise<void> {
  const place = flags.scope === "local" ? placeOf(process.env.INIT_CWD ?? process.cwd()) : undefined;
  // Opened first: a store from a newer version stops the install before it changes anything.
  const recorder = flags.dryRun ? undefined : await opener.open();
  const outcomes = await install({ ...flags, folder: place?.checkout ?? null, dryRun: flags.dryRun ?? false });
  const installed = outcomes.filter((outcome) => !outcome.problem);
  const lines = installed.flatMap(({ harness, settingsFile, changedFiles, notes }) => {
    const changes = changedFiles.map((file) => shortPath(file)).join(", ");
    const state = !changes
      ? `already set up in ${shortPath(settingsFile)}`
      : `${recorder ? "updated" : "would update"} ${changes}`;
    return [
      `${color.green("✓")} ${harness.label}: ${stripControls(state)}`,
      ...notes.map((note) => `  ${color.yellow(stripControls(note))}`),
    ];
  });
  if (recorder && installed.length > 0) {
    const pathLine = installCommand();
    const roots = knownRoots().filter(({ harness }) => installed.some((outcome) => outcome.harness === harness));
    if (flags.backfill) reportCapture(await recorder.backfill(roots, { project: place?.project }));
    const { turns, sessions, projects } = (await recorder.readAsItIs()).count({});
    const recorded = `${counted(turns, "turn")} from ${counted(sessions, "session")} in ${counted(projects, "project")}`;
    lines.push(
      `${color.green("✓")} ${turns > 0 ? `Recorded ${recorded}` : "New turns will be recorded"}, in ${stripControls(shortPath(homeFolder()))}`,
    );
    if (pathLine)
      lines.push(
        "",
        "To type the command, run this line and add it to your shell's profile:",
        `  ${color.bold(pathLine)}`,
      );
    lines.push(
      "",
      "Try, in a project's folder:",
      ...TRY.map(([command, what]) => `  session-recorder ${command.padEnd(22)}${color.dim(what)}`),
    );
  }
  if (lines.length > 0) print(lines.join("\n"));
  reportProblems(outcomes);
}

const TRY = [
  ["tail", "the latest turns"],
  ["rescue", "what was I doing?"],
  ['lookup -t "tax rate"', "search past sessions"],
  ["doctor", "is recording working?"],
] as const;

async function runUninstall({ harness }: { harness?: string }): Promise<void> {
  const outcomes = await uninstall(harness);
  const lines = outcomes.flatMap(({ harness: { label }, changedFiles }) =>
    changedFiles.length > 0 ? [`${label}: removed from ${changedFiles.map((file) => shortPath(file)).join(", ")}`] : [],
  );
  const kept = `Your recordings stay in ${shortPath(homeFolder())}. Delete that folder to remove them.`;
  print(stripControls([...(lines.length > 0 ? lines : ["No hooks were removed."]), kept].join("\n")));
  reportProblems(outcomes);
}

function findingText({ check, level, text, cure }: Finding): string {
  const mark = { ok: color.green("✓"), note: color.yellow("!"), problem: color.red("✗") }[level];
  const margin = " ".repeat(16);
  return `${mark} ${check.padEnd(14)}${block(text, margin).trimStart()}${cure ? `\n${color.bold(block(cure, margin))}` : ""}`;
}

async function runDoctor(flags: { fix?: boolean; json?: boolean }): Promise<void> {
  let findings = await examine();
  const fixed = flags.fix ? await fix(findings) : undefined;
  for (const line of fixed?.done ?? []) hint(line);
  if (fixed?.done.length) findings = await examine();
  await printEach(
    findings.map(({ remedy: _, ...finding }) => finding),
    flags,
    findingText,
  );
  const problems = findings.filter((finding) => finding.level === "problem").length;
  if (!flags.json) print(`\n${verdict(problems, fixed)}`);
  if (problems > 0 || fixed?.lost.length || fixed?.namelessFiles) process.exitCode = 1;
}

function verdict(problems: number, fixed: Fixed | undefined): string {
  const state = problems > 0 ? `${counted(problems, "problem")}.` : "Recording goes on.";
  if (fixed?.lost.length)
    return `${state} All or part of ${counted(fixed.lost.length, "session")} was lost, as listed above. ${IMPORT_BACKUP}`;
  if (fixed?.wasStoreReplaced) return `${state} The damaged store was replaced, as described above.`;
  return problems > 0 ? state : "Recording works.";
}

export function addSetupCommands(program: Command, opener: Opener): void {
  withExamples(
    program.command("install"),
    "install",
    "install --harness codex --mcp",
    "install --scope local --no-backfill",
  )
    .description("register the hooks with each harness found, and record its history")
    .addOption(
      new Option("--scope <scope>", "for every project, or only the current one")
        .choices(["user", "local"])
        .default("user"),
    )
    .addOption(harnessOption())
    .option("--no-backfill", "record only sessions from now on")
    .option("--recall", "also give the model the brief of a session that died")
    .option("--no-recall", "stop doing so")
    .option("--mcp", "register the MCP server too")
    .option("--no-mcp", "remove it")
    .option("--dry-run", "say what would change")
    .action(runInstall.bind(null, opener));
  withExamples(program.command("uninstall"), "uninstall", "uninstall --harness gemini")
    .description("remove what install added, and keep the store")
    .addOption(harnessOption())
    .action(runUninstall);
  withExamples(program.command("doctor"), "doctor", "doctor --fix")
    .description("say whether recording works")
    .option("--fix", "mend what can be mended")
    .option("--json", "one JSON object per line")
    .action(runDoctor);
}
