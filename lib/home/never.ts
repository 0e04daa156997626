// What must never be recorded. It is a plain file so that it holds when SQLite does not.
import fs from "node:fs";
import { makePrivateFolder, PRIVATE_FILE, readText } from "../system/files.js";
import { parseObject } from "../system/json.js";
import { homeFolder, inHome } from "./places.js";

export type Ban = "forgotten" | "off";

/**
 * A `Ban` names a session id or a fingerprint. `span` names a forgotten session's `start/end`, for history entries that
 * carry no session id, and `since` its id and when it was forgotten. `excluded` holds a `Refusal` as JSON.
 */
export type Reason = Ban | "span" | "since" | "excluded";
export type NeverList = Record<Reason, Set<string>>;

/** A session was in `folder`, which is or stood for the `excluded` path, from `at` on or from its start. */
export interface Refusal {
  session: string;
  folder: string;
  excluded: string;
  at?: string;
}

export function readNeverList(): NeverList {
  const list: NeverList = {
    forgotten: new Set(),
    off: new Set(),
    span: new Set(),
    since: new Set(),
    excluded: new Set(),
  };
  for (const [, reason, id = ""] of (readText(inHome("never")) ?? "").matchAll(
    /^\uFEFF?(forgotten|off|span|since|excluded) (.+)/gm,
  )) {
    list[reason as Reason].add(id.trim());
  }
  return list;
}

/** Appends, so that hooks running at once cannot undo each other. The leading newline ends a torn line. */
export function addToNeverList(list: NeverList, reason: Reason, ids: Iterable<string>): void {
  const fresh = [...new Set(ids)].filter((id) => !list[reason].has(id));
  if (fresh.length === 0) return;
  for (const id of fresh) list[reason].add(id);
  makePrivateFolder(homeFolder());
  const lines = fresh.map((id) => `\n${reason} ${id}`).join("");
  fs.appendFileSync(inHome("never"), `${lines}\n`, { mode: PRIVATE_FILE, flush: true });
}

export function addRefusal(list: NeverList, refusal: Refusal): void {
  addToNeverList(list, "excluded", [JSON.stringify(refusal)]);
}

export function refusalsIn(list: NeverList): Refusal[] {
  return [...list.excluded]
    .map((line) => parseObject(line) as Refusal | undefined)
    .filter((it): it is Refusal => [it?.session, it?.folder, it?.excluded].every((field) => typeof field === "string"));
}

/** When each session was forgotten, in epoch milliseconds, where that was noted. */
export function timesOfForgetting(list: NeverList): Map<string, number> {
  return new Map(
    [...list.since].map((line) => [
      line.slice(0, line.lastIndexOf(" ")),
      Date.parse(line.slice(line.lastIndexOf(" ") + 1)),
    ]),
  );
}

/** Why an id must not be recorded, if it must not. */
export function banOn(list: NeverList, id: string): Ban | undefined {
  if (list.forgotten.has(id)) return "forgotten";
  return list.off.has(id) ? "off" : undefined;
}
