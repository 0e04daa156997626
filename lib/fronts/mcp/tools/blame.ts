import { blame } from "../../../files/blame.js";
import type { Scope } from "../../../model/scope.js";
import { expandPath } from "../../../platform/paths.js";
import type { Recordings } from "../../../read/recordings.js";
import { paragraphs } from "../../../util/markdown.js";
import { diffBlock } from "../../markdown.js";
import { asResult, pageOf, turnLine } from "../answers.js";
import type { ToolContext } from "../context.js";

async function blameAnswer(
  recordings: Recordings,
  scope: Scope,
  file: string,
  diff: boolean,
  page: number,
): Promise<string> {
  let isFound = false;
  async function* blocks(): AsyncGenerator<string> {
    for await (const turn of blame(recordings, file, scope, { diff })) {
      if (scope.project && turn.project !== scope.project) continue;
      isFound = true;
      yield paragraphs(turnLine(turn, scope), ...(turn.edits ?? []).map((edit) => diffBlock(edit, turn.project)));
    }
    if (!isFound) yield "";
  }
  const answer = await pageOf(blocks(), page);
  return isFound ? answer : "No recorded turn edited that file. Changes made by shell commands leave no path.";
}

export function addBlameTool({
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
}
