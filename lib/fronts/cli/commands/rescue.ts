// rescue and log.

import fs from "node:fs";
import { type Command, Option } from "commander";
import type { Opener } from "../../../opener.js";
import { placeOf } from "../../../platform/checkouts.js";
import { expandPath } from "../../../platform/paths.js";
import { explainError } from "../../../recorder.js";
import { logOf, logText } from "../../../rescue/log.js";
import type { Rescued } from "../../../rescue/rescue.js";
import { rescue } from "../../../rescue/rescue.js";
import { idIn } from "../../../rescue/waiting.js";
import { stripControls } from "../../../util/controls.js";
import { UsageError } from "../../../util/errors.js";
import { localTime } from "../../../util/local-time.js";
import { shiftedTime } from "../../../util/time.js";
import type { ScopeOptions } from "../options.js";
import { scopeOf, withExamples, withScope } from "../options.js";
import { spaced, styledMarkdown } from "../render.js";
import { hint, print, printEach } from "../terminal.js";

type RescueFlags = ScopeOptions & { asRecord?: boolean; skill?: boolean };

async function rescueWith(opener: Opener, id: string | undefined, flags: RescueFlags): Promise<Rescued | string> {
  const scope = await scopeOf(flags);
  const named = id === undefined ? undefined : await opener.find(id);
  const recordings = named?.recordings ?? (await opener.read(scope));
  const checkout = flags.allProjects ? undefined : placeOf(expandPath(flags.project ?? ".")).checkout;
  const rescued = await rescue(recordings, {
    session: named?.session,
    scope,
    checkout,
    isForModel: flags.asRecord ?? false,
  });
  return rescued ?? recordings.whyEmpty(scope) ?? "No other session is recorded here.";
}

async function runRescue(opener: Opener, id: string | undefined, flags: RescueFlags): Promise<void> {
  // Whatever is printed goes to the model, to which a sandbox's read-only store is no news.
  if (flags.asRecord) opener.silence();
  const rescued = flags.skill
    ? await rescueWith(opener, idIn(fs.readFileSync(0, "utf8")), flags).catch(explainError)
    : await rescueWith(opener, id, flags);
  if (typeof rescued === "string") return (flags.asRecord ? print : hint)(stripControls(rescued));
  const { handoff, text: brief } = rescued;
  await printEach([{ ...handoff?.session, ...handoff, session: undefined, brief }], flags, () =>
    flags.asRecord ? brief : styledMarkdown(brief),
  );
}

async function runLog(opener: Opener, words: string[], flags: ScopeOptions): Promise<void> {
  const when = words.join(" ") || (flags.since || flags.until ? undefined : "today");
  const asked = await scopeOf({ ...flags, since: flags.since ?? when, until: flags.until ?? when }).catch(
    (error: Error) => {
      throw when ? new UsageError(error.message.replace(/^--\w+ /, "")) : error;
    },
  );
  // "3d" names a moment, and means the time since then.
  const isMoment = when && !flags.until && Date.parse(asked.until ?? "") - Date.parse(asked.since ?? "") < 1000;
  const scope = isMoment ? { ...asked, until: undefined } : asked;
  const recordings = await opener.read(scope);
  const entries = logOf(recordings, scope);
  const [first, last] = [scope.since ?? null, shiftedTime(scope.until ?? new Date().toISOString(), -1)].map((at) =>
    localTime(at, "ddd YYYY-MM-DD"),
  );
  const period = first === last ? last : scope.since ? `${first} to ${last}` : `Up to ${last}`;
  if (entries.length > 0 && !flags.json) print(styledMarkdown(`# ${period}\n`));
  if (
    (await printEach(
      entries,
      flags,
      spaced((entry) => styledMarkdown(logText(entry))),
    )) > 0
  )
    return;
  const { project, harness } = scope;
  const [latest] = recordings.latestTurns({ project, harness }, 1);
  const day = latest && localTime(latest.started_at, "YYYY-MM-DD");
  hint(
    recordings.whyEmpty({ project, harness }) ??
      `Nothing is recorded${project ? " here" : ""} for ${period}. The latest work: session-recorder log ${day}`,
  );
}

export function addRescueCommands(program: Command, opener: Opener): void {
  withExamples(withScope(program.command("rescue")), "rescue", "rescue 3f9a12c4 > handoff.md")
    .description("a hand-off brief of the session here that was cut short, else of the latest")
    .argument("[session]", "a session id or a unique prefix")
    .option("--as-record", "mark the brief as a record, for a model's context")
    // The /rescue skill passes on whatever was typed after it, on standard input.
    .addOption(new Option("--skill").implies({ asRecord: true }).hideHelp())
    .action(runRescue.bind(null, opener));
  withExamples(withScope(program.command("log")), "log", "log yesterday --all-projects", "log last week")
    .description("what was done in a period, by project and branch")
    .argument("[when...]", "a day, a week, a month, or a time since such as 3d; the default is today")
    .action(runLog.bind(null, opener));
}
