// What the command line and the MCP server both say about a search.
import type { RawTurn } from "../model/turn.js";
import { shortPath } from "../platform/paths.js";
import { shortTurnId } from "../read/ids.js";
import type { Failure } from "../search/failure.js";
import { clip, counted, oneLine } from "../util/text.js";

const STEPS_SHOWN = 4;
const COMMAND_CHARACTERS = 200;

/** What a hit in words says nothing of. */
export const UNSHOWN_LISTS: Partial<RawTurn> = { followups: [], commands: [], files: [], files_read: [] };

/** The failing command, its error, what was done next, and the command that passed: each a label and a text. */
export function failureRows(failure: Failure, project: string | null): [label: string, text: string][] {
  const short = (command: string): string => clip(oneLine(command), COMMAND_CHARACTERS);
  const rows: [string, string][] = [
    ["failed", short(failure.command)],
    ["error", failure.snippet],
  ];
  if (!failure.passed) return [...rows, ["then", "no pass of this command is recorded in the turns that follow"]];
  const { files, commands, command, fingerprint, is_same_command } = failure.passed;
  if (files.length > 0) {
    const names = files.slice(-STEPS_SHOWN).map((file) => shortPath(file, project));
    const more = files.length > STEPS_SHOWN ? ` and ${counted(files.length - STEPS_SHOWN, "other file")}` : "";
    rows.push(["changed", names.join(", ") + more]);
  }
  if (commands.length > STEPS_SHOWN) rows.push(["ran", `${counted(commands.length - STEPS_SHOWN, "command")}, then`]);
  for (const it of commands.slice(-STEPS_SHOWN)) rows.push(["ran", short(it)]);
  const notes = [
    !is_same_command && "a similar command",
    fingerprint !== failure.fingerprint && `in turn ${shortTurnId(fingerprint)}`,
  ].filter(Boolean);
  return [...rows, ["passed", `${short(command)}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`]];
}

export function narrowedOutNote(turns: number, filters: string[]): string {
  return turns > 0 ? `Left out by ${filters.join(" and ")}: ${counted(turns, "matching turn")}.` : "";
}
