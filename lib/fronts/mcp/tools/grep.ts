import type { Scope } from "../../../model/scope.js";
import { shortTurnId } from "../../../read/ids.js";
import type { Recordings } from "../../../read/recordings.js";
import { grep } from "../../../search/grep.js";
import { compilePattern, type Pattern } from "../../../search/pattern.js";
import { runningTurns } from "../../../search/running-turns.js";
import { localTime } from "../../../util/local-time.js";
import { paragraphs, quoted } from "../../../util/markdown.js";
import { asResult, pageOf } from "../answers.js";
import type { ToolContext } from "../context.js";

async function grepAnswer(recordings: Recordings, scope: Scope, pattern: Pattern, page: number): Promise<string> {
  const running = runningTurns(recordings, true).map(({ fingerprint }) => fingerprint);
  const damage: string[] = [];
  async function* blocks(): AsyncGenerator<string> {
    for await (const hit of grep(recordings, pattern, scope, (message) => damage.push(message))) {
      if (hit.fingerprint && running.includes(hit.fingerprint)) continue;
      const facts = [
        hit.fingerprint ? `turn ${shortTurnId(hit.fingerprint)}` : "outside any turn",
        `session ${hit.session_id}`,
        localTime(hit.started_at),
        !scope.project && hit.project,
      ];
      yield paragraphs(
        `## ${facts.filter(Boolean).join(" · ")}`,
        hit.summary && quoted(hit.summary),
        `Match: ${hit.snippet}`,
      );
    }
  }
  return paragraphs(await pageOf(blocks(), page, "Nothing in the archive matches."), damage[0]);
}

export function addGrepTool({ server, z, store, scopeOf, annotations, all_projects, page }: ToolContext): void {
  server.registerTool(
    "grep",
    {
      description:
        "Exact search through everything recorded, tool output included, the latest session first. " +
        "Use it for a hash, an identifier or a line of a log that lookup does not find.",
      inputSchema: {
        pattern: z.string().describe("A text, or a regular expression."),
        fixed: z.boolean().default(false).describe("Never read the pattern as a regular expression."),
        ignore_case: z.boolean().default(false),
        all_projects,
        page,
      },
      annotations,
    },
    async (input) => {
      const pattern = compilePattern(input.pattern, { fixed: input.fixed, ignoreCase: input.ignore_case });
      return asResult(await grepAnswer(await store(), scopeOf(input.all_projects), pattern, input.page));
    },
  );
}
