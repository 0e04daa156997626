import os from "node:os";
import path from "node:path";
import { expandPath } from "../../platform/paths.js";
import type { Harness } from "../harness.js";
import { parser } from "./parser.js";
import { resume } from "./resume.js";
import { setup } from "./setup.js";
import { source } from "./source.js";

export const claude: Harness = {
  name: "claude",
  label: "Claude Code",
  root: () => expandPath(process.env.CLAUDE_CONFIG_DIR || path.join(os.homedir(), ".claude")),
  source,
  parser,
  setup,
  resume,
};
