// Options that several commands share, and the steps that they all begin with.
import { type Command, InvalidArgumentError, Option } from "commander";
import { adoptSessionsOf } from "../capture/rebuild.js";
import { HARNESSES, harnessNamed } from "../harness/index.js";
import { resolveId, type Target } from "../recall/ids.js";
import { parseBound } from "../recall/when.js";
import { Recorder } from "../recorder.js";
import type { Db } from "../store/db.js";
import { fingerprintsStartingWith, type Scope, sessionsStartingWith, turnByFingerprint } from "../store/queries.js";
import { expandPath } from "../system/paths.js";
import { placeOf } from "../system/project.js";
import { distinct } from "../system/text.js";
import { hint } from "./terminal.js";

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

let opened: Recorder | undefined;
let superseded: Recorder | undefined;

/** The recorder for this run. `main` closes it. */
export async function recorder(): Promise<Recorder> {
  opened ??= await Recorder.open(hint);
  return opened;
}

export function closeRecorder(): void {
  for (const open of [superseded, opened]) open?.close();
}

/** The store for a query, caught up on what the query covers. */
export async function storeFor(scope: Scope): Promise<Db> {
  const open = await recorder();
  await open.catchUp(scope);
  const folders = distinct([scope.project ?? [], process.cwd()].flat());
  if (!open.sink.trouble) for (const folder of folders) open.sink.consult((db) => adoptSessionsOf(db, folder));
  return open.reader();
}

/**
 * For commands that run for hours. Each call opens the store afresh, and so sees new settings, a released lock or a
 * repaired store. The one before stays open for a call that is still using it.
 */
export function freshStoreFor(scope: Scope): Promise<Db> {
  superseded?.close();
  [superseded, opened] = [opened, undefined];
  return storeFor(scope);
}

/** The store and what an ID names in it, caught up on that session's project, or on all if the ID is new. */
export async function storeWith(id: string): Promise<Target & { db: Db }> {
  const known = (await recorder()).sink.consult(
    (db) => sessionsStartingWith(db, id)[0] ?? turnByFingerprint(db, fingerprintsStartingWith(db, id)[0] ?? ""),
  );
  const db = await storeFor({ project: known?.project ?? undefined });
  return { db, ...resolveId(db, id) };
}
