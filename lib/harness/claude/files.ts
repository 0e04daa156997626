// What Claude Code's file tools do: as a call intends it, and as its result reports it.

import type { FileOperation } from "../../model/file-operation.js";
import { asCount, asList, asObject, asText, type Json } from "../../util/json.js";
import { absolutePath } from "../shared/common.js";

const LINE_NUMBER = /^ *\d+[\t→]/;

/** Only these tools touch files. Others, such as MCP tools, can have a `file_path` too. */
export function intendedOperations(tool: string, input: Json, cwd: string): FileOperation[] | undefined {
  const file = asText(input.file_path) || asText(input.notebook_path);
  if (!file) return undefined;
  const path = absolutePath(file, cwd);
  if (tool === "Read" || tool === "NotebookRead") return [{ kind: "read", path }];
  if (tool === "Write") return [{ kind: "write", path, content: asText(input.content) }];
  if (tool === "NotebookEdit") return [{ kind: "unknown", path, hint: asText(input.new_source) }];
  if (tool === "Edit") return [replacement(path, input)];
  return tool === "MultiEdit" ? asList(input.edits).map((edit) => replacement(path, asObject(edit))) : undefined;
}

/** A call spells the fields in snake case, and a result in camel case. */
function replacement(path: string, edit: Json): FileOperation {
  const [before, after] = [asText(edit.old_string ?? edit.oldString), asText(edit.new_string ?? edit.newString)];
  const all = edit.replace_all ?? edit.replaceAll;
  return { kind: "replace", path, before, after, all: all === true || all === "true" };
}

/** From a record's `toolUseResult`. It has the earlier content, and what a person changed while approving the call. */
export function reportedOperations(details: Json, cwd: string): FileOperation[] | undefined {
  const read = asObject(details.file);
  if (asText(read.filePath) && typeof read.content === "string") {
    const [path, firstLine] = [absolutePath(asText(read.filePath), cwd), asCount(read.startLine) || 1];
    const isWhole =
      firstLine === 1 && read.numLines !== undefined && asCount(read.numLines) >= asCount(read.totalLines);
    return [{ kind: "read", path, content: read.content, firstLine, isWhole }];
  }
  if (!asText(details.filePath) || !Array.isArray(details.structuredPatch)) return undefined;
  const path = absolutePath(asText(details.filePath), cwd);
  const [first, ...rest] = reportedChanges(details, path);
  const earlier = details.originalFile ?? details.originalFileContents;
  const original = details.type === "create" ? null : typeof earlier === "string" ? earlier : undefined;
  return first && [{ ...first, original }, ...rest];
}

function reportedChanges(details: Json, path: string): FileOperation[] {
  if (typeof details.content === "string") return [{ kind: "write", path, content: details.content }];
  if (typeof details.newString === "string") return [replacement(path, details)];
  return asList(details.edits).map((edit) => replacement(path, asObject(edit)));
}

/** A subagent's results have no details, so what it read is only in the numbered lines that the model saw. */
export function numberedText(output: string): { content: string; firstLine: number } | undefined {
  if (!LINE_NUMBER.test(output)) return undefined;
  const lines = output.split("\n");
  const end = lines.findIndex((line) => !LINE_NUMBER.test(line));
  const numbered = lines.slice(0, end < 0 ? undefined : end);
  const content = numbered.map((line) => line.replace(LINE_NUMBER, "")).join("\n");
  return { content, firstLine: Number.parseInt(output, 10) };
}

export function reportedDiff(details: Json): string | undefined {
  const range = (start: unknown, lines: unknown): string => `${asCount(start)},${asCount(lines)}`;
  const lines = asList(details.structuredPatch)
    .map(asObject)
    .flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...asList(hunk.lines).map(asText),
    ]);
  return lines.length > 0 ? lines.join("\n") : undefined;
}
