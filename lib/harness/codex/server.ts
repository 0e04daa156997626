// Codex's terminal UI hands its sessions to one background server, which keeps the environment of its first launch.
import { realPath } from "../../platform/files.js";
import { callingProcess } from "../../platform/process.js";
import { argumentsOf, runningPrograms } from "../../platform/programs.js";
import type { SharedServer } from "../harness.js";

const NOT_A_CLIENT = /^(?:app-server|mcp-server|exec|e|review|--no-daemon|--codex-run-.*)$/;
/** With these, a session need not run in its terminal's folder. */
const MAY_LEAVE_FOLDER = /^(?:-C|--cd|resume$|fork$)/;

export const sharedServer: SharedServer = {
  bypass: "--no-daemon",
  runsThisHook() {
    const host = callingProcess();
    return host !== undefined && argumentsOf(host.pid).includes("--managed-daemon");
  },
  variableInTerminals(variable, folder) {
    const clients = runningPrograms("codex", variable).filter(
      (it) => !it.arguments.some((word) => NOT_A_CLIENT.test(word)),
    );
    const near = clients.filter(
      (it) => it.cwd === realPath(folder) || it.arguments.some((word) => MAY_LEAVE_FOLDER.test(word)),
    );
    return (near.some((it) => it.cwd === realPath(folder)) ? near : clients).map(({ value }) => value);
  },
};
