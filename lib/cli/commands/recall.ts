// rescue, lookup, grep and blame.
import path from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { readConfig } from "../../home/config.js";
import { blame } from "../../recall/blame.js";
import { asRecord, briefOf } from "../../recall/brief.js";
import { whyNoTurns } from "../../recall/empty.js";
import { type GrepHit, grep } from "../../recall/grep.js";
import { handoffOf, sessionToRescue } from "../../recall/handoff.js";
import { shortSessionId, shortTurnId } from "../../recall/ids.js";
import { type Hit, lookup, SOURCES, type Source } from "../../recall/lookup.js";
import { compilePattern } from "../../recall/pattern.js";
import { TimelineReader } from "../../recall/timeline.js";
import { type Scope, sessionsIn } from "../../store/queries.js";
import { expandPath, shortPath } from "../../system/paths.js";
import { placeOf } from "../../system/project.js";
import { counted } from "../../system/text.js";
import { localTime } from "../../system/time.js";
import { type ScopeOptions, scopeOf, storeFor, storeWith, wholeNumber, withExamples, withScope } from "../options.js";
import { diffText, highlighted, type ShownTurn, spaced, turnDigest, turnHeading } from "../render.js";
import { color, columns, fit, hint, print, printEach } from "../terminal.js";

async function runRescue(id: string | undefined, flags: ScopeOptions & { asRecord?: boolean }): Promise<void> {
  const scope = await scopeOf(flags);
  const named = id === undefined ? undefined : await storeWith(id);
  const db = named?.db ?? (await storeFor(scope));
  const { endCommand } = readConfig();
  const row = named?.session ?? sessionToRescue(db, scope, endCommand);
  if (!row) return (flags.asRecord ? print : hint)(whyNoTurns(db, scope) ?? "");
  const handoff = await handoffOf(db, row, endCommand);
  const brief = flags.asRecord ? asRecord(briefOf(handoff)) : briefOf(handoff);
  await printEach([{ ...handoff.session, ...handoff, session: undefined, brief }], flags, () => brief);
  const newer =
    id || flags.asRecord
      ? []
      : sessionsIn(db, scope).filter((it) => it.turns > 0 && (it.ended_at ?? "") > (row.ended_at ?? ""));
  if (newer[0])
    hint(
      `\n${counted(newer.length, "session")} came after this one. For the latest: session-recorder rescue ${shortSessionId(db, newer[0].session_id)}`,
    );
}

function addSources(text: string, earlier: Source[] = []): Source[] {
  const named = text.split(",").map((name) => {
    const source = SOURCES.find((it) => it === name.trim().toLowerCase());
    if (!source) throw new InvalidArgumentError(`Choose from ${SOURCES.join(", ")}.`);
    return source;
  });
  return [...earlier, ...named];
}

function hitText(hit: Hit, scope: Scope): string {
  if (hit.source === "memory") {
    const place = `${shortPath(hit.path, process.cwd())}:${hit.line}`;
    return `${color.cyan(place)}  ${color.bold(fit(hit.heading, Math.max(20, columns - place.length - 2)))}\n${highlighted(hit)}`;
  }
  const isRequest = hit.snippet === fit(hit.request, hit.snippet.length + 1);
  return [
    turnHeading(hit, !scope.project),
    ...(isRequest ? [] : [`  ${color.bold(`> ${fit(hit.request, columns - 4)}`)}`]),
    highlighted(hit),
  ].join("\n");
}

async function runLookup(
  words: string[],
  flags: ScopeOptions & { source?: Source[]; transcripts?: boolean; limit: number },
): Promise<void> {
  const scope = await scopeOf(flags);
  const named: Source[] = [...(flags.source ?? []), ...(flags.transcripts ? (["transcripts"] as const) : [])];
  const sources: Source[] = named.length > 0 ? named : ["memory"];
  const request = { query: words.join(" "), sources, scope, limit: flags.limit, note: hint };
  const hits = await lookup(request, () => storeFor(scope));
  await printEach(
    hits,
    flags,
    spaced((hit) => hitText(hit, scope)),
  );
  const firstTurn = hits.find((hit) => hit.source === "transcripts");
  if (firstTurn && !flags.json) hint(`\nTo read one: session-recorder show ${shortTurnId(firstTurn.fingerprint)}`);
  if (hits.length > 0) return;
  if (!sources.includes("transcripts"))
    return hint("Nothing in curated memory matches. Add --source transcripts (or -t) to search the recorded turns.");
  const wider = scope.project ? "Try --all-projects, or" : "Try other words, or";
  hint(
    whyNoTurns(await storeFor(scope), scope) ??
      `No turn matches. ${wider} "session-recorder grep", which also searches tool output.`,
  );
}

