// For a while, Claude Code 2.1 repeated each of a subagent's calls and results in the session's own file.

import { agentKey, type Listener } from "../../model/events.js";
import { asList, asObject, asText, asTime, type Json } from "../../util/json.js";
import { withShellWrites } from "../shared/shell-writes.js";
import { callOf, resultOf } from "./tools.js";

/**
 * They make a run of their own, in `turn`. Where the subagent's file is there too, that run only repeats it and is
 * left out. Where the file is lost, they are all that is left of the subagent's work.
 */
export function readProgress(record: Json, turn: string | null, listener: Listener): void {
  const [data, parent] = [asObject(record.data), asText(record.parentToolUseID)];
  if (data.type !== "agent_progress" || !parent || !turn) return;
  const [inner, key, cwd] = [asObject(data.message), agentKey(`progress:${parent}`), asText(record.cwd)];
  const at = asTime(inner.timestamp) ?? asTime(record.timestamp);
  for (const block of asList(asObject(inner.message).content).map(asObject)) {
    if (block.type === "tool_use") {
      listener.link(key, turn);
      listener.event(key, at, withShellWrites(callOf(block, cwd), cwd));
    } else if (block.type === "tool_result")
      listener.event(key, at, resultOf(block, asObject(inner.toolUseResult), cwd, listener.wantsContents));
  }
}
