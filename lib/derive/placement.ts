// Which turn something belongs to. Files are read in any order, so an answer can change as more of them arrive.
import { isAgentKey, originalAlias, promptAlias } from "../model/events.js";
import { fingerprint } from "../model/fingerprint.js";
import type { RawTurn } from "../model/turn.js";
import type { ObservedEnding } from "./assemble.js";

/** Subagents nest a few levels deep. The cap ends a cycle in damaged input. */
const MAX_LINK_STEPS = 32;
/** A prompt's history entry and its transcript record are written within this of each other, unless it was queued. */
const SAME_MOMENT_MS = 2000;
export const SAME_TEXT_MS: number = 10 * 60_000;

/** What is known of a session so far. */
export interface KnownSession {
  harness: string;
  session_id: string;
  targetOf(alias: string): string | undefined;
  /** The turn that began last: at or before `time`, and where `byte` is given, before that byte of its file. */
  turnRunningAt(time: string, byte?: number): string | undefined;
}

/** The names that links lead through from `alias`. Aliases have a colon, and fingerprints none. */
function linkChain(session: KnownSession, alias: string): string[] {
  const chain: string[] = [];
  for (let name: string | undefined = alias; name && chain.push(name) < MAX_LINK_STEPS && name.includes(":"); )
    name = session.targetOf(name);
  return chain;
}

function linkedTurn(session: KnownSession, alias: string): string | undefined {
  return linkChain(session, alias).find((name) => !name.includes(":"));
}

/**
 * A subagent's run belongs to the turn that its link names. Until that arrives, it belongs to the turn that was running
 * when it began, or else to a turn of its own, which the runs that it launched share.
 */
export function turnOfRun(
  session: KnownSession,
  { key, started_at }: { key: string; started_at: string | null },
): { turn: string | null; isLinked: boolean } {
  const linked = linkedTurn(session, originalAlias(key)) ?? linkedTurn(session, key);
  if (linked || !started_at) return { turn: linked ?? null, isLinked: linked !== undefined };
  const ownTurn = (): string =>
    fingerprint(session.harness, `${session.session_id}\n${linkChain(session, key).findLast(isAgentKey)}`);
  return { turn: session.turnRunningAt(started_at) ?? ownTurn(), isLinked: false };
}

/** The turn whose end a hook saw `at` some time. Stop can fire before even the request is in the transcript. */
export function turnOfEnding(session: KnownSession, ending: ObservedEnding, at: string): string | undefined {
  if (ending.promptId) return linkedTurn(session, promptAlias(ending.promptId));
  return session.turnRunningAt(at, ending.transcriptSize);
}

/** Whether a turn of the same project is a prompt from the history. Those name no record, and lack what was pasted. */
export function isSamePrompt(
  text: string,
  at: string,
  turn: Pick<RawTurn, "started_at" | "request" | "followups">,
): boolean {
  const distance = Math.abs(Date.parse(turn.started_at ?? "") - Date.parse(at));
  return distance <= SAME_MOMENT_MS || (distance <= SAME_TEXT_MS && [turn.request, ...turn.followups].includes(text));
}
