// One-time set-up from a checkout. It takes the options of `session-recorder install`.
import { addSetupCommands } from "./lib/fronts/cli/commands/setup.js";
import { main } from "./lib/fronts/cli/main.js";

void main(addSetupCommands, ["install", ...process.argv.slice(2)]);
