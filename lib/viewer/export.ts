// A session as one HTML file: the viewer's own components and styles, with no script and nothing to load.
import fs from "node:fs";
import path from "node:path";
import type { TimelineReader } from "../recall/timeline.js";
import { BUILD_FOLDER } from "../system/build.js";
import type { Session, Turn } from "../turn.js";

export async function* htmlDocument(session: Session, turns: Turn[], reader: TimelineReader): AsyncGenerator<string> {
  const { headerHtml, titleHtml, turnHtml } = await import("./static.js");
  yield `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><meta name="referrer" content="no-referrer">
${titleHtml(session)}<style>${fs.readFileSync(path.join(BUILD_FOLDER, "style.css"), "utf8")}</style><body><main class="document">`;
  yield headerHtml(session);
  for (const turn of turns) yield turnHtml(turn, await reader.read(turn.fingerprint));
  yield "</main></body></html>";
}
