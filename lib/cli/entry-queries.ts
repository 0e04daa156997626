// A smaller bundle for the commands that people wait for, most of whose time is start-up.
import { addBrowseCommands } from "./commands/browse.js";
import { addRecallCommands } from "./commands/recall.js";
import { main } from "./main.js";

void main((program) => {
  addRecallCommands(program);
  addBrowseCommands(program);
}, process.argv.slice(2));
