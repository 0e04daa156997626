// tail, sessions, show and stats.
import { type Command, Option } from "commander";
import prettyBytes from "pretty-bytes";
import { whyNoTurns } from "../../recall/empty.js";
import { shortSessionId } from "../../recall/ids.js";
import { inert, mapTexts, maskedTurn } from "../../recall/safe.js";
import { describeSession, listSessions } from "../../recall/sessions.js";
import { type Stats, statsOf } from "../../recall/stats.js";
import { TimelineReader } from "../../recall/timeline.js";
import type { Db } from "../../store/db.js";
import { latestTurns, type Scope, turnsOfSession } from "../../store/queries.js";
import { shortPath } from "../../system/paths.js";
import { counted, grouped } from "../../system/text.js";
import { localTime } from "../../system/time.js";
import { SESSION_STATES, type Session, type SessionState, type Turn, type Usage } from "../../turn.js";
import {
  freshStoreFor,
  type ScopeOptions,
  scopeOf,
  storeFor,
  storeWith,
  wholeNumber,
  withExamples,
  withId,
  withScope,
} from "../options.js";
import { type ShownTurn, spaced, stateLabel, turnDigest, turnInFull } from "../render.js";
import { block, color, columns, fit, hint, print, printEach, table } from "../terminal.js";

const FOLLOW_INTERVAL_MS = 1000;
/** How far back `--follow` looks for turns that are new or have changed. */
const FOLLOWED_TURNS = 200;
const DAYS_SHOWN = 14;

function* maskEach(turns: Turn[]): Generator<Turn> {
  for (const turn of turns) yield maskedTurn(turn);
}

async function runTail(flags: ScopeOptions & { limit: number; follow?: boolean }): Promise<void> {
  const scope = await scopeOf(flags);
  const db = await storeFor(scope);
  const render = (turn: Turn): string => turnDigest(turn, !scope.project);
  const count = await printEach(maskEach(latestTurns(db, scope, flags.limit)), flags, spaced(render));
  if (count === 0) hint(whyNoTurns(db, scope) ?? "");
  if (flags.follow)
    await follow(db, scope, (turns) => printEach(maskEach(turns), flags, (turn) => `\n${render(turn)}`));
}

/** Prints a turn when it begins, and again when it ends. */
async function follow(db: Db, scope: Scope, show: (turns: Turn[]) => Promise<unknown>): Promise<never> {
  const stateOf = (turn: Turn): string =>
    `${turn.fingerprint} ${turn.status} ${turn.status === "open" ? "" : turn.summary}`;
  let seen = new Set(latestTurns(db, scope, FOLLOWED_TURNS).map(stateOf));
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, FOLLOW_INTERVAL_MS));
    const turns = latestTurns(await freshStoreFor(scope), scope, FOLLOWED_TURNS);
    await show(turns.filter((turn) => !seen.has(stateOf(turn))));
    seen = new Set(turns.map(stateOf));
  }
}

async function runSessions(
  flags: ScopeOptions & { state?: SessionState; without?: string; limit?: number },
): Promise<void> {
  const scope = await scopeOf(flags);
  const db = await storeFor(scope);
  const sessions: Session[] = [];
  for (const { row, state } of listSessions(db, scope, flags))
    if (sessions.push(describeSession(db, row, state)) === flags.limit) break;
  if (sessions.length === 0) return hint(whyNoTurns(db, scope) ?? "No session passes --state or --without.");
  if (flags.json) return void (await printEach(sessions, flags, String));
  const isWide = columns >= 100;
  const rows = mapTexts(sessions, inert).map((session) => [
    color.cyan(shortSessionId(db, session.session_id)),
    localTime(session.ended_at),
    grouped(session.turns),
    `${stateLabel(session.state)}${session.on_disk ? "" : "*"}`,
    ...(isWide ? [session.harness] : []),
    ...(scope.project ? [] : [fit(session.project?.split(/[\\/]/).at(-1) ?? "", isWide ? 24 : 12)]),
    session.title,
  ]);
  const heading = [
    "SESSION",
    "LAST ACTIVE",
    "TURNS",
    "STATE",
    ...(isWide ? ["HARNESS"] : []),
    ...(scope.project ? [] : ["PROJECT"]),
    "TITLE",
  ];
  print(table([heading.map(color.dim), ...rows], [2]));
  if (sessions.some((session) => !session.on_disk))
    hint('* Its transcript is no longer on disk. "session-recorder restore ID" brings it back.');
}

interface ShowFlags {
  full?: boolean;
  diff?: boolean;
  reveal?: boolean;
  json?: boolean;
}

