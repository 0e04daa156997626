// Read-only tools on stdio.

import type { Scope } from "../../model/scope.js";
import { buildInfo } from "../../platform/build.js";
import { placeOf } from "../../platform/checkouts.js";
import type { OpenStore } from "../../read/recordings.js";
import { addBlameTool } from "./tools/blame.js";
import { addLookupTool } from "./tools/lookup.js";
import { addRescueTool } from "./tools/rescue.js";
import { addShowTool } from "./tools/show.js";

/** Resolves when the client goes. */
export async function serve(store: OpenStore, project: string | undefined): Promise<void> {
  const { McpServer, StdioServerTransport, z } = await import("./sdk.js");
  const scopeOf = (allProjects: boolean | undefined): Scope => ({ project: allProjects ? undefined : project });
  const here = placeOf(process.cwd());
  const checkout = here.project === project ? here.checkout : project;

  const server = new McpServer({ name: "session-recorder", version: buildInfo()?.version ?? "0.0.0" });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  const all_projects = z
    .boolean()
    .optional()
    .describe("Look beyond the current project. Only if the person asks for that.");
  const page = z.number().int().min(1).default(1).describe("Which page of a long result.");

  const context = { server, z, store, scopeOf, checkout, annotations, all_projects, page };
  for (const addTool of [addLookupTool, addRescueTool, addShowTool, addBlameTool]) addTool(context);

  await server.connect(new StdioServerTransport());
  // Calls that are under way when the input ends are still answered.
  await new Promise((resolve) => process.once("beforeExit", resolve));
}
