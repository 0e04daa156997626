// show: one session or turn.

import type { Command } from "commander";
import type { Opener } from "../../../opener.js";
import { shortPath } from "../../../platform/paths.js";
import type { ShowOptions } from "../../../read/recordings.js";
import { mapTexts, stripControls } from "../../../util/controls.js";
import { counted } from "../../../util/text.js";
import { withExamples, withId } from "../options.js";
import { spaced, stateLabel, turnInFull } from "../render.js";
import { block, color, fit, hint, print, printEach } from "../terminal.js";

async function runShow(
  opener: Opener,
  id: string,
  flags: ShowOptions & { reveal?: boolean; json?: boolean },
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
  // The steps show the edits already.
  const count = await printEach(
    recordings.show(named, flags),
    flags,
    spaced((shown) => turnInFull(flags.full ? { ...shown, edits: [] } : shown)),
  );
  if (count === 0) hint("This session has no turns of its own: nothing was typed in it, or it only copies another.");
}

export function addShowCommand(program: Command, opener: Opener): void {
  withExamples(withId(program.command("show")), "show 3f9a12c4", "show 3f9a12c4 --full | less")
    .description("one session or turn")
    .option("--full", "add tool calls and their results")
    .option("--diff", "add the edits")
    .option("--reveal", "show secrets unmasked")
    .option("--json", "one JSON object per line")
    .action(runShow.bind(null, opener));
}
