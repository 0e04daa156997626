// show: one session or turn.

import { type Command, Option } from "commander";
import type { Turn } from "../../../model/turn.js";
import type { Opener } from "../../../opener.js";
import { shortPath } from "../../../platform/paths.js";
import { shortTurnId } from "../../../read/ids.js";
import type { ShowOptions } from "../../../read/recordings.js";
import { mapTexts, stripControls } from "../../../util/controls.js";
import { localTime } from "../../../util/local-time.js";
import { counted } from "../../../util/text.js";
import { isLongSession, neighboursOf } from "../../outline.js";
import { withExamples, withId } from "../options.js";
import { spaced, stateLabel, turnInFull } from "../render.js";
import { block, color, columns, fit, hint, print, printEach } from "../terminal.js";

const MIN_SUMMARY_COLUMNS = 50;

async function runShow(
  opener: Opener,
  id: string,
  flags: ShowOptions & { outline?: boolean; reveal?: boolean; json?: boolean },
): Promise<void> {
  const { recordings, ...named } = await opener.find(id, flags);
  const session = mapTexts(named.session, stripControls);
  if (!flags.json) {
    const facts = [
      `${session.harness} session ${session.session_id}`,
      counted(session.turns, "turn"),
      session.project && shortPath(session.project),
    ];
    const state = [session.state !== "unknown" && stateLabel(session.state), !session.on_disk && "only in the archive"];
    print(`${color.bold(fit(session.title))}\n${block([...facts, ...state].filter(Boolean).join(" · "), "")}\n`);
  }
  const line = (turn: Turn, label = ""): string => {
    const lead = `${label}${shortTurnId(turn.fingerprint)}  ${localTime(turn.started_at)}  `;
    const room = Math.max(MIN_SUMMARY_COLUMNS, columns - lead.length);
    return color.dim(lead) + fit(stripControls(recordings.summary(turn, room)), room);
  };
  if (!flags.json && (flags.outline || isLongSession(named))) {
    for (const turn of recordings.turnsOf(named.session)) print(line(turn));
    if (flags.outline) return;
    print("");
  }
  // The steps show the edits already.
  const count = await printEach(
    recordings.show(named, flags),
    flags,
    spaced((shown) => turnInFull(flags.full ? { ...shown, edits: [] } : shown)),
  );
  const neighbours = named.turn && !flags.json ? neighboursOf(recordings, named.turn) : [];
  if (neighbours.length > 0)
    print(["", ...neighbours.map(({ label, turn }) => line(turn, label.padEnd(8)))].join("\n"));
  if (count === 0) hint("This session has no turns of its own: nothing was typed in it, or it only copies another.");
}

export function addShowCommand(program: Command, opener: Opener): void {
  withExamples(withId(program.command("show")), "show 3f9a12c4", "show 3f9a12c4 --full | less")
    .description("one session or turn, or the turn behind a commit's hash")
    .addOption(
      new Option("--outline", "only a line for each of the session's turns").conflicts(["full", "diff", "json"]),
    )
    .option("--full", "add tool calls and their results")
    .option("--diff", "add the edits")
    .option("--reveal", "show secrets unmasked")
    .option("--json", "one JSON object per line")
    .action(runShow.bind(null, opener));
}
