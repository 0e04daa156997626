import { Command, CommanderError } from "commander";
import { Opener } from "../../opener.js";
import { buildInfo } from "../../platform/build.js";
import { explainError } from "../../recorder.js";
import { UsageError } from "../../util/errors.js";
import { withExamples } from "./options.js";
import { hint, paged, withProgress } from "./terminal.js";

/** The commands that only print, and end by themselves. */
const PAGED = ["rescue", "log", "lookup", "blame", "tail", "sessions", "show"];

export type AddCommands = (program: Command, opener: Opener) => void;

function program(addCommands: AddCommands, opener: Opener): Command {
  const root = new Command("session-recorder")
    .description("The black box for coding agents: every turn, recorded on this machine.")
    .version(buildInfo()?.version ?? "unbuilt")
    .showHelpAfterError("(add --help for the options and examples)")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();
  addCommands(root, opener);
  return withExamples(
    root.helpCommand(true),
    "install",
    "rescue",
    'lookup -t "why did we drop redis?"',
    "blame src/cart.js --diff",
  );
}

/** Exits with 0 on success, an empty result included; 1 on a failure; 2 on a wrong call. */
export async function main(addCommands: AddCommands, args: string[]): Promise<void> {
  const opener = new Opener({ warn: hint, progress: withProgress });
  try {
    const run = async (): Promise<void> => void (await program(addCommands, opener).parseAsync(args, { from: "user" }));
    await (PAGED.includes(args[0] ?? "") && !args.some((it) => /^(?:--json|--follow|-\w*f\w*)$/.test(it))
      ? paged(run)
      : run());
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      hint(explainError(error));
      process.exitCode = error instanceof UsageError ? 2 : 1;
    }
  } finally {
    await opener.close();
  }
}
