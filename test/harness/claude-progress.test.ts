import { expect, test } from "vitest";
import { parseLines } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

test.each([
  ["is lost", false, ""],
  ["is there", true, "add the tax"],
])("a subagent's edit that the session's file repeats counts once when its own file %s", (_, isKept, assignment) => {
  const home = new Home();
  const session = new Transcript(home).user("delegate").call("Task", { prompt: "add the tax" });
  const agent = session.agent("a1").user("add the tax").edit(home.path("tax.js"), "0", "0.2");
  for (const message of parseLines(agent.text()))
    session.add({
      type: "progress",
      parentToolUseID: session.callId,
      data: { type: "agent_progress", agentId: "a1", message },
    });
  session.user([{ type: "tool_result", tool_use_id: session.callId, content: "ok" }]).say("Done.");
  if (!isKept) agent.delete();
  expect(home.capture().json("show", session.id, "--full", "--diff")).toMatchObject([
    { files: [home.path("tax.js")], edits: [{ diff: "-0\n+0.2" }], subagents: [{ assignment }] },
  ]);
});
