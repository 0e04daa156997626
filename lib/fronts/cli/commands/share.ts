// export, view and mcp.

import { type Command, Option } from "commander";
import type { Opener } from "../../../opener.js";
import { stripControls } from "../../../util/controls.js";
import { sessionHeading, turnMarkdown } from "../../markdown.js";
import { type ScopeOptions, scopeOf, wholeNumber, withExamples, withId } from "../options.js";
import { hint, isTerminal, print } from "../terminal.js";

/** Hooks keep the store current. The catch-up is for what they miss, so a burst of calls shares one. */
const SERVER_CATCH_UP_MS = 10_000;

async function runExport(
  opener: Opener,
  id: string,
  { format, full }: { format: "md" | "html"; full?: boolean },
): Promise<void> {
  const { recordings, ...named } = await opener.find(id);
  if (format === "html") {
    const { htmlDocument } = await import("../../viewer/export.js");
    for await (const piece of htmlDocument(named.session, recordings.show(named, { full: true })))
      print(stripControls(piece));
    return;
  }
  print(stripControls(sessionHeading(named.session)));
  for await (const turn of recordings.show(named, { full })) print(`\n${stripControls(turnMarkdown(turn))}`);
}

async function runView(opener: Opener, flags: ScopeOptions & { port: number; open: boolean }): Promise<void> {
  const [{ startViewer }, { openInBrowser }] = await Promise.all([
    import("../../viewer/server.js"),
    import("../../viewer/browser.js"),
  ]);
  const { project } = await scopeOf(flags);
  const { url, oneTimeUrl, closed } = await startViewer(opener.keepFresh({}, SERVER_CATCH_UP_MS), {
    port: flags.port,
    project,
  });
  print(url);
  hint("The link works only on this machine, and until you press Ctrl-C.");
  if (flags.open && isTerminal) openInBrowser(oneTimeUrl);
  await closed;
}

async function runMcp(opener: Opener, flags: ScopeOptions): Promise<void> {
  const { serve } = await import("../../mcp/server.js");
  await serve(opener.keepFresh({}, SERVER_CATCH_UP_MS), flags.project && (await scopeOf(flags)).project);
}

export function addShareCommands(program: Command, opener: Opener): void {
  withExamples(
    withId(program.command("export")),
    "export 3f9a12c4 > session.md",
    "export 3f9a12c4 --format html > session.html",
  )
    .description("a session as Markdown, or as one self-contained HTML file")
    .addOption(new Option("--format <format>", "the kind of document").choices(["md", "html"]).default("md"))
    .option("--full", "add tool calls to the Markdown; HTML always has them, folded")
    .action(runExport.bind(null, opener));
  withExamples(program.command("view"), "view", "view --port 7777 --no-open")
    .description("browse and search the recordings in a local web page")
    .option("--project <dir>", "the project to open first")
    .option("-a, --all-projects", "open with every project")
    .option("--port <port>", "the port on 127.0.0.1; 0 takes a free one", wholeNumber(0), 0)
    .option("--no-open", "only print the link")
    .action(runView.bind(null, opener));
  withExamples(program.command("mcp"), "install --mcp", "mcp --project ~/shop")
    .description("the MCP server, on stdio")
    .option("--project <dir>", "the project that tools keep to, instead of the client's or the current folder's")
    .action(runMcp.bind(null, opener));
}
