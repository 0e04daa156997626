// How a session's last commands and edits came out.

import { toolUsesIn } from "../derive/copies.js";
import { changedPaths } from "../model/file-operation.js";
import type { ToolUse } from "../model/tool-use.js";
import { commandsOf, operationsOf, outputOf } from "../model/tool-use.js";
import type { Run } from "../read/events.js";
import { toolUsesOf } from "../read/events.js";
import type { Showing } from "../read/timeline.js";
import { distinct } from "../util/lists.js";
import type { Steps } from "./handoff.js";

const LAST_STEPS = 6;
/** The output of what succeeded is read from the archive, but not from a turn that is larger than this. */
const MAX_REREAD_BYTES = 8 * 1024 * 1024;
/** An older failure is history, and not the state of the work. */
export const FAILURE_TURNS = 4;
const HARNESS_REMARK =
  /^(?:Shell cwd was reset|\(Bash completed with no output|Exit code \d+$|The user doesn't want to)/;
const SHORT_OUTPUT_LINES = 12;
const LOOKING = /^(?:cd \S+ && )?(?:sed -n|rg|grep|cat|nl|ls|head|tail|find|wc) (?!.*(?:<<|-delete|-exec))/;
/** Of the commands that only look at files, so many at the very end are shown. */
const LAST_LOOKS = 2;
const COMPLAINT = /\b(?:fail(?:ed|ing|ures?)?|panic|conflict|expected|assert\w*|\w*errors?)\b|\.\w+:\d+[:)]|✗|✖/i;
const WARNING = /\bwarning\b:|\blevel=(?:info|warn)/i;
const PRAISE =
  /^\W*(?:ok|pass|run|pause|cont)\b|^(?!.*\b[1-9]\d* fail).*\b(?:[1-9]\d* pass(?:ed|ing)|(?:0|no) (?:issues|errors))\b/i;
/** A search that finds nothing fails too, but only a failed check says something about the work. */
const CHECK =
  /(?:^|[\s;&|(])(?:(?:npm|pnpm|yarn|bun|deno|go|cargo|mise|just|dotnet|mix|swift|mvn|gradlew?|rake|bazel|make) (?:run )?(test|build|lint|vet|check|clippy|typecheck|ci|verify)\b|(pytest|vitest|jest|rspec|phpunit|tox|ctest)\b|(tsc|eslint|ruff|mypy|golangci-lint|make)\b(?! *\[))/g;

/** `turns` are the runs of the last few turns, oldest first, each with the turn's own run first. Only `last_line` is masked. */
export function lastStepsOf(turns: Run[][], { hide, locate }: Showing): Steps {
  const own = turns.at(-1)?.[0];
  const lean = toolUsesIn(own ? [own.draft] : []);
  const isWorthReading = own && own.draft.end - own.draft.start <= MAX_REREAD_BYTES && lean.some(isCommand);
  const acts = (isWorthReading ? toolUsesOf(own) : lean)
    .filter((use) => use.result && (isCommand(use) || filesOf(use).length > 0))
    .filter((use, index, { length }) => index >= length - LAST_LOOKS || !onlyLooks(use));
  // Several edits of one file in a row count as one.
  const isRepeated = (use: ToolUse, next: ToolUse | undefined): boolean =>
    use.call?.target === next?.call?.target && (use.result?.outcome === next?.result?.outcome || !isCommand(use));
  const last_steps = acts
    .filter((use, index) => !isRepeated(use, acts[index + 1]))
    .slice(-LAST_STEPS)
    .map((use) => ({
      tool: use.call?.tool ?? "",
      commands: commandsOf(use),
      files: isCommand(use) ? [] : filesOf(use).map(locate),
      outcome: use.result?.outcome ?? "unknown",
      last_line: tellingLine(use, hide(outputOf(use))),
    }));
  return { last_steps, last_failure: standingFailure(turns) };
}

function isCommand(use: ToolUse): boolean {
  return commandsOf(use).length > 0;
}

/** A result that lists no operations says that they were reported as a call of their own. */
function filesOf({ call, result }: ToolUse): string[] {
  const isReportedApart = result?.operations?.length === 0 && result.outcome !== "failed";
  return isReportedApart ? [] : distinct(call?.operations?.flatMap(changedPaths) ?? []);
}

function onlyLooks(use: ToolUse): boolean {
  const looks = isCommand(use) && commandsOf(use).every((command) => LOOKING.test(command));
  return looks && checksIn(use).length === 0 && operationsOf(use).flatMap(changedPaths).length === 0;
}

/** The end of a listing or a diff says nothing. That of a check does, since a pipe can hide its exit code. */
function tellingLine(use: ToolUse, output: string): string {
  const lines = output
    .replace(/<\/?[a-z_-]+>/g, "")
    .split("\n")
    .filter((line) => /\w\w/.test(line) && !HARNESS_REMARK.test(line));
  const hasGoneWrong = use.result?.outcome === "failed" || use.result?.outcome === "refused";
  if (!isCommand(use)) return (hasGoneWrong && lines[0]) || "";
  const hasSurelyPassed = use.result?.outcome === "ok" && !/[|;\n]/.test(commandsOf(use).join("\n"));
  if (checksIn(use).length > 0)
    return (
      (hasSurelyPassed ? undefined : lines.findLast(isComplaint)) ?? lines.findLast((line) => PRAISE.test(line)) ?? ""
    );
  if (hasGoneWrong) return lines.findLast(isComplaint) ?? lines.at(-1) ?? "";
  return (lines.length <= 2 && use.result?.outcome !== "running" && lines.at(-1)) || "";
}

function isComplaint(line: string): boolean {
  return COMPLAINT.test(line) && !PRAISE.test(line) && !WARNING.test(line);
}

/** Of a long output, the lines that say what is wrong. */
export function complaintsIn(output: string): string {
  const lines = output.split("\n");
  const complaints = lines.filter(isComplaint);
  return lines.length > SHORT_OUTPUT_LINES && complaints.length > 0 ? distinct(complaints).join("\n") : output;
}

/** What a command checks, such as "test" or "lint". Text in quotes and here-documents runs nothing. */
function checksIn(use: ToolUse): string[] {
  return commandsOf(use).flatMap(checksOf);
}

function checksOf(text: string): string[] {
  const command = text.replace(/<<[\s\S]*|"[^"]*"|'[^']*'/g, "");
  return [...command.matchAll(CHECK)].map(([, task, tester]) => task ?? (tester ? "test" : "lint"));
}

/** Any later check that succeeds may have covered the same ground, and a commit shows that the work moved on. */
function standingFailure(turns: Run[][]): Steps["last_failure"] {
  const edited = new Set<string>();
  const passed = new Set<string>();
  for (const [turns_ago, runs] of turns.toReversed().entries()) {
    for (const use of toolUsesIn(runs.slice(0, 1).map(({ draft }) => draft)).reverse()) {
      const [checks, outcome] = [checksIn(use), use.result?.outcome];
      if (
        outcome === "failed" &&
        // A script's other commands may be the ones that failed.
        commandsOf(use).every((command) => checksOf(command).length > 0) &&
        checks.some((check) => !passed.has(check)) &&
        !passed.has("test") &&
        !passed.has("ci")
      )
        return {
          target: commandsOf(use).join("\n"),
          output: outputOf(use).trim(),
          turns_ago,
          edits_since: edited.size,
        };
      if (outcome === "ok" && commandsOf(use).some((command) => /\bgit commit\b/.test(command))) return null;
      if (outcome === "ok" || outcome === "unknown" || outcome === "running")
        for (const check of checks) passed.add(check);
      for (const file of operationsOf(use).flatMap(changedPaths)) edited.add(file);
    }
    // Subagents' work has no place in that order, and may have mended anything before it.
    if (runs.slice(1).some(({ draft }) => toolUsesIn([draft]).some((use) => checksIn(use).length > 0))) return null;
  }
  return null;
}
