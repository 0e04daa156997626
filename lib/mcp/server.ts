// Four read-only tools on stdio.
import type { Db } from "../store/db.js";
import type { Scope } from "../store/queries.js";
import { buildInfo } from "../system/build.js";
import { expandPath } from "../system/paths.js";
import { placeOf } from "../system/project.js";
import { blameAnswer, lookupAnswer, rescueAnswer, showAnswer } from "./answers.js";

/** Hooks keep the store current. The catch-up is for what they miss, so a burst of calls shares one. */
const CATCH_UP_INTERVAL_MS = 10_000;

type ToolResult = { content: { type: "text"; text: string }[] };

function asResult(text: string): ToolResult {
  return { content: [{ type: "text", text }] };
}

/** Resolves when the client goes. */
export async function serve(caughtUpStore: () => Promise<Db>, project: string | undefined): Promise<void> {
  const { McpServer, StdioServerTransport, z } = await import("./sdk.js");
  let latest: { at: number; db: Promise<Db> } | undefined;
  const store = (): Promise<Db> => {
    if (!latest || Date.now() - latest.at > CATCH_UP_INTERVAL_MS) {
      latest = { at: Date.now(), db: caughtUpStore() };
    }
    return latest.db;
  };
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

  server.registerTool(
    "lookup",
    {
      description:
        "Ranked search of this project's curated memory (STATE.md, decisions, session logs, CLAUDE.md, AGENTS.md). " +
        'Try that first. If it has no answer, source "transcripts" searches the raw turns of earlier agent sessions.',
      inputSchema: {
        query: z
          .string()
          .describe("Words or a question, in any language. Paths, identifiers, errors and dates work too."),
        source: z.enum(["memory", "transcripts", "both"]).default("memory"),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const sources = input.source === "both" ? (["memory", "transcripts"] as const) : [input.source];
      return asResult(await lookupAnswer(store, scopeOf(input.all_projects), input.query, [...sources], input.page));
    },
  );
  server.registerTool(
    "rescue",
    {
      description:
        "A hand-off brief of an earlier session: its goal, last requests, where it was cut off, open to-dos and changed files. " +
        "Use it when the person asks what they were doing. Without an id, the last session that died, else the last one.",
      inputSchema: { session: z.string().optional().describe("A session id or a unique prefix."), all_projects },
      annotations,
    },
    async (input) => asResult(await rescueAnswer(await store(), scopeOf(input.all_projects), input.session)),
  );
  server.registerTool(
    "show",
    {
      description: "Reads one recorded turn or a whole session, by an id from lookup, rescue or blame.",
      inputSchema: {
        id: z.string().describe("A turn id, a session id, or a unique prefix of either."),
        full: z
          .boolean()
          .default(false)
          .describe("Add every tool call and its result. Long: prefer it for single turns."),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) =>
      asResult(await showAnswer(await store(), scopeOf(input.all_projects), input.id, input.full, input.page)),
  );
  server.registerTool(
    "blame",
    {
      description:
        "The recorded turns that edited a file, newest first, each with the request behind it. Use it to learn why a file changed.",
      inputSchema: {
        file: z.string().describe("Absolute, or relative to the project's root. It need not exist any more."),
        diff: z.boolean().default(false).describe("Add the edits."),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) =>
      asResult(
        await blameAnswer(
          await store(),
          scopeOf(input.all_projects),
          expandPath(input.file, checkout),
          input.diff,
          input.page,
        ),
      ),
  );

  await server.connect(new StdioServerTransport());
  // Calls that are under way when the input ends are still answered.
  await new Promise((resolve) => process.once("beforeExit", resolve));
}
