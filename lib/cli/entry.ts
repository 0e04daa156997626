// The bundle with every command.
import { addBrowseCommands } from "./commands/browse.js";
import { addCaptureCommand } from "./commands/capture.js";
import { addFrontCommands } from "./commands/fronts.js";
import { addRecallCommands } from "./commands/recall.js";
import { addRetentionCommands } from "./commands/retention.js";
import { addSetupCommands } from "./commands/setup.js";
import { addStoreCommands } from "./commands/store.js";
import { main } from "./main.js";

void main((program) => {
  addRecallCommands(program.commandsGroup("Find:"));
  addBrowseCommands(program.commandsGroup("Read:"));
  addFrontCommands(program);
  addRetentionCommands(program.commandsGroup("Keep:"));
  addStoreCommands(program);
  addSetupCommands(program.commandsGroup("Set up:"));
  addCaptureCommand(program);
}, process.argv.slice(2));
