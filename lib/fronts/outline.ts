// Finding one's way in a session: its outline, and the turns on either side of one.
import type { Turn } from "../model/turn.js";
import type { Named, Recordings } from "../read/recordings.js";

/** A shorter session can be taken in at a glance. */
const LONG_SESSION_TURNS = 10;

export function isLongSession({ session, turn }: Named): boolean {
  return !turn && session.turns >= LONG_SESSION_TURNS;
}

export function neighboursOf(recordings: Recordings, turn: Turn): { label: "before" | "after"; turn: Turn }[] {
  const position = recordings.positionOf(turn);
  const [before] = position > 0 ? recordings.turnsOf(turn, position - 1, 1) : [];
  const [after] = recordings.turnsOf(turn, position + 1, 1);
  return [
    ...(before ? [{ label: "before", turn: before } as const] : []),
    ...(after ? [{ label: "after", turn: after } as const] : []),
  ];
}
