// One-time set-up from a checkout. It takes the options of `session-recorder install`.
import { main } from "./lib/cli/main.js";

void main(["install", ...process.argv.slice(2)]);
