// Read-only tools on stdio.

import type { Scope } from "../../model/scope.js";
import { buildInfo } from "../../platform/build.js";
import { placeOf } from "../../platform/checkouts.js";
import type { OpenStore } from "../../read/recordings.js";
import { clientFolder } from "./client-root.js";
import { addBlameTool } from "./tools/blame.js";
import { addGrepTool } from "./tools/grep.js";
import { addLookupTool } from "./tools/lookup.js";
import { addRecoverTool } from "./tools/recover.js";
import { addRescueTool } from "./tools/rescue.js";
import { addSessionsTool } from "./tools/sessions.js";
import { addShowTool } from "./tools/show.js";

/** Resolves when the client goes. Without a `namedProject`, the tools keep to the client's, or else to this folder's. */
export async function serve(store: OpenStore, namedProject: string | undefined): Promise<void> {
  const { McpServer, RootsListChangedNotificationSchema, StdioServerTransport, z } = await import("./sdk.js");
  const startedIn = process.cwd();
  let folder = namedProject && placeOf(startedIn).project !== namedProject ? namedProject : startedIn;
  const scopeOf = (allProjects: boolean | undefined): Scope => ({
    project: allProjects ? undefined : placeOf(folder).project,
  });

  const server = new McpServer({ name: "session-recorder", version: buildInfo()?.version ?? "0.0.0" });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  const all_projects = z
    .boolean()
    .optional()
    .describe("Look beyond the current project. Only if the person asks for that.");
  const page = z.number().int().min(1).default(1).describe("Which page of a long result.");

  const context = {
    server,
    z,
    store,
    scopeOf,
    annotations,
    all_projects,
    page,
    folder: () => folder,
    checkout: () => placeOf(folder).checkout,
  };
  for (const addTool of [
    addLookupTool,
    addGrepTool,
    addSessionsTool,
    addRescueTool,
    addShowTool,
    addBlameTool,
    addRecoverTool,
  ])
    addTool(context);

  let folderKnown: Promise<void> | undefined;
  server.server.setNotificationHandler(RootsListChangedNotificationSchema, () => {
    folderKnown = undefined;
  });
  const askForFolder = async (): Promise<void> => {
    if (!namedProject) folder = await clientFolder(server, startedIn);
  };
  const transport = new StdioServerTransport();
  await server.connect(transport);
  const deliver = transport.onmessage;
  // A call waits until it is known which project it is about. The notice that this has changed is handled a tick later.
  transport.onmessage = async (message) => {
    if ("method" in message && message.method === "tools/call") {
      await new Promise(setImmediate);
      folderKnown ??= askForFolder();
      await folderKnown;
    }
    deliver?.(message);
  };
  // Calls that are under way when the input ends are still answered.
  await new Promise((resolve) => process.once("beforeExit", resolve));
}
