// history.jsonl keeps what was typed in the terminal, and outlives the transcripts.
import { asObject, asText, asTime, type Json } from "../../util/json.js";
import type { HistoryEntry } from "../harness.js";

/** Built-in commands that never reach the model. The history does not tell them from a team's own. */
const LOCAL_COMMANDS = new Set(
  `add-dir agents autocompact bashes branch btw bug chrome clear color compact config context continue copy cost
  desktop diff doctor effort exit export extra-usage fast feedback fork help hooks ide install-github-app keybindings
  login logout mcp memory migrate-installer mobile model new output-style permissions plan plugin plugins
  privacy-settings quit release-notes reload-plugins remote-control rename reset resume rewind sandbox settings skills
  stats status tasks terminal-setup theme todos upgrade usage vim voice`.split(/\s+/),
);

export function readHistoryEntry(record: Json): HistoryEntry | undefined {
  const pastes = asObject(record.pastedContents);
  const expand = (placeholder: string, id: string): string => asText(asObject(pastes[id]).content) || placeholder;
  const text = asText(record.display)
    .replace(/\[Pasted text #(\d+)[^\]]*\]/g, expand)
    .trim();
  const at = asTime(record.timestamp);
  if (!text || !at || LOCAL_COMMANDS.has(/^\/(\S+)/.exec(text)?.[1] ?? "")) return undefined;
  return { kind: "prompt", sessionId: asText(record.sessionId), cwd: asText(record.project), at, text };
}
