// What was done in a period, by project and branch.

import path from "node:path";
import { isRescueRequest } from "../model/requests.js";
import type { Scope } from "../model/scope.js";
import { gistOf } from "../model/summary.js";
import type { GitCommit, RawTurn, Session, Turn } from "../model/turn.js";
import { NO_REQUEST, sessionKey, withoutAmended } from "../model/turn.js";
import type { Recordings } from "../read/recordings.js";
import { turnsDuring } from "../store/queries.js";
import { distinct, groupBy } from "../util/lists.js";
import { paragraphs } from "../util/markdown.js";
import { counted } from "../util/text.js";
import { gist } from "./excerpt.js";
import { intentOf } from "./intent.js";
import { threadOf } from "./thread.js";
import { bullets, commitLine } from "./wording.js";

const OUTCOMES_SHOWN = 5;
const SUMMARY_CHARACTERS = 160;
const LISTED = 12;

/** One branch's share of the work. It is masked. */
export interface LogEntry {
  project: string | null;
  branch: string | null;
  sessions: Session[];
  /** Oldest first. */
  turns: LoggedTurn[];
  commits: GitCommit[];
  pull_requests: string[];
  /** What is unfinished in the sessions that ended here: a last turn without its end, and to-dos. */
  open: { session_id: string; text: string }[];
}

type LoggedTurn = Pick<Turn, "fingerprint" | "session_id" | "started_at" | "status" | "summary" | "files" | "commits">;

/** By project, and within it in the order that the work began. */
export function logOf(recordings: Recordings, scope: Scope): LogEntry[] {
  const turns = turnsDuring(recordings.db, scope).filter(
    ({ request, files }) => !isRescueRequest(request) || files.length > 0,
  );
  const entries = [...groupBy(turns, (turn) => `${turn.project} ${turn.branch}`).values()].map((group) =>
    entryOf(recordings, group),
  );
  return [...groupBy(entries, (entry) => entry.project).values()].flat();
}

function entryOf(recordings: Recordings, raw: RawTurn[]): LogEntry {
  const turns = raw.map((turn) => recordings.present({ ...turn, followups: [], commands: [], files_read: [] }));
  const bySession = [...groupBy(turns, sessionKey).values()] as [Turn, ...Turn[]][];
  return {
    project: turns[0]?.project ?? null,
    branch: turns[0]?.branch ?? null,
    sessions: bySession.map(([turn]) => recordings.describe(turn)),
    turns: turns.map((turn) => {
      const { fingerprint, session_id, started_at, status, files, commits } = turn;
      return {
        fingerprint,
        session_id,
        started_at,
        status,
        summary: recordings.summary(turn, SUMMARY_CHARACTERS),
        files,
        commits,
      };
    }),
    commits: withoutAmended(turns.flatMap((turn) => turn.commits)),
    pull_requests: distinct(turns.flatMap((turn) => turn.pull_requests)),
    open: bySession.flatMap((own) => openIn(recordings, own)),
  };
}

/** Only where the session has not gone on since. To-dos count if these turns touched them. */
function openIn(recordings: Recordings, turns: [Turn, ...Turn[]]): LogEntry["open"] {
  const [{ db }, last] = [recordings, turns.at(-1) ?? turns[0]];
  const row = recordings.rowOf(last);
  if (last.ended_at !== row.ended_at || last.prompt_only) return [];
  const { open_todos, todos_changed } = recordings.hide(intentOf(db, row.id, threadOf(db, row.id), new Set()));
  const todos =
    (todos_changed?.at ?? "") >= (turns[0].started_at ?? "") ? open_todos.map(({ text }) => `To do: ${text}`) : [];
  const stopped = { complete: "", open: "Unfinished", interrupted: "Interrupted", error: "Stopped by an API error" }[
    last.status
  ];
  const ending = stopped && `${stopped}: ${gistOf(last.request || NO_REQUEST, 100)}`;
  return [ending, ...todos].filter(Boolean).map((text) => ({ session_id: last.session_id, text }));
}

/** As Markdown that reads well in a chat message. */
export function logText({ project, branch, sessions, turns, commits, pull_requests, open }: LogEntry): string {
  const place = [project ? path.basename(project) : "No project", branch].filter(Boolean).join(" · ");
  // Edits go before talk, and talk before a bare commit, which is listed anyway. Among equals, the later ones tell more.
  const weight = ({ files, commits, status }: LoggedTurn): number =>
    (files.length > 0 ? 2 : commits.length > 0 ? 0 : 1) + (status === "complete" ? 3 : 0);
  const shown = new Set(
    turns
      .toReversed()
      .sort((a, b) => weight(b) - weight(a))
      .slice(0, OUTCOMES_SHOWN),
  );
  const outcomes = turns.filter((turn) => shown.has(turn)).map(({ summary }) => `- ${summary}`);
  const listed = (title: string, list: string): string => list && `${title}:\n${list}`;
  return paragraphs(
    `## ${place} (${counted(turns.length, "turn")} in ${counted(sessions.length, "session")})`,
    [
      ...outcomes,
      ...(turns.length > shown.size ? [`- and ${counted(turns.length - shown.size, "more turn")}`] : []),
    ].join("\n"),
    listed(
      "Commits",
      bullets(commits, LISTED, (commit) => commitLine(commit, branch)),
    ),
    listed("Pull requests", bullets(pull_requests, LISTED, String)),
    listed(
      "Still open",
      bullets(open, LISTED, ({ text }) => gist(text, 140)),
    ),
  );
}
