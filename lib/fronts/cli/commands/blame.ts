import path from "node:path";
import type { Command } from "commander";
import { blame } from "../../../files/blame.js";
import type { Opener } from "../../../opener.js";
import { placeOf } from "../../../platform/checkouts.js";
import { expandPath, shortPath } from "../../../platform/paths.js";
import type { ShownTurn } from "../../../read/recordings.js";
import { firstOf } from "../../../util/lists.js";
import { type ScopeOptions, scopeOf, wholeNumber, withExamples, withScope } from "../options.js";
import { diffText, spaced, turnDigest } from "../render.js";
import { hint, printEach } from "../terminal.js";

async function runBlame(
  opener: Opener,
  written: string,
  flags: ScopeOptions & { diff?: boolean; limit?: number },
): Promise<void> {
  const file = expandPath(written, flags.project ? expandPath(flags.project) : process.cwd());
  const scope = await scopeOf(flags);
  const recordings = await opener.read({ ...scope, project: scope.project && placeOf(path.dirname(file)).project });
  const turns = firstOf(blame(recordings, file, scope, flags), flags.limit);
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

export function addBlameCommand(program: Command, opener: Opener): void {
  withExamples(withScope(program.command("blame")), "blame src/cart.js", "blame src/cart.js --diff")
    .description("the turns that changed a file, newest first")
    .argument("<file>", "it need not exist any more")
    .option("--diff", "show the edits")
    .option("-n, --limit <count>", "how many", wholeNumber(1))
    .action(runBlame.bind(null, opener));
}
