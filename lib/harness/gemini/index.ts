import os from "node:os";
import path from "node:path";
import { expandPath } from "../../platform/paths.js";
import type { Harness } from "../harness.js";
import { parser } from "./parser.js";
import { resume } from "./resume.js";
import { setup } from "./setup.js";
import { source } from "./source.js";

export const gemini: Harness = {
  name: "gemini",
  label: "Gemini CLI",
  root: () => path.join(expandPath(process.env.GEMINI_CLI_HOME || os.homedir()), ".gemini"),
  source,
  parser,
  setup,
  resume,
};
