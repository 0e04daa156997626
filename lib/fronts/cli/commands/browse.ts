// tail, sessions and stats.

import { type Command, Option } from "commander";
import prettyBytes from "pretty-bytes";
import type { Session } from "../../../model/turn.js";
import { SESSION_STATES, type SessionState, type Turn, type Usage } from "../../../model/turn.js";
import type { Opener } from "../../../opener.js";
import { shortPath } from "../../../platform/paths.js";
import type { Stats } from "../../../read/stats.js";
import { mapTexts, stripControls } from "../../../util/controls.js";
import { collect, firstOf } from "../../../util/lists.js";
import { localTime } from "../../../util/local-time.js";
import { counted, grouped } from "../../../util/text.js";
import { type ScopeOptions, scopeOf, wholeNumber, withExamples, withScope } from "../options.js";
import { spaced, stateLabel, turnDigest } from "../render.js";
import { color, columns, fit, hint, print, printEach, table } from "../terminal.js";

const FOLLOW_INTERVAL_MS = 1000;
/** How far back `--follow` looks for turns that are new or have changed. */
const FOLLOWED_TURNS = 200;
const DAYS_SHOWN = 14;

async function runTail(opener: Opener, flags: ScopeOptions & { limit: number; follow?: boolean }): Promise<void> {
  const scope = await scopeOf(flags);
  const fresh = opener.keepFresh(scope, 0);
  const recordings = await fresh();
  const render = (turn: Turn): string => turnDigest(turn, !scope.project);
  const count = await printEach(recordings.latestTurns(scope, flags.limit), flags, spaced(render));
  if (count === 0) hint(recordings.whyEmpty(scope) ?? "");
  const earlier = count === flags.limit && !flags.json && !flags.follow ? recordings.count(scope).turns - count : 0;
  if (earlier > 0) hint(`\n${counted(earlier, "earlier turn")} left out. --limit shows more.`);
  if (!flags.follow) return;
  // A turn is printed when it begins, and again when it ends.
  const stateOf = (turn: Turn): string =>
    `${turn.fingerprint} ${turn.status} ${turn.status === "open" ? "" : turn.summary}`;
  let seen = new Set([...recordings.latestTurns(scope, FOLLOWED_TURNS)].map(stateOf));
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, FOLLOW_INTERVAL_MS));
    const turns = [...(await fresh()).latestTurns(scope, FOLLOWED_TURNS)];
    await printEach(
      turns.filter((turn) => !seen.has(stateOf(turn))),
      flags,
      (turn) => `\n${render(turn)}`,
    );
    seen = new Set(turns.map(stateOf));
  }
}

async function runSessions(
  opener: Opener,
  flags: ScopeOptions & { state?: SessionState; without?: string; limit?: number },
): Promise<void> {
  const scope = await scopeOf(flags);
  const recordings = await opener.read(scope);
  const found = await collect(firstOf(recordings.sessions(scope, flags), flags.limit && flags.limit + 1));
  const sessions = found.slice(0, flags.limit);
  if (sessions.length === 0) return hint(recordings.whyEmpty(scope) ?? "No session passes --state or --without.");
  if (flags.json) return void (await printEach(sessions, flags, String));
  print(sessionTable(mapTexts(sessions, stripControls), (id) => recordings.shortId(id), !scope.project));
  if (found.length > sessions.length) hint("There are older sessions. --limit shows more.");
  if (sessions.some((session) => !session.on_disk))
    hint('* Its transcript is no longer on disk. "session-recorder restore ID" brings it back.');
}

/** A column in which every session is the same is left out, which leaves more of a narrow screen to the titles. */
function sessionTable(sessions: Session[], shortId: (id: string) => string, withProject: boolean): string {
  const isWide = columns >= 120;
  const varies = (field: keyof Session): boolean => sessions.some((it) => it[field] !== sessions[0]?.[field]);
  const all: [heading: string, isShown: boolean, cell: (session: Session) => string][] = [
    ["SESSION", true, (it) => color.cyan(shortId(it.session_id)) + (it.on_disk ? "" : "*")],
    ["LAST ACTIVE", true, (it) => localTime(it.ended_at, isWide ? undefined : "MM-DD HH:mm")],
    ["TURNS", true, (it) => grouped(it.turns)],
    [
      "STATE",
      sessions.some((it) => it.state !== "unknown"),
      (it) => (it.state === "unknown" ? "" : stateLabel(it.state)),
    ],
    ["HARNESS", isWide || varies("harness"), (it) => it.harness],
    ["PROJECT", withProject, (it) => fit(it.project?.split(/[\\/]/).at(-1) ?? "", isWide ? 24 : 10)],
    [
      "BRANCH",
      sessions.some((it) => it.branch) && (isWide || !withProject),
      (it) => fit(it.branch ?? "", isWide ? 28 : 14),
    ],
    ["TITLE", true, (it) => it.title],
  ];
  const shown = all.filter(([, isShown]) => isShown);
  return table(
    [shown.map(([heading]) => color.dim(heading)), ...sessions.map((it) => shown.map(([, , cell]) => cell(it)))],
    [2],
  );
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

async function runStats(opener: Opener, flags: ScopeOptions): Promise<void> {
  const scope = await scopeOf(flags);
  const recordings = await opener.read(scope);
  await printEach([recordings.stats(scope)], flags, (stats) => statsText(stats, scope.project));
  const reason = recordings.whyEmpty(scope);
  if (reason) hint(reason);
}

export function addBrowseCommands(program: Command, opener: Opener): void {
  withExamples(
    withScope(program.command("tail")),
    "tail",
    "tail --all-projects --since yesterday --limit 50",
    "tail --follow --json",
  )
    .description("the latest turns, oldest first")
    .option("-n, --limit <count>", "how many", wholeNumber(1), 10)
    .option("-f, --follow", "keep printing turns as they arrive")
    .action(runTail.bind(null, opener));
  withExamples(
    withScope(program.command("sessions")),
    "sessions --state died",
    "sessions --without /wrap-up --since 7d",
  )
    .description("sessions, newest first")
    .addOption(new Option("--state <state>", "only sessions in this state").choices(SESSION_STATES))
    .option("--without <command>", "only sessions that never ran this command")
    .option("-n, --limit <count>", "how many", wholeNumber(1))
    .action(runSessions.bind(null, opener));
  withExamples(withScope(program.command("stats")), "stats", "stats --all-projects --since 30d")
    .description("turns, tokens, tools and files")
    .action(runStats.bind(null, opener));
}
