import { addBlameCommand } from "./commands/blame.js";
import { addBrowseCommands } from "./commands/browse.js";
import { addCaptureCommand } from "./commands/capture.js";
import { addRecoverCommand } from "./commands/recover.js";
import { addRescueCommands } from "./commands/rescue.js";
import { addRetentionCommands } from "./commands/retention.js";
import { addSearchCommands } from "./commands/search.js";
import { addSetupCommands } from "./commands/setup.js";
import { addShareCommands } from "./commands/share.js";
import { addShowCommand } from "./commands/show.js";
import { addStoreCommands } from "./commands/store.js";
import { main } from "./main.js";

void main((program, opener) => {
  addRescueCommands(program.commandsGroup("Find:"), opener);
  addSearchCommands(program, opener);
  addBlameCommand(program, opener);
  addRecoverCommand(program, opener);
  addShowCommand(program.commandsGroup("Read:"), opener);
  addBrowseCommands(program, opener);
  addShareCommands(program, opener);
  addRetentionCommands(program.commandsGroup("Keep:"), opener);
  addStoreCommands(program, opener);
  addSetupCommands(program.commandsGroup("Set up:"), opener);
  addCaptureCommand(program, opener);
}, process.argv.slice(2));