async function* shownTurns(db: Db, turns: Turn[], { full, diff, reveal }: ShowFlags): AsyncGenerator<ShownTurn> {
  const reader = new TimelineReader(db, { reveal });
  for (const turn of turns) {
    const timeline = full ? await reader.read(turn.fingerprint) : {};
    const edits = diff ? { edits: await reader.edits(turn.fingerprint) } : {};
    yield { ...(reveal ? turn : maskedTurn(turn)), ...timeline, ...edits };
  }
}

async function runShow(id: string, flags: ShowFlags): Promise<void> {
  const { db, session: row, turn } = await storeWith(id);
  const session = mapTexts(describeSession(db, row), inert);
  if (!flags.json) {
    const facts = [
      `${session.harness} session ${session.session_id}`,
      counted(session.turns, "turn"),
      session.project && shortPath(session.project),
    ];
    const state = [session.state !== "unknown" && stateLabel(session.state), !session.on_disk && "only in the archive"];
    print(`${color.bold(fit(session.title))}\n${block([...facts, ...state].filter(Boolean).join(" · "), "")}\n`);
  }
  const turns = turn ? [turn] : turnsOfSession(db, row.id);
  // The steps show the edits already.
  await printEach(
    shownTurns(db, turns, flags),
    flags,
    spaced((shown) => turnInFull(flags.full ? { ...shown, edits: [] } : shown)),
  );
  if (turns.length === 0)
    hint("This session has no turns of its own: nothing was typed in it, or it only copies another.");
}

function statsText(stats: Stats, project: string | undefined): string {
  const tokens = (usage: Usage): string[] =>
    [usage.input, usage.output, usage.cache_read, usage.cache_write].map(grouped);
  const tokenHeadings = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"];
  const titled = (heading: string[], rows: string[][], right: number[]): string =>
    rows.length > 0 ? table([heading.map(color.dim), ...rows], right) : "";
  return [
    `${counted(stats.turns, "turn")} in ${counted(stats.sessions, "session")} and ${counted(stats.projects, "project")}\n` +
      `${prettyBytes(stats.bytes_archived)} archived; ${counted(stats.sessions_only_here, "session")} now only here`,
    titled(
      ["MODEL", ...tokenHeadings],
      stats.by_model.map((row) => [row.model, ...tokens(row)]),
      [1, 2, 3, 4],
    ),
    titled(
      ["DAY", "TURNS", ...tokenHeadings],
      stats.by_day.slice(-DAYS_SHOWN).map((row) => [row.day, grouped(row.turns), ...tokens(row)]),
      [1, 2, 3, 4, 5],
    ),
    titled(
      ["TURNS", "MOST USED TOOLS"],
      stats.tools.map(({ name, count }) => [grouped(count), name]),
      [0],
    ),
    titled(
      ["TURNS", "MOST CHANGED FILES"],
      stats.files.map(({ name, count }) => [grouped(count), shortPath(name, project)]),
      [0],
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

async function runStats(flags: ScopeOptions): Promise<void> {
  const scope = await scopeOf(flags);
  const db = await storeFor(scope);
  await printEach([statsOf(db, scope)], flags, (stats) => statsText(stats, scope.project));
  const reason = whyNoTurns(db, scope);
  if (reason) hint(reason);
}

export function addBrowseCommands(program: Command): void {
  withExamples(
    withScope(program.command("tail")),
    "tail",
    "tail --all-projects --since yesterday --limit 50",
    "tail --follow --json",
  )
    .description("the latest turns, oldest first")
    .option("-n, --limit <count>", "how many", wholeNumber(1), 10)
    .option("-f, --follow", "keep printing turns as they arrive")
    .action(runTail);
  withExamples(
    withScope(program.command("sessions")),
    "sessions --state died",
    "sessions --without /wrap-up --since 7d",
  )
    .description("sessions, newest first")
    .addOption(new Option("--state <state>", "only sessions in this state").choices(SESSION_STATES))
    .option("--without <command>", "only sessions that never ran this command")
    .option("-n, --limit <count>", "how many", wholeNumber(1))
    .action(runSessions);
  withExamples(withId(program.command("show")), "show 3f9a12c4", "show 3f9a12c4 --full | less")
    .description("one session or turn")
    .option("--full", "add tool calls and their results")
    .option("--diff", "add the edits")
    .option("--reveal", "show secrets unmasked")
    .option("--json", "one JSON object per line")
    .action(runShow);
  withExamples(withScope(program.command("stats")), "stats", "stats --all-projects --since 30d")
    .description("turns, tokens, tools and files")
    .action(runStats);
}
