// lookup and grep.

import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Scope } from "../../../model/scope.js";
import type { Opener } from "../../../opener.js";
import { shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import { type GrepHit, grep } from "../../../search/grep.js";
import { type Hit, lookup, SOURCES, type Source } from "../../../search/lookup.js";
import { compilePattern } from "../../../search/pattern.js";
import { firstOf } from "../../../util/lists.js";
import { localTime } from "../../../util/local-time.js";
import { type ScopeOptions, scopeOf, wholeNumber, withExamples, withScope } from "../options.js";
import { highlighted, spaced, turnHeading } from "../render.js";
import { color, columns, fit, hint, printEach } from "../terminal.js";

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
  opener: Opener,
  words: string[],
  flags: ScopeOptions & { source?: Source[]; transcripts?: boolean; limit: number },
): Promise<void> {
  const scope = await scopeOf(flags);
  const named: Source[] = [...(flags.source ?? []), ...(flags.transcripts ? (["transcripts"] as const) : [])];
  const sources: Source[] = named.length > 0 ? named : ["memory"];
  const request = { query: words.join(" "), sources, scope, limit: flags.limit, note: hint };
  const hits = await lookup(request, () => opener.read(scope));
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
    (await opener.read(scope)).whyEmpty(scope) ??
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
    "lookup retry --source memory,transcripts",
  )
    .description("ranked search of curated memory and, when asked, of recorded turns")
    .argument("<query...>", "words or a question")
    .option("--source <source>", "memory (the default), transcripts, or both with a comma", addSources)
    .option("-t, --transcripts", "the same as --source transcripts")
    .option("-n, --limit <count>", "how many from each source", wholeNumber(1), 10)
    .action(runLookup.bind(null, opener));
  withExamples(withScope(program.command("grep")), 'grep "ECONNRESET"', 'grep -i "order [0-9]+ failed" --all-projects')
    .description("exact search through everything archived, tool output included")
    .argument("<pattern>", "a text, or a regular expression")
    .option("-F, --fixed-strings", "never read the pattern as a regular expression")
    .option("-i, --ignore-case", "match any letter case")
    .option("-n, --limit <count>", "stop after this many turns", wholeNumber(1))
    .action(runGrep.bind(null, opener));
}
