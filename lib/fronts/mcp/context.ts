import type * as z from "zod";
import type { Scope } from "../../model/scope.js";
import type { OpenStore } from "../../read/recordings.js";
import type { McpServer } from "./sdk.js";

/** What a tool needs to register itself. */
export interface ToolContext {
  server: McpServer;
  z: typeof z;
  store: OpenStore;
  scopeOf(allProjects: boolean | undefined): Scope;
  /** Where the agent works. The client may name another at any time. */
  folder(): string;
  /** Where relative paths start. */
  checkout(): string;
  annotations: { readOnlyHint: boolean; openWorldHint: boolean };
  /** Inputs that several tools have. */
  all_projects: z.ZodOptional<z.ZodBoolean>;
  page: z.ZodDefault<z.ZodNumber>;
}
