import { Command, CommanderError } from "commander";
import { asStoreError } from "../store/open.js";
import { buildInfo } from "../system/build.js";
import { errorMessage, UsageError } from "../system/errors.js";
import { closeRecorder, withExamples } from "./options.js";
import { hint } from "./terminal.js";

export type AddCommands = (program: Command) => void;

function program(addCommands: AddCommands): Command {
  const root = new Command("session-recorder")
    .description("The black box for coding agents: every turn, recorded on this machine.")
    .version(buildInfo()?.version ?? "unbuilt")
    .showHelpAfterError("(add --help for the options and examples)")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();
  addCommands(root);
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
  try {
    await program(addCommands).parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      hint(errorMessage(asStoreError(error) ?? error));
      process.exitCode = error instanceof UsageError ? 2 : 1;
    }
  } finally {
    closeRecorder();
  }
}
