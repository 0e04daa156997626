import { Command, CommanderError } from "commander";
import { asStoreError } from "../store/open.js";
import { buildInfo } from "../system/build.js";
import { errorMessage, UsageError } from "../system/errors.js";
import { addBrowseCommands } from "./commands/browse.js";
import { addCaptureCommand } from "./commands/capture.js";
import { addFrontCommands } from "./commands/fronts.js";
import { addRecallCommands } from "./commands/recall.js";
import { addRetentionCommands } from "./commands/retention.js";
import { addSetupCommands } from "./commands/setup.js";
import { addStoreCommands } from "./commands/store.js";
import { closeRecorder, withExamples } from "./options.js";
import { hint } from "./terminal.js";

function program(): Command {
  const root = new Command("session-recorder")
    .description("The black box for coding agents: every turn, recorded on this machine.")
    .version(buildInfo()?.version ?? "unbuilt")
    .showHelpAfterError("(add --help for the options and examples)")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();
  addRecallCommands(root.commandsGroup("Find:"));
  addBrowseCommands(root.commandsGroup("Read:"));
  addFrontCommands(root);
  addRetentionCommands(root.commandsGroup("Keep:"));
  addStoreCommands(root);
  addSetupCommands(root.commandsGroup("Set up:"));
  addCaptureCommand(root);
  return withExamples(
    root.helpCommand(true),
    "install",
    "rescue",
    'lookup -t "why did we drop redis?"',
    "blame src/cart.js --diff",
  );
}

/** Exits with 0 on success, an empty result included; 1 on a failure; 2 on a wrong call. */
export async function main(args: string[]): Promise<void> {
  try {
    await program().parseAsync(args, { from: "user" });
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
