import type { StoredFile } from "../store/files.js";
import { asText } from "../system/json.js";
import { shortPath } from "../system/paths.js";
import { counted, distinct } from "../system/text.js";
import type { Finding } from "./finding.js";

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
