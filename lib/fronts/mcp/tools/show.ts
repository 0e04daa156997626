import { findIdOrCommit } from "../../../files/blame/hashes.js";
import type { Turn } from "../../../model/turn.js";
import { shortTurnId } from "../../../read/ids.js";
import type { Named, Recordings } from "../../../read/recordings.js";
import { sessionHeading, turnMarkdown } from "../../markdown.js";
import { isLongSession, neighboursOf } from "../../outline.js";
import { asResult, inScope, pageOf } from "../answers.js";
import type { ToolContext } from "../context.js";

const SUMMARY_CHARACTERS = 140;

function showAnswer(recordings: Recordings, named: Named, full: boolean, page: number): Promise<string> {
  const line = (turn: Turn): string =>
    `turn ${shortTurnId(turn.fingerprint)}: ${recordings.summary(turn, SUMMARY_CHARACTERS)}`;
  async function* blocks(): AsyncGenerator<string> {
    yield sessionHeading(named.session);
    if (isLongSession(named))
      yield ["## Outline\n", ...Array.from(recordings.turnsOf(named.session), (turn) => `- ${line(turn)}`)].join("\n");
    // Before the turn, which may run over several pages.
    const neighbours = named.turn ? neighboursOf(recordings, named.turn) : [];
    if (neighbours.length > 0) yield neighbours.map(({ label, turn }) => `- ${label}: ${line(turn)}`).join("\n");
    for await (const turn of recordings.show(named, { full })) yield turnMarkdown(turn);
  }
  return pageOf(blocks(), page);
}

export function addShowTool({
  server,
  z,
  store,
  scopeOf,
  annotations,
  all_projects,
  page,
  checkout,
}: ToolContext): void {
  server.registerTool(
    "show",
    {
      description:
        "Reads one recorded turn or a whole session, by an id from another tool. A long session begins with its outline.",
      inputSchema: {
        id: z.string().describe("A turn id, a session id, a unique prefix of either, or a commit's hash."),
        full: z
          .boolean()
          .default(false)
          .describe("Add every tool call and its result. Long: prefer it for single turns."),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const recordings = await store();
      const named = await findIdOrCommit(recordings, input.id, checkout());
      return asResult(
        await showAnswer(recordings, inScope(named, scopeOf(input.all_projects)), input.full, input.page),
      );
    },
  );
}
