// A turn as blame names it: with what it did, and why.

import { outcomeOf } from "../../model/summary.js";
import type { RawTurn } from "../../model/turn.js";
import { type Agreed, agreedTo } from "../../read/agreed.js";
import type { ShownTurn } from "../../read/recordings.js";
import { distinct, groupBy } from "../../util/lists.js";
import type { Claim } from "./claims.js";
import type { EditFinder } from "./edits.js";

const OUTCOME_CHARACTERS = 400;

/** `moved`: it moved or indented lines whose writer is not known. `committed`: it only made the commit. */
export type Role = "wrote" | "moved" | "committed";

export interface Author extends ShownTurn {
  role: Role;
  /** What the agent said last before the edit, or else how it summed up the turn. "" if it said nothing. */
  reason: string;
  /** What the request replied to, where it is a bare "yes" or the like. */
  agreed_to: Agreed | null;
}

/** Items by the turn that has the claim on them. The turn with the most comes first, and between equals the later. */
export function byTurn<Item extends { claim: Claim }>(items: Item[]): { turn: RawTurn; own: Item[] }[] {
  const groups = [...groupBy(items, ({ claim }) => claim.edit.turn.fingerprint).values()];
  const written = (own: Item[]): number => own.filter(({ claim }) => !claim.isRestated).length;
  return groups
    .flatMap((own) => (own[0] ? { turn: own[0].claim.edit.turn, own, count: written(own) } : []))
    .sort((a, b) => b.count - a.count || ((a.turn.started_at ?? "") < (b.turn.started_at ?? "") ? 1 : -1));
}

/** Masked. `diff` adds the turn's edits of the files that `claims` are about. */
export async function authorOf(finder: EditFinder, raw: RawTurn, claims: Claim[], diff = false): Promise<Author> {
  const { recordings } = finder;
  const turn = recordings.present(raw);
  const byCall = [...groupBy(claims, ({ edit }) => edit.call).values()].sort((a, b) => b.length - a.length);
  const main = byCall[0]?.[0];
  const said = main && finder.saidBefore(main.edit);
  const paths = distinct(claims.flatMap(({ edit }) => edit.paths));
  const isMover = claims.every((claim) => claim.isRestated);
  return {
    ...turn,
    role: claims.length === 0 ? "committed" : isMover ? "moved" : "wrote",
    reason: said ? recordings.hide(said) : outcomeOf(turn.response, OUTCOME_CHARACTERS, turn.status === "complete"),
    agreed_to: agreedTo(recordings, raw) ?? null,
    ...(diff ? { edits: await recordings.edits(turn.fingerprint, (path) => paths.includes(path)) } : {}),
  };
}
