// The turn in which an agent searches holds the question itself, and would be its own best answer.
import { commandsOf } from "../model/tool-use.js";
import type { Recordings } from "../read/recordings.js";
import { callingSessions, standingOf } from "../read/sessions.js";
import type { Db } from "../store/db.js";
import { sourcesOf } from "../store/drafts.js";
import { sessionById } from "../store/queries.js";
import { type OpenTurn, openLastTurns } from "../store/search-scope.js";
import { DAY_MS } from "../util/time.js";

/** A session that no hook has reported is taken to be running for this long after its last record. */
const RECENT_MS = 15 * 60_000;
const OWN_SEARCH = /session[-_]recorder\S*?[\s_./]+(?:lookup|grep)\b/;

/**
 * A harness names the session that runs a shell command. It does not tell an MCP server who calls, so with
 * `isAgentAsking` every turn that is running counts.
 */
export function runningTurns({ db }: Recordings, isAgentAsking: boolean): OpenTurn[] {
  const callers = callingSessions();
  return openLastTurns(db, new Date(Date.now() - DAY_MS).toISOString()).filter(({ session, fingerprint }) => {
    const row = sessionById(db, session);
    if (!row || callers.includes(row.session_id)) return true;
    const { state } = standingOf(db, row.session_id, row);
    if (state === "died" || state === "ended") return false;
    const isRunning = state === "live" || Date.now() - Date.parse(row.ended_at ?? "") < RECENT_MS;
    return (isAgentAsking && isRunning) || awaitsASearch(db, fingerprint);
  });
}

function awaitsASearch(db: Db, fingerprint: string): boolean {
  const uses = sourcesOf(db, fingerprint)?.stored.flatMap(({ draft }) => Object.values(draft.toolUses)) ?? [];
  return uses.some((use) => !use.result && OWN_SEARCH.test(`${use.call?.tool} ${commandsOf(use).join("\n")}`));
}
