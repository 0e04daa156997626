// Codex's changes to files: as the patch that the model wrote, and as Codex reports having applied it.

import type { FileOperation } from "../../model/file-operation.js";
import { asObject, asText } from "../../util/json.js";
import { absolutePath } from "../shared/common.js";

const SECTION = /^\*\*\* (Add|Update|Delete) File: (.*)\r?\n?/gm;
const MOVE = /^\*\*\* Move to: (.*)/;
/** A shell command that Codex takes for a patch, perhaps after one `cd`. */
const PATCH_COMMAND = /^\s*(?:cd\s+(?:"([^"]+)"|'([^']+)'|(\S+))\s*&&\s*)?apply_?patch\s/;

function patchAndMove(path: string, hunks: string, to: string): FileOperation[] {
  const patch: FileOperation[] = hunks || !to ? [{ kind: "patch", path, hunks }] : [];
  return to ? [...patch, { kind: "move", path, to }] : patch;
}

export function operationsInPatch(patch: string, cwd: string): FileOperation[] {
  const body = patch.split(/^\*\*\* End Patch/m)[0] ?? "";
  const sections = [...body.matchAll(SECTION)];
  return sections.flatMap(({ 0: heading, 1: action, 2: file = "", index }, position): FileOperation[] => {
    const path = absolutePath(file.trim(), cwd);
    const text = body.slice(index + heading.length, sections[position + 1]?.index);
    if (action === "Delete") return [{ kind: "delete", path }];
    if (action === "Add") {
      const content = (text.match(/^\+[^\n]*/gm) ?? []).map((line) => `${line.slice(1)}\n`).join("");
      return [{ kind: "write", path, content }];
    }
    const to = MOVE.exec(text)?.[1]?.trim();
    return patchAndMove(path, text.replace(MOVE, "").replace(/^\r?\n|\r?\n$/g, ""), to ? absolutePath(to, cwd) : "");
  });
}

/** None unless the command is a patch in a here-document. */
export function operationsInCommand(command: string, cwd: string): FileOperation[] {
  const match = PATCH_COMMAND.exec(command);
  return match ? operationsInPatch(command, absolutePath(match.slice(1).find(Boolean) ?? ".", cwd)) : [];
}

/** `changes` maps each path to what happened to it, in no fixed order. */
export function reportedOperations(changes: unknown): FileOperation[] {
  return Object.entries(asObject(changes))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, value]): FileOperation[] => {
      const { type, content, unified_diff, move_path } = asObject(value);
      if (type === "add") return [{ kind: "write", path, content: asText(content) }];
      if (type === "delete") return [{ kind: "delete", path, original: asText(content) || undefined }];
      return patchAndMove(path, asText(unified_diff).replace(/\n\nMoved to: .*$/, ""), asText(move_path));
    });
}
