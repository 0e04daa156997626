import { readConfig } from "../../../home/config.js";
import type { Scope } from "../../../model/scope.js";
import type { Recordings } from "../../../read/recordings.js";
import { asRecord, briefOf } from "../../../rescue/brief.js";
import { handoffOf, sessionToRescue } from "../../../rescue/gather.js";
import { asResult, inScope } from "../answers.js";
import type { ToolContext } from "../context.js";

async function rescueAnswer(recordings: Recordings, scope: Scope, id: string | undefined): Promise<string> {
  const { endCommand } = readConfig();
  const session = id ? inScope(recordings.find(id), scope).session : sessionToRescue(recordings, scope, endCommand);
  if (!session) return "No session is recorded for this project.";
  return asRecord(briefOf(await handoffOf(recordings, session, endCommand)));
}

export function addRescueTool({ server, z, store, scopeOf, annotations, all_projects }: ToolContext): void {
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
}
