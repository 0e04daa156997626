import { EventReader } from "../read/events.js";
import type { Db } from "../store/db.js";
import { extentsInFile } from "../store/drafts.js";
import type { StoredFile } from "../store/files.js";

/** Names the turn that holds a byte. It must be asked in the order of the bytes. */
export type TurnFinder = (offset: number) => string | null;

export function turnFinder(db: Db, file: StoredFile): TurnFinder {
  const ahead = extentsInFile(db, file.id).reverse();
  const begun: typeof ahead = [];
  const events = file.format === "journal" ? new EventReader(db) : undefined;
  const holdsByte = (turn: string, offset: number): boolean =>
    Boolean(
      events
        ?.runsOf(turn)[0]
        ?.events()
        .some(({ start, end }) => start <= offset && offset < end),
    );
  return (offset) => {
    for (let next = ahead.at(-1); next && next.start <= offset; next = ahead.at(-1)) begun.push(...ahead.splice(-1));
    while ((begun.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= offset) begun.pop();
    // A journal holds a turn again when one of its records has changed, so only the events tell whose a line is.
    const own = events && begun.length > 1 ? begun.findLast(({ turn }) => holdsByte(turn, offset)) : undefined;
    return (own ?? begun.at(-1))?.turn ?? null;
  };
}
