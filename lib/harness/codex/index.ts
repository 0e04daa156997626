import os from "node:os";
import path from "node:path";
import { expandPath } from "../../platform/paths.js";
import type { Harness } from "../harness.js";
import { parser } from "./parser.js";
import { resume } from "./resume.js";
import { setup } from "./setup.js";
import { source } from "./source.js";

export const codex: Harness = {
  name: "codex",
  label: "Codex",
  root: () => expandPath(process.env.CODEX_HOME || path.join(os.homedir(), ".codex")),
  source,
  parser,
  setup,
  resume,
};
