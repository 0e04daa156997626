// export, view and mcp.
import { type Command, Option } from "commander";
import { sessionHeading, turnMarkdown } from "../../recall/document.js";
import { inert, maskedTurn } from "../../recall/safe.js";
import { describeSession } from "../../recall/sessions.js";
import { TimelineReader } from "../../recall/timeline.js";
import { turnsOfSession } from "../../store/queries.js";
import {
  freshStoreFor,
  type ScopeOptions,
  scopeOf,
  storeFor,
  storeWith,
  wholeNumber,
  withExamples,
  withId,
} from "../options.js";
import { hint, isTerminal, print } from "../terminal.js";

async function runExport(id: string, { format, full }: { format: "md" | "html"; full?: boolean }): Promise<void> {
  const { db, session: row, turn: only } = await storeWith(id);
  const session = describeSession(db, row);
  const turns = (only ? [only] : turnsOfSession(db, row.id)).map(maskedTurn);
  const reader = new TimelineReader(db);
  if (format === "html") {
    const { htmlDocument } = await import("../../viewer/export.js");
    for await (const piece of htmlDocument(session, turns, reader)) print(inert(piece));
    return;
  }
  print(inert(sessionHeading(session)));
  for (const turn of turns)
    print(`\n${inert(turnMarkdown(turn, full ? await reader.read(turn.fingerprint) : undefined))}`);
}

async function runView(flags: ScopeOptions & { port: number; open: boolean }): Promise<void> {
  const [{ startViewer }, { openInBrowser }] = await Promise.all([
    import("../../viewer/server.js"),
    import("../../viewer/browser.js"),
  ]);
  const { project } = await scopeOf(flags);
  const { url, oneTimeUrl, closed } = await startViewer(await storeFor({}), { port: flags.port, project });
  print(url);
  hint("The link works only on this machine, and until you press Ctrl-C.");
  if (flags.open && isTerminal) openInBrowser(oneTimeUrl);
  await closed;
}

async function runMcp(flags: ScopeOptions): Promise<void> {
  const { serve } = await import("../../mcp/server.js");
  await serve(() => freshStoreFor({}), (await scopeOf(flags)).project);
}

export function addFrontCommands(program: Command): void {
  withExamples(
    withId(program.command("export")),
    "export 3f9a12c4 > session.md",
    "export 3f9a12c4 --format html > session.html",
  )
    .description("a session as Markdown, or as one self-contained HTML file")
    .addOption(new Option("--format <format>", "the kind of document").choices(["md", "html"]).default("md"))
    .option("--full", "add tool calls to the Markdown; HTML always has them, folded")
    .action(runExport);
  withExamples(program.command("view"), "view", "view --port 7777 --no-open")
    .description("browse and search the recordings in a local web page")
    .option("--project <dir>", "the project to open first")
    .option("-a, --all-projects", "open with every project")
    .option("--port <port>", "the port on 127.0.0.1; 0 takes a free one", wholeNumber(0), 0)
    .option("--no-open", "only print the link")
    .action(runView);
  withExamples(program.command("mcp"), "install --mcp", "mcp --project ~/shop")
    .description("the MCP server, on stdio")
    .option("--project <dir>", "the project that tools keep to, instead of the current folder's")
    .action(runMcp);
}
