// lookup and grep.

import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Scope } from "../../../model/scope.js";
import { NO_REQUEST } from "../../../model/turn.js";
import type { Opener } from "../../../opener.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import type { Recordings } from "../../../read/recordings.js";
import { type GrepHit, grep } from "../../../search/grep.js";
import { type Hit, lookup, SOURCES, type Source } from "../../../search/lookup.js";
import type { MemoryHit } from "../../../search/memory.js";
import { compilePattern } from "../../../search/pattern.js";
import type { Quote, TurnHit } from "../../../search/turn-hit.js";
import { UsageError } from "../../../util/errors.js";
import { firstOf } from "../../../util/lists.js";
import { localTime } from "../../../util/local-time.js";
import { counted, oneLine } from "../../../util/text.js";
import { failureRows, narrowedOutNote, UNSHOWN_LISTS } from "../../lookup-text.js";
import { type ScopeOptions, scopeOf, wholeNumber, withExamples, withScope } from "../options.js";
import { highlighted, spaced } from "../render.js";
import { block, color, columns, fit, hint, printEach } from "../terminal.js";

const LABEL_COLUMNS = 11;

function addSources(text: string, earlier: Source[] = []): Source[] {
  const named = text.split(",").map((name) => {
    const source = SOURCES.find((it) => it === name.trim().toLowerCase());
    if (!source) throw new InvalidArgumentError(`Choose from ${SOURCES.join(", ")}.`);
    return source;
  });
  return [...earlier, ...named];
}

function memoryText(hit: MemoryHit): string {
  const place = `${shortPath(hit.path, process.cwd())}:${hit.line}`;
  return `${color.cyan(place)}  ${color.bold(fit(hit.heading, Math.max(20, columns - place.length - 2)))}\n${highlighted(hit)}`;
}

function sessionText(hit: TurnHit, shortId: string, scope: Scope): string {
  const room = columns - `session ${shortId}    `.length;
  const where = [hit.branch, !scope.project && hit.project && shortPath(hit.project)];
  const place = fit(where.filter(Boolean).join(" · "), Math.floor(room / 2));
  return `session ${color.cyan(shortId)}  ${color.bold(fit(hit.title, room - place.length))}  ${color.dim(place)}`.trimEnd();
}

function turnLead(label: string, { fingerprint, started_at }: Pick<TurnHit, "fingerprint" | "started_at">): string {
  return `  ${label} ${color.cyan(shortTurnId(fingerprint))}  ${localTime(started_at)}`;
}

function turnText(hit: TurnHit): string {
  const { also, failure, project, request, status } = hit;
  const row = ([label, text]: [string, string]): string =>
    block(text, " ".repeat(LABEL_COLUMNS)).replace(/^ +/, color.dim(`  ${label}`.padEnd(LABEL_COLUMNS)));
  const quote = (turn: Quote & { fingerprint: string }): string[] =>
    failure?.fingerprint === turn.fingerprint
      ? failureRows(failure, project).map(row)
      : [highlighted(turn), ...(turn.outcome ? [block(`→ ${turn.outcome}`, "  ")] : [])];
  const isRequest = request !== "" && !failure && hit.snippet.startsWith(oneLine(request.slice(0, 40)));
  return [
    turnLead("turn", hit) + (status === "complete" ? "" : `  ${color.yellow(status)}`),
    ...(isRequest ? [] : [`  > ${fit(request || NO_REQUEST, columns - 4)}`]),
    ...quote(hit),
    ...(also ? [turnLead("also", also), ...quote(also)] : []),
  ].join("\n");
}

interface LookupFlags extends ScopeOptions {
  source?: Source[];
  transcripts?: boolean;
  session?: string;
  branch?: string;
  file?: string;
  limit: number;
  page: number;
}

