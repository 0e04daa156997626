// What a bare "yes" or "do B" replied to.
import { isBareReply } from "../model/requests.js";
import { subjectOf } from "../model/summary.js";
import type { RawTurn } from "../model/turn.js";
import { turnBefore } from "../store/queries.js";
import type { Recordings } from "./recordings.js";

export interface Agreed {
  /** The agent's whole reply before the request. */
  proposal: string;
  /** The part of it that the request picks or answers, as one line. */
  subject: string;
}

/** Masked. Undefined where the request speaks for itself, or nothing is known to have come before it. */
export function agreedTo(
  recordings: Recordings,
  { fingerprint, request }: Pick<RawTurn, "fingerprint" | "request">,
): Agreed | undefined {
  const before = isBareReply(request) ? turnBefore(recordings.db, fingerprint) : undefined;
  // After a turn that was cut short, "continue" goes on with that turn's request.
  const proposal = before && recordings.hide((before.status === "complete" && before.response) || before.request);
  return proposal ? { proposal, subject: subjectOf(request, proposal) } : undefined;
}
