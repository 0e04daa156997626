// For an error message: the command that failed with it, and what happened until that command passed.

import { changedPaths } from "../model/file-operation.js";
import { commandsOf, operationsOf, outputOf, type ToolUse } from "../model/tool-use.js";
import type { RawTurn } from "../model/turn.js";
import type { Recordings } from "../read/recordings.js";
import { sourcesOf, type TurnSources } from "../store/drafts.js";
import { fingerprintsOfSession } from "../store/queries.js";
import { distinct } from "../util/lists.js";
import { oneLine } from "../util/text.js";
import { type Snippet, snippetOf, termsIn } from "./snippet.js";

/** A command that passes later than this says little about the failure. */
const TURNS_FOLLOWED = 10;
/** What stands before a command without changing what it checks. */
const PREAMBLE =
  /^(?:(?:cd \S+ &&|env|sudo|time|timeout \d+\w?|npx|\w+ (?:exec|run) --|(?:uv|poetry) run|bundle exec|\w+=(?:"[^"]*"|'[^']*'|\S*)) )+/;
/** After one of these, the exit code is another command's. */
const HIDES_FAILURE = /[|;\n]|&\s*$/;
const QUOTED = /"[^"]*"|'[^']*'/g;
const ONLY_LOOKS =
  /^(?:cat|echo|find|grep|head|ls|nl|pwd|rg|sed -n|tail|wc|which|git (?:diff|grep|log|show|status))\b(?![^|]*>)/;

/** Its snippet is the error. */
export interface Failure extends Snippet {
  fingerprint: string;
  command: string;
  /** Null where the record shows no later pass. */
  passed: Pass | null;
}

export interface Pass {
  fingerprint: string;
  command: string;
  /** False where the same task passed only with other options or files. */
  is_same_command: boolean;
  /** What was changed and run between the failure and the pass. */
  files: string[];
  commands: string[];
}

interface Step {
  fingerprint: string;
  use: ToolUse;
}

/** The first command of a turn whose error holds `leastTerms` of a pattern's terms, or the one that holds most. */
export function failureIn(
  recordings: Recordings,
  turn: RawTurn,
  { stored, session }: TurnSources,
  pattern: RegExp,
  leastTerms: number,
): Failure | undefined {
  const { fingerprint } = turn;
  const failures = stored.flatMap(({ draft }) =>
    Object.values(draft.toolUses).flatMap((use, at, uses) =>
      use.result?.outcome === "failed" && commandOf(use)
        ? { use, uses, at, terms: termsIn(outputOf(use), pattern) }
        : [],
    ),
  );
  const [failed] = failures.filter(({ terms }) => terms >= leastTerms).sort((a, b) => b.terms - a.terms);
  if (!failed) return undefined;
  const steps = failed.uses.slice(failed.at + 1).map((use) => ({ fingerprint, use }));
  const pass = passAmong(commandOf(failed.use), stepsFrom(recordings, session, fingerprint, steps));
  return {
    fingerprint,
    command: recordings.hide(commandOf(failed.use)),
    ...snippetOf([outputOf(failed.use)], pattern),
    passed: pass ? recordings.hide({ ...pass, files: pass.files.map(recordings.locator(turn)) }) : null,
  };
}

function commandOf(use: ToolUse): string {
  return commandsOf(use).join("\n");
}

/** The rest of a turn, and then the calls of the turns after it. */
function* stepsFrom({ db }: Recordings, session: number, turn: string, rest: Step[]): Generator<Step> {
  yield* rest;
  const turns = fingerprintsOfSession(db, session);
  for (const fingerprint of turns.slice(turns.indexOf(turn) + 1).slice(0, TURNS_FOLLOWED))
    for (const use of Object.values(sourcesOf(db, fingerprint)?.own.toolUses ?? {})) yield { fingerprint, use };
}

function coreOf(command: string): string {
  return oneLine(command.replaceAll("2>&1", "")).replace(PREAMBLE, "");
}

/** What a command does, without its options and files: "go test", "npm run lint", "python -m pytest". */
function taskOf(core: string): string {
  return /^\S+(?: -\S+)*(?: \S+)?(?: [a-z][\w:-]*(?!\S))*/.exec(core)?.[0] ?? core;
}

/** The first pass of the same command, or else of one with the same task. */
function passAmong(failedCommand: string, steps: Iterable<Step>): Pass | undefined {
  const failed = coreOf(failedCommand);
  const [files, commands]: [string[], string[]] = [[], []];
  let similar: Pass | undefined;
  for (const { fingerprint, use } of steps) {
    const command = use.result?.outcome === "ok" ? commandOf(use) : "";
    const chain = HIDES_FAILURE.test(command.replace(QUOTED, "")) ? [] : command.split("&&").map(coreOf);
    const is_same_command = coreOf(command) === failed || chain.includes(failed);
    if (is_same_command || (!similar && chain.some((core) => taskOf(core) === taskOf(failed)))) {
      similar = { fingerprint, command, is_same_command, files: distinct(files), commands: distinct(commands) };
      if (is_same_command) break;
    }
    files.push(...operationsOf(use).flatMap(changedPaths));
    if (command && !ONLY_LOOKS.test(coreOf(command))) commands.push(command);
  }
  return similar;
}