async function* firstOf<Item>(items: AsyncIterable<Item>, limit: number): AsyncGenerator<Item> {
  let count = 0;
  for await (const item of items) {
    yield item;
    if (++count >= limit) return;
  }
}

async function runGrep(
  text: string,
  flags: ScopeOptions & { fixedStrings?: boolean; ignoreCase?: boolean; limit?: number },
): Promise<void> {
  const pattern = compilePattern(text, { fixed: flags.fixedStrings, ignoreCase: flags.ignoreCase });
  const scope = await scopeOf(flags);
  const db = await storeFor(scope);
  const render = (hit: GrepHit): string => {
    const id = hit.fingerprint ? shortTurnId(hit.fingerprint) : shortSessionId(db, hit.session_id);
    const about = [
      !scope.project && hit.project && shortPath(hit.project),
      hit.summary ?? `outside any turn, in ${path.basename(hit.path ?? "its title")}`,
    ];
    return `${color.cyan(id)}  ${localTime(hit.started_at)}  ${color.dim(fit(about.filter(Boolean).join(" · "), Math.max(20, columns - id.length - 20)))}\n${highlighted(hit)}`;
  };
  const count = await printEach(
    firstOf(grep(db, pattern, scope), flags.limit ?? Number.POSITIVE_INFINITY),
    flags,
    spaced(render),
  );
  if (count === 0)
    hint(
      whyNoTurns(db, scope) ??
        `Nothing in the archive matches. Try --ignore-case${scope.project ? " or --all-projects" : ""}.`,
    );
}

async function runBlame(written: string, flags: ScopeOptions & { diff?: boolean; limit?: number }): Promise<void> {
  const file = expandPath(written, flags.project ? expandPath(flags.project) : process.cwd());
  const scope = await scopeOf(flags);
  const db = await storeFor({ ...scope, project: scope.project && placeOf(path.dirname(file)).project });
  const reader = new TimelineReader(db);
  const turns: ShownTurn[] = [];
  for (const { turn, paths } of blame(db, file, scope)) {
    if (turns.length === flags.limit) break;
    turns.push(
      flags.diff ? { ...turn, edits: await reader.edits(turn.fingerprint, (it) => paths.includes(it)) } : turn,
    );
  }
  const render = (turn: ShownTurn): string =>
    [
      turnDigest({ ...turn, files: [] }, false),
      ...(turn.edits?.map((edit) => diffText(edit, turn.project, "    ")) ?? []),
    ].join("\n");
  if ((await printEach(turns, flags, spaced(render))) > 0) return;
  hint(
    `No recorded turn edited ${shortPath(file)}. A change made by a shell command leaves no path: try "session-recorder grep".`,
  );
}

export function addRecallCommands(program: Command): void {
  withExamples(withScope(program.command("rescue")), "rescue", "rescue 3f9a12c4 > handoff.md")
    .description("a hand-off brief of the last session that died, else of the last one")
    .argument("[session]", "a session id or a unique prefix")
    .addOption(new Option("--as-record", "mark the brief as a record, for a model's context"))
    .action(runRescue);
  withExamples(
    withScope(program.command("lookup")),
    'lookup "why did we drop redis?"',
    'lookup -t "the flaky checkout test yesterday"',
    "lookup retry --source memory,transcripts",
  )
    .description("ranked search of curated memory and, when asked, of recorded turns")
    .argument("<query...>", "words or a question")
    .option("--source <source>", "memory (the default), transcripts, or both with a comma", addSources)
    .option("-t, --transcripts", "the same as --source transcripts")
    .option("-n, --limit <count>", "how many from each source", wholeNumber(1), 10)
    .action(runLookup);
  withExamples(withScope(program.command("grep")), 'grep "ECONNRESET"', 'grep -i "order [0-9]+ failed" --all-projects')
    .description("exact search through everything archived, tool output included")
    .argument("<pattern>", "a text, or a regular expression")
    .option("-F, --fixed-strings", "never read the pattern as a regular expression")
    .option("-i, --ignore-case", "match any letter case")
    .option("-n, --limit <count>", "stop after this many turns", wholeNumber(1))
    .action(runGrep);
  withExamples(withScope(program.command("blame")), "blame src/cart.js", "blame src/cart.js --diff")
    .description("the turns that changed a file, newest first")
    .argument("<file>", "it need not exist any more")
    .option("--diff", "show the edits")
    .option("-n, --limit <count>", "how many", wholeNumber(1))
    .action(runBlame);
}
