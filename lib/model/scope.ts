import type { RawTurn } from "./turn.js";

/** What a command covers. An absent field does not narrow it. Times are ISO 8601; `until` is exclusive. */
export interface Scope {
  project?: string;
  harness?: string;
  since?: string;
  until?: string;
}

/** Whether a time lies in a scope's period. */
export function isInPeriod(time: string, { since, until }: Scope): boolean {
  return (!since || time >= since) && (!until || time < until);
}

export function isTurnIn(turn: Pick<RawTurn, "project" | "harness" | "started_at">, scope: Scope): boolean {
  const { project = turn.project, harness = turn.harness } = scope;
  return turn.project === project && turn.harness === harness && isInPeriod(turn.started_at ?? "", scope);
}