async function runLookup(opener: Opener, words: string[], flags: LookupFlags): Promise<void> {
  const { branch, file, limit, page } = flags;
  const filters = (["session", "branch", "file"] as const).flatMap((name) =>
    flags[name] === undefined ? [] : `--${name}`,
  );
  const named: Source[] = [...(flags.source ?? []), ...(flags.transcripts ? (["transcripts"] as const) : [])];
  // To narrow the turns is to ask for them.
  const sources: Source[] = named.length > 0 ? named : [filters.length > 0 ? "transcripts" : "memory"];
  if (filters.length > 0 && !sources.includes("transcripts"))
    throw new UsageError(`${filters[0]} narrows recorded turns, not curated memory. Add -t.`);
  const found = flags.session === undefined ? undefined : await opener.find(flags.session);
  const scope = await scopeOf(found ? { ...flags, allProjects: true } : flags);
  let recordings = found?.recordings;
  const openStore = async (): Promise<Recordings> => (recordings ??= await opener.read(scope));
  const narrowing = {
    session: found?.session,
    branch,
    file: file === undefined ? undefined : { written: file, from: flags.project && expandPath(flags.project) },
  };
  const request = { query: words.join(" "), sources, scope, narrowing, limit, offset: (page - 1) * limit, note: hint };
  const unshown = flags.json ? {} : { ...UNSHOWN_LISTS, response: "" };
  const { hits, more, narrowedOut } = await lookup({ ...request, unshown }, openStore);

  const render = (hit: Hit, index: number): string => {
    if (hit.source === "memory") return memoryText(hit);
    const isSessionShown = found && hits[index - 1]?.source === "transcripts";
    const id = recordings?.shortId(hit.session_id) ?? hit.session_id;
    return isSessionShown ? turnText(hit) : `${sessionText(hit, id, scope)}\n${turnText(hit)}`;
  };
  await printEach(hits, flags, (hit, index) => `${index > 0 ? "\n" : ""}${render(hit, index)}`);
  const firstTurn = hits.find((hit) => hit.source === "transcripts");
  const notes = [
    more > 0 && `${counted(more, "more hit")}: add --page ${page + 1}.`,
    narrowedOutNote(narrowedOut, filters),
    firstTurn && !flags.json && `To read one: session-recorder show ${shortTurnId(firstTurn.fingerprint)}`,
  ].filter(Boolean);
  if (notes.length > 0) hint(`${hits.length > 0 && !flags.json ? "\n" : ""}${notes.join("\n")}`);
  if (hits.length > 0 || narrowedOut > 0) return;
  if (page > 1) return hint(`There is no page ${page}.`);
  if (!sources.includes("transcripts"))
    return hint("Nothing in curated memory matches. Add --source transcripts (or -t) to search the recorded turns.");
  const wider = scope.project ? "Try --all-projects, or" : "Try other words, or";
  hint(
    (await openStore()).whyEmpty(scope) ??
      `No turn matches. ${wider} "session-recorder grep", which also searches tool output.`,
  );
}

async function runGrep(
  opener: Opener,
  text: string,
  flags: ScopeOptions & { fixedStrings?: boolean; ignoreCase?: boolean; limit?: number },
): Promise<void> {
  const pattern = compilePattern(text, { fixed: flags.fixedStrings, ignoreCase: flags.ignoreCase });
  const scope = await scopeOf(flags);
  const recordings = await opener.read(scope);
  const render = (hit: GrepHit): string => {
    const id = hit.fingerprint ? shortTurnId(hit.fingerprint) : recordings.shortId(hit.session_id);
    const about = [
      !scope.project && hit.project && shortPath(hit.project),
      hit.summary ?? `outside any turn, in ${path.basename(hit.path ?? "its title")}`,
    ];
    return `${color.cyan(id)}  ${localTime(hit.started_at)}  ${color.dim(fit(about.filter(Boolean).join(" · "), Math.max(20, columns - id.length - 20)))}\n${highlighted(hit)}`;
  };
  const count = await printEach(firstOf(grep(recordings, pattern, scope), flags.limit), flags, spaced(render));
  if (count === 0)
    hint(
      recordings.whyEmpty(scope) ??
        `Nothing in the archive matches. Try --ignore-case${scope.project ? " or --all-projects" : ""}.`,
    );
}

export function addSearchCommands(program: Command, opener: Opener): void {
  withExamples(
    withScope(program.command("lookup")),
    'lookup "why did we drop redis?"',
    'lookup -t "the flaky checkout test yesterday"',
    "lookup -t rounding --file src/cart.js",
    "lookup retry --source memory,transcripts",
  )
    .description("ranked search of curated memory and, when asked, of recorded turns")
    .argument("<query...>", "words or a question")
    .option("--source <source>", "memory (the default), transcripts, or both with a comma", addSources)
    .option("-t, --transcripts", "the same as --source transcripts")
    .option("--session <id>", "only this session, turn by turn")
    .option("--branch <name>", "only turns on this branch")
    .option("--file <path>", "only turns that read or changed this file, or one in this folder")
    .option("-n, --limit <count>", "how many from each source", wholeNumber(1), 10)
    .option("--page <number>", "which page of that many", wholeNumber(1), 1)
    .action(runLookup.bind(null, opener));
  withExamples(withScope(program.command("grep")), 'grep "ECONNRESET"', 'grep -i "order [0-9]+ failed" --all-projects')
    .description("exact search through everything archived, tool output included")
    .argument("<pattern>", "a text, or a regular expression")
    .option("-F, --fixed-strings", "never read the pattern as a regular expression")
    .option("-i, --ignore-case", "match any letter case")
    .option("-n, --limit <count>", "stop after this many turns", wholeNumber(1))
    .action(runGrep.bind(null, opener));
}
