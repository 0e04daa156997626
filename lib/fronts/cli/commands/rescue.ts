import { type Command, Option } from "commander";
import { readConfig } from "../../../home/config.js";
import type { Opener } from "../../../opener.js";
import { asRecord, briefOf } from "../../../rescue/brief.js";
import { handoffOf, sessionToRescue } from "../../../rescue/gather.js";
import { counted } from "../../../util/text.js";
import { type ScopeOptions, scopeOf, withExamples, withScope } from "../options.js";
import { hint, print, printEach } from "../terminal.js";

async function runRescue(
  opener: Opener,
  id: string | undefined,
  flags: ScopeOptions & { asRecord?: boolean },
): Promise<void> {
  const scope = await scopeOf(flags);
  const named = id === undefined ? undefined : await opener.find(id);
  const recordings = named?.recordings ?? (await opener.read(scope));
  const { endCommand } = readConfig();
  const session = named?.session ?? sessionToRescue(recordings, scope, endCommand);
  if (!session) return (flags.asRecord ? print : hint)(recordings.whyEmpty(scope) ?? "");
  const handoff = await handoffOf(recordings, session, endCommand);
  const brief = flags.asRecord ? asRecord(briefOf(handoff)) : briefOf(handoff);
  await printEach([{ ...handoff.session, ...handoff, session: undefined, brief }], flags, () => brief);
  const { ended_at } = handoff.session;
  const later = id || flags.asRecord || !ended_at ? [] : [...recordings.sessions({ ...scope, since: ended_at })];
  const newer = later.filter((it) => it.ended_at !== ended_at);
  if (newer[0])
    hint(
      `\n${counted(newer.length, "session")} came after this one. For the latest: session-recorder rescue ${recordings.shortId(newer[0].session_id)}`,
    );
}

export function addRescueCommands(program: Command, opener: Opener): void {
  withExamples(withScope(program.command("rescue")), "rescue", "rescue 3f9a12c4 > handoff.md")
    .description("a hand-off brief of the last session that died, else of the last one")
    .argument("[session]", "a session id or a unique prefix")
    .addOption(new Option("--as-record", "mark the brief as a record, for a model's context"))
    .action(runRescue.bind(null, opener));
}
