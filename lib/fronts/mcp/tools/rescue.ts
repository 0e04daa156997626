import type { Scope } from "../../../model/scope.js";
import type { Recordings } from "../../../read/recordings.js";
import { rescue } from "../../../rescue/rescue.js";
import { asResult, inScope } from "../answers.js";
import type { ToolContext } from "../context.js";

async function rescueAnswer(
  recordings: Recordings,
  scope: Scope,
  checkout: string | undefined,
  id: string | undefined,
): Promise<string> {
  const session = id ? inScope(recordings.find(id), scope).session : undefined;
  const rescued = await rescue(recordings, {
    session,
    scope,
    checkout: scope.project && checkout,
    isForModel: true,
    mayRepeat: true,
  });
  return rescued?.text ?? "No other session is recorded for this project.";
}

export function addRescueTool({ server, z, store, scopeOf, annotations, all_projects, checkout }: ToolContext): void {
  server.registerTool(
    "rescue",
    {
      description:
        "A hand-off brief of an earlier session: its goal, last requests, where it was cut off, open to-dos and changed files. " +
        "Use it when the person asks what they were doing. Without an id, the latest session here that was cut short, else the latest one.",
      inputSchema: { session: z.string().optional().describe("A session id or a unique prefix."), all_projects },
      annotations,
    },
    async (input) =>
      asResult(await rescueAnswer(await store(), scopeOf(input.all_projects), checkout(), input.session)),
  );
}
