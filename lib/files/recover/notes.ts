// What a person should know about a rebuilt file before trusting it.
import { shortPath } from "../../platform/paths.js";
import { shortTurnId } from "../../read/ids.js";
import { clip, counted, oneLine } from "../../util/text.js";
import type { FileVersion } from "./rebuild.js";

const COMMAND_CHARACTERS = 100;

/** `hide` masks recorded text, which must happen before it is cut. */
export function notesOn(version: FileVersion, checkout: string, hide: (text: string) => string): string[] {
  const { bytes, failed, misfits, commands, ending, overwrittenBy } = version;
  const shown = (command: string): string => clip(oneLine(hide(command)), COMMAND_CHARACTERS);
  const movedTo = ending && "movedTo" in ending && ending.movedTo;
  const others = commands.length > 1 ? ` (and ${commands.length - 1} more)` : "";
  const notes = [
    !bytes && "Only edits are recorded, and neither git nor the disk has a version to apply them to.",
    bytes && failed > 0 && `${counted(failed, "recorded change")} could not be applied.`,
    bytes && failed === 0 && misfits > 0 && "The file also changed in ways that are not recorded.",
    commands[0] && `A later shell command may have changed it${others}: ${shown(commands.at(-1) as string)}`,
    version.hasAssumedLineEndings && "Its line endings are not recorded, so they are LF.",
    movedTo && `The agent moved it to ${hide(shortPath(movedTo, checkout))}.`,
    !movedTo && ending?.kind === "command" && `Afterwards the session ran: ${shown(ending.command)}`,
    !movedTo && ending?.kind === "whole" && ending.isChange && "This is what it held before the agent deleted it.",
    overwrittenBy &&
      `The agent overwrote an earlier content. For that, add --at ${shortTurnId(overwrittenBy)} --before.`,
  ];
  return notes.filter((note) => typeof note === "string" && note !== "") as string[];
}
