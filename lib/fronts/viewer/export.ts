// A session as one HTML file: the viewer's own components and styles, with no script and nothing to load.

import fs from "node:fs";
import path from "node:path";
import type { Session } from "../../model/turn.js";
import { BUILD_FOLDER } from "../../platform/build.js";
import type { ShownTurn } from "../../read/recordings.js";

export async function* htmlDocument(session: Session, turns: AsyncIterable<ShownTurn>): AsyncGenerator<string> {
  const { headerHtml, titleHtml, turnHtml } = await import("./static.js");
  yield `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><meta name="referrer" content="no-referrer">
${titleHtml(session)}<style>${fs.readFileSync(path.join(BUILD_FOLDER, "style.css"), "utf8")}</style><body><main class="document">`;
  yield headerHtml(session);
  for await (const { steps = [], subagents = [], ...turn } of turns) yield turnHtml(turn, { steps, subagents });
  yield "</main></body></html>";
}
