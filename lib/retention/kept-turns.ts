// Compares the turns of a damaged session, as they read before, with those that its remaining bytes give.
import { isDeepStrictEqual } from "node:util";
import type { SessionName } from "../model/turn.js";
import { type RawTurn, sumUsage } from "../model/turn.js";
import type { Db } from "../store/db.js";
import { extentsInFile } from "../store/drafts.js";
import { filesOfSession } from "../store/files.js";
import { holesIn } from "../store/holes.js";
import type { Observation } from "../store/observations.js";
import { turnByFingerprint } from "../store/queries.js";

/** The observations that make a session read as it did. `readable` are the turns that the damaged store still had. */
export function observationsThatKeepTurns(db: Db, session: SessionName, readable: RawTurn[]): Observation[] {
  const changed = readable.filter((turn) => {
    const now = turnByFingerprint(db, turn.fingerprint);
    // An earlier version worded the summary differently, and knew of no commits.
    const { commits, pull_requests } = turn.commits.length + turn.pull_requests.length > 0 || !now ? turn : now;
    return !now || !isDeepStrictEqual({ ...now, summary: "" }, { ...turn, commits, pull_requests, summary: "" });
  });
  const known = new Set(readable.map((turn) => turn.fingerprint));
  const isDuringAnother = ({ started_at: at }: RawTurn): boolean =>
    changed.some(({ started_at, ended_at }) => at && started_at && ended_at && started_at <= at && at <= ended_at);
  const unknown = turnsAtHoles(db, session).filter(({ turn }) => !known.has(turn.fingerprint));
  const corrections = unknown.flatMap(({ turn, isAcross }): Observation[] => {
    if (turn.request === "" || isDuringAnother(turn))
      return [{ ...session, kind: "remnant", key: turn.fingerprint, at: "", data: null }];
    return isAcross ? [{ ...observationFor(requestOnly(turn)), onlyIfNew: true }] : [];
  });
  return [...changed.map(observationFor), ...corrections];
}

/** The session's own turns that lie across a hole in their file, or after one. */
function turnsAtHoles(db: Db, { harness, session_id }: SessionName): { turn: RawTurn; isAcross: boolean }[] {
  return filesOfSession(db, harness, session_id).flatMap((file) => {
    const holes = file.role === "main" ? holesIn(db, file.id) : [];
    return (holes.length > 0 ? extentsInFile(db, file.id) : []).flatMap(({ turn: fingerprint, start, end }) => {
      const earlier = holes.filter((hole) => hole.start < end);
      const turn = earlier.length > 0 ? turnByFingerprint(db, fingerprint) : undefined;
      return turn?.session_id === session_id ? { turn, isAcross: earlier.some((hole) => start < hole.start) } : [];
    });
  });
}

/** What follows a hole may belong to a later turn whose start was lost. Only the request is then certain. */
function requestOnly(turn: RawTurn): RawTurn {
  const lists = { followups: [], tools: [], files: [], files_read: [], commands: [], commits: [], pull_requests: [] };
  return {
    ...turn,
    ...lists,
    response: "",
    summary: "",
    status: "open",
    ended_at: turn.started_at,
    usage: sumUsage([]),
  };
}

function observationFor(turn: RawTurn): Observation {
  const { harness, session_id, fingerprint: key, request: text, project } = turn;
  const about = { harness, session_id, key, at: turn.ended_at ?? "" };
  if (turn.prompt_only) return { ...about, kind: "prompt", data: { text, cwd: turn.cwd ?? "", project } };
  return { ...about, kind: "turn", data: turn };
}
