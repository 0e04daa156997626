// What must never be recorded. It is a plain file so that it holds when SQLite does not.
import fs from "node:fs";
import { makePrivateFolder, PRIVATE_FILE, readText } from "../system/files.js";
import { homeFolder, inHome } from "./places.js";

/**
 * `forgotten` and `off` name a session id or a fingerprint. `span` names a forgotten session's `start/end`, for
 * history entries that carry no session id.
 */
export type Reason = "forgotten" | "off" | "span";
export type NeverList = Record<Reason, Set<string>>;

export function readNeverList(): NeverList {
  const list: NeverList = { forgotten: new Set(), off: new Set(), span: new Set() };
  for (const [, reason, id = ""] of (readText(inHome("never")) ?? "").matchAll(/^\uFEFF?(forgotten|off|span) (.+)/gm)) {
    list[reason as Reason].add(id.trim());
  }
  return list;
}

/** Appends, so that hooks running at once cannot undo each other. The leading newline ends a torn line. */
export function addToNeverList(list: NeverList, reason: Reason, ids: Iterable<string>): void {
  const fresh = [...new Set(ids)].filter((id) => !list[reason].has(id));
  if (fresh.length === 0) return;
  makePrivateFolder(homeFolder());
  const lines = fresh.map((id) => `\n${reason} ${id}`).join("");
  fs.appendFileSync(inHome("never"), `${lines}\n`, { mode: PRIVATE_FILE, flush: true });
  for (const id of fresh) list[reason].add(id);
}

/** Why an id must not be recorded, if it must not. */
export function banOn(list: NeverList, id: string): Reason | undefined {
  if (list.forgotten.has(id)) return "forgotten";
  return list.off.has(id) ? "off" : undefined;
}
