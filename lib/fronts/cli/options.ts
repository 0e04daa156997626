// Options that several commands share.
import { type Command, InvalidArgumentError, Option } from "commander";
import { HARNESSES, harnessNamed } from "../../harness/index.js";
import type { Scope } from "../../model/scope.js";
import { placeOf } from "../../platform/checkouts.js";
import { expandPath } from "../../platform/paths.js";
import { parseBound } from "../../search/when.js";

export interface ScopeOptions {
  project?: string;
  allProjects?: boolean;
  harness?: string;
  since?: string;
  until?: string;
  json?: boolean;
}

export function harnessOption(): Option {
  const names = HARNESSES.map((harness) => harness.name).join(", ");
  return new Option("--harness <name>", `only this harness: ${names}`).argParser((name) => harnessNamed(name).name);
}

export function withProject(command: Command): Command {
  return command
    .addOption(new Option("--project <dir>", "this project, instead of the current folder's").conflicts("allProjects"))
    .option("-a, --all-projects", "every project")
    .addOption(harnessOption())
    .option("--json", "one JSON object per line");
}

export function withScope(command: Command): Command {
  return withProject(command)
    .option("--since <when>", "from then on: 2026-12-24, yesterday, 3d")
    .option("--until <when>", "up to then, a named day included");
}

/** An ID is looked up in every project, so a script may pass the options that it gives every other command. */
export function withId(command: Command): Command {
  return command
    .argument("<id>", "a session id, a fingerprint, or a unique prefix of either")
    .addOption(new Option("--project <dir>").hideHelp())
    .addOption(new Option("-a, --all-projects").hideHelp());
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    "after",
    `\nExamples:\n${examples.map((example) => `  session-recorder ${example}`).join("\n")}`,
  );
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text.trim()) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
  };
}

export async function scopeOf({ project, allProjects, harness, since, until }: ScopeOptions): Promise<Scope> {
  return {
    project: allProjects ? undefined : placeOf(expandPath(project ?? ".")).project,
    harness,
    since: since === undefined ? undefined : await parseBound("--since", since),
    until: until === undefined ? undefined : await parseBound("--until", until),
  };
}
