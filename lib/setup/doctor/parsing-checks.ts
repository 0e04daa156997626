import { BATCH_BYTES } from "../../derive/batch.js";
import { decompressed } from "../../derive/zstd.js";
import { shortPath } from "../../platform/paths.js";
import { archivedSource } from "../../store/archive.js";
import type { Db } from "../../store/db.js";
import { filesWithoutTurns } from "../../store/drafts.js";
import type { StoredFile } from "../../store/files.js";
import { asStoreError } from "../../store/open.js";
import { asText } from "../../util/json.js";
import { distinct } from "../../util/lists.js";
import { counted } from "../../util/text.js";
import type { Finding } from "./finding.js";

const FILES_NAMED = 5;
/** Lets a match span two pieces of a file. */
const OVERLAP_BYTES = 64;

export function checkParsing(files: StoredFile[]): Finding {
  const damaged = files.filter((file) => file.skipped > 0);
  const skipped = damaged.reduce((sum, file) => sum + file.skipped, 0);
  const kinds = distinct(files.flatMap((file) => (file.unknown ? file.unknown.split(" ") : [])));
  const unsupported = files.filter((file) => file.format === "unsupported");
  const example = (list: StoredFile[]): string =>
    `${list.length > 1 ? "such as " : ""}${shortPath(asText(list.at(-1)?.path))}`;
  const notes = [
    skipped > 0 && `${counted(skipped, "line")} skipped as damaged or over 64 MiB (${example(damaged)})`,
    kinds.length > 0 && `unknown record kinds: ${kinds.join(", ")}`,
    unsupported.length > 0 &&
      `${counted(unsupported.length, "file")} in a format that cannot be parsed yet (${example(unsupported)})`,
  ].filter(Boolean);
  if (notes.length === 0) return { check: "Parsing", level: "ok", text: "no skipped lines, no unknown record kinds" };
  return { check: "Parsing", level: "note", text: `${notes.join("; ")}. All of it is archived.` };
}

/** How every harness spells a tool call. It is looked for in the bytes, since the parser may be what fails. */
const TOOL_CALL = /"type": ?"(?:(?:server_)?tool_use|\w+_call)"|"toolCalls": ?\[/;

/** Work that is archived, and that no command would show. */
export function checkWorkWithoutTurns(db: Db, files: StoredFile[]): Finding[] {
  const silent = new Set(filesWithoutTurns(db));
  const lost = files.filter((file) => silent.has(file.id) && holdsToolCall(db, file));
  if (lost.length === 0) return [];
  const text = `${counted(lost.length, "file")} with tool calls gave no turn: ${lost
    .map((file) => shortPath(file.path))
    .slice(-FILES_NAMED)
    .join(", ")}`;
  return [
    {
      check: "Parsing",
      level: "note",
      text: `${text}. All of it is archived, and "session-recorder grep" searches it.`,
    },
  ];
}

function holdsToolCall(db: Db, file: StoredFile): boolean {
  try {
    const source = file.format === "compressed" ? decompressed(archivedSource(db, file)) : archivedSource(db, file);
    for (let start = 0; start < source.size; start += BATCH_BYTES) {
      const piece = source.read(Math.max(0, start - OVERLAP_BYTES), Math.min(source.size, start + BATCH_BYTES));
      if (TOOL_CALL.test(piece.toString("latin1"))) return true;
    }
  } catch (error) {
    // The store's own check reports damage.
    if (!asStoreError(error)) throw error;
  }
  return false;
}
