// What must never be recorded. It is a plain file so that it holds when SQLite does not.

import fs from "node:fs";
import type { Project } from "../model/project.js";
import { makePrivateFolder, PRIVATE_FILE, readText } from "../platform/files.js";
import { parseObject } from "../util/json.js";
import { homeFolder, inHome } from "./places.js";

export type Ban = "forgotten" | "off";

/**
 * A `Ban` names a session id or a fingerprint. `span` names a forgotten session's `start/end`, for history entries that
 * carry no session id, and `since` its id and when it was forgotten. The others hold JSON: `excluded` a
 * `Refusal`, `repository` an `ExcludedRepository`, and `moved` a `Move`.
 */
export type Reason = Ban | "span" | "since" | "excluded" | "repository" | "moved";
export type NeverList = Record<Reason, Set<string>>;

/** A session was in `folder`, which is or stood for the `excluded` path, from `at` on or from its start. */
export interface Refusal {
  session: string;
  folder: string;
  excluded: string;
  at?: string;
}

/** A repository that is excluded, or holds an excluded folder. It is known by these when it has moved. */
export type ExcludedRepository = Pick<Project, "folder" | "marker" | "first_commit">;

/** A person said that a folder with an exclusion in it has moved. */
export interface Move {
  from: string;
  to: string;
}

export function readNeverList(): NeverList {
  const list: NeverList = {
    forgotten: new Set(),
    off: new Set(),
    span: new Set(),
    since: new Set(),
    excluded: new Set(),
    repository: new Set(),
    moved: new Set(),
  };
  for (const [, reason, id = ""] of (readText(inHome("never")) ?? "").matchAll(
    /^\uFEFF?(forgotten|off|span|since|excluded|repository|moved) (.+)/gm,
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

/** The lines that are JSON, and have these texts. */
function objectsIn<Line>(lines: Set<string>, ...texts: (keyof Line & string)[]): Line[] {
  return [...lines].map(parseObject).filter((it) => texts.every((field) => typeof it?.[field] === "string")) as Line[];
}

export const refusalsIn = (list: NeverList): Refusal[] => objectsIn(list.excluded, "session", "folder", "excluded");
export const repositoriesIn = (list: NeverList): ExcludedRepository[] => objectsIn(list.repository, "folder", "marker");
export const movesIn = (list: NeverList): Move[] => objectsIn(list.moved, "from", "to");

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
