import type { Scope } from "../../../model/scope.js";
import { SESSION_STATES, type Session } from "../../../model/turn.js";
import { parseBound } from "../../../search/when.js";
import { localTime } from "../../../util/local-time.js";
import { codeSpan } from "../../../util/markdown.js";
import { counted } from "../../../util/text.js";
import { asResult, pageOf } from "../answers.js";
import type { ToolContext } from "../context.js";

function sessionLine(session: Session, scope: Scope): string {
  const facts = [
    `session ${session.session_id}`,
    localTime(session.ended_at),
    session.harness,
    counted(session.turns, "turn"),
    session.state !== "unknown" && session.state,
    session.branch && codeSpan(session.branch),
    !scope.project && session.project,
  ];
  return `- ${facts.filter(Boolean).join(" · ")}: ${session.title}`;
}

export function addSessionsTool({ server, z, store, scopeOf, annotations, all_projects, page }: ToolContext): void {
  server.registerTool(
    "sessions",
    {
      description: "Lists the recorded sessions, newest first, each with its id, last activity, branch and title.",
      inputSchema: {
        state: z.enum(SESSION_STATES).optional(),
        since: z.string().optional().describe("From then on: 2026-12-24, yesterday, 3d."),
        until: z.string().optional().describe("Up to then, a named day included."),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const scope = {
        ...scopeOf(input.all_projects),
        since: input.since ? await parseBound("--since", input.since) : undefined,
        until: input.until ? await parseBound("--until", input.until) : undefined,
      };
      const recordings = await store();
      function* lines(): Generator<string> {
        for (const session of recordings.sessions(scope, { state: input.state })) yield sessionLine(session, scope);
      }
      return asResult(await pageOf(lines(), input.page, "No recorded session fits."));
    },
  );
}
