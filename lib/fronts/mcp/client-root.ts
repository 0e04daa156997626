// The folder that a client says it works in. An editor may start its servers anywhere, such as in the home folder.
import { fileURLToPath } from "node:url";
import { isWithin, realPath } from "../../platform/files.js";
import type { McpServer } from "./sdk.js";

/** Calls wait for the answer, so a client that never gives one must not hold them up for long. */
const ROOTS_TIMEOUT_MS = 2000;

/** The first of its folders, or `startedIn` if that lies in one of them or it names none. */
export async function clientFolder({ server }: McpServer, startedIn: string): Promise<string> {
  if (!server.getClientCapabilities()?.roots) return startedIn;
  try {
    const { roots } = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
    const folders = roots.map(({ uri }) => realPath(fileURLToPath(uri)));
    return folders.some((folder) => isWithin(folder, startedIn)) ? startedIn : (folders[0] ?? startedIn);
  } catch {
    return startedIn;
  }
}
