// Gathers the facts of a hand-off. brief.ts writes them down.

import fs from "node:fs";
import path from "node:path";
import { commitsIn } from "../derive/assemble.js";
import { toolUsesIn } from "../derive/copies.js";
import { typedIn } from "../derive/draft.js";
import type { Call } from "../model/events.js";
import { changedPaths } from "../model/file-operation.js";
import { isBareReply, isRescueRequest } from "../model/requests.js";
import { slotOf } from "../model/tool-use.js";
import type { GitCommit, Session, SessionName, Turn } from "../model/turn.js";
import { withoutAmended } from "../model/turn.js";
import { placeOf } from "../platform/checkouts.js";
import { isWithin } from "../platform/files.js";
import { agreedTo } from "../read/agreed.js";
import { diffsOf } from "../read/diffs.js";
import type { Run } from "../read/events.js";
import { toolUsesOf } from "../read/events.js";
import type { Recordings } from "../read/recordings.js";
import { describeSession, ranCommand } from "../read/sessions.js";
import type { Showing } from "../read/timeline.js";
import { sourcesOf } from "../store/drafts.js";
import { detailsOfSession, filesChangedBy } from "../store/queries.js";
import { distinct, groupBy } from "../util/lists.js";
import { diskState, isInFile } from "./disk.js";
import type { Handoff, OtherSession, PendingCall, PendingEdit } from "./handoff.js";
import { intentOf } from "./intent.js";
import { resumeLine } from "./resume-line.js";
import { FAILURE_TURNS, lastStepsOf } from "./steps.js";
import type { Thread } from "./thread.js";
import { threadOf } from "./thread.js";

/** How far back a request that says what to do is looked for, and how many turns before it are summed up. */
const GOAL_TURNS = 6;
const EARLIER_TURNS = 4;
const EARLIER_CHARACTERS = 190;
const LAST_WORDS = 4;
/** Shorter requests, such as "commit and push", lean on what came before. */
const TELLING_WORDS = 8;
const LEANING_CHARACTERS = 200;

export interface HandoffOptions {
  endCommand?: string;
  others?: OtherSession[];
}

export async function handoffOf(
  recordings: Recordings,
  name: SessionName,
  { endCommand, others = [] }: HandoffOptions = {},
): Promise<Handoff> {
  const [{ db }, row] = [recordings, recordings.rowOf(name)];
  const [session, thread] = [describeSession(db, row), threadOf(db, row.id)];
  const turns = thread.standing.slice(-GOAL_TURNS - EARLIER_TURNS).flatMap(({ fingerprint }, index, { length }) => {
    const turn = recordings.turn(fingerprint);
    return turn ? { ...turn, turns_ago: length - 1 - index } : [];
  });
  const telling = turns.findLastIndex((turn) => turn.turns_ago < GOAL_TURNS && saysWhatToDo(turn));
  const goal = turns.slice(telling >= 0 ? telling : -1);
  const last = goal.at(-1);
  const runs = turns.slice(-FAILURE_TURNS).map(({ fingerprint }) => recordings.rawEvents.runsOf(fingerprint));
  const files = changedFiles(recordings, thread);
  const checkout = checkoutOf(session, last, files);
  const showing = recordings.showing(last?.fingerprint ?? "");
  const misses = endCommand && session.state !== "live" && !ranCommand(db, row, endCommand);
  return {
    session,
    missed_command: misses ? endCommand : null,
    branch: turns.findLast((turn) => turn.branch)?.branch ?? null,
    goal,
    earlier_goal: telling >= 0 ? null : earlierGoal(recordings, thread),
    recent: turns
      .slice(0, -goal.length)
      .slice(-EARLIER_TURNS)
      .map((turn) => ({ ...turn, summary: recordings.summary(turn, EARLIER_CHARACTERS) })),
    agreed: leanedOn(recordings, goal, turns.at(-goal.length - 1)),
    also_waiting: others,
    resume: resumeLine(recordings, row),
    ...recordings.hide({
      name: detailsOfSession(db, row.id).name,
      worktree: checkout === session.project ? null : checkout,
      ...intentOf(db, row.id, thread, new Set(goal.map((turn) => turn.fingerprint))),
      ...(await endingOf(session, last, runs.at(-1) ?? [], showing)),
      ...lastStepsOf(runs, showing),
      ...deliveredIn(recordings, thread),
      files,
      ...diskState(checkout, files),
    }),
  };
}

/** Where the last turns are all short steps: the latest request before them that says what to do, or else the first. */
function earlierGoal(recordings: Recordings, { standing }: Thread): Handoff["earlier_goal"] {
  const earlier = standing.slice(0, -1);
  const telling = earlier.findLastIndex(({ short_request: request }) => !request || saysWhatToDo({ request }));
  const index =
    telling >= 0
      ? telling
      : earlier.findIndex(({ short_request }) => /\s/.test(short_request) && !isBareReply(short_request));
  const text = recordings.turn(earlier[index]?.fingerprint ?? "")?.request;
  return text ? { text, turns_ago: earlier.length - index } : null;
}

function saysWhatToDo({ request }: Pick<Turn, "request">): boolean {
  if (request.startsWith("/goal ")) return true;
  if (request.startsWith("!") || isBareReply(request) || isRescueRequest(request)) return false;
  return request.split(/\s+/, TELLING_WORDS).length >= TELLING_WORDS || /[^\0-\u2e7f]{10}/.test(request);
}

/** A short request, such as "fix the minor findings", mostly points at the reply before it. That matters until it is done. */
function leanedOn(recordings: Recordings, goal: Turn[], before: Turn | undefined): Handoff["agreed"] {
  const reply = goal.slice(-3).findLast(({ request }) => isBareReply(request));
  const proposal = reply && agreedTo(recordings, reply)?.proposal;
  if (reply && proposal) return { fingerprint: reply.fingerprint, proposal, is_bare: true };
  const [last, previous] = [goal.at(-1), goal.at(-2) ?? before];
  const leans =
    last && last.status !== "complete" && last.request.length <= LEANING_CHARACTERS && !last.request.startsWith("/");
  return leans && previous?.status === "complete" && previous.response
    ? { fingerprint: last.fingerprint, proposal: previous.response, is_bare: false }
    : null;
}

/** Those of the latest turns first. They are not masked. */
export function changedFiles(recordings: Recordings, { all }: Thread): string[] {
  const changes = filesChangedBy(
    recordings.db,
    all.map(({ fingerprint }) => fingerprint),
  );
  return distinct(changes.map((change) => recordings.locator(change)(change.path)));
}

/** An agent can move to a worktree in the middle of a turn, and then only the files that it changes show it. */
function checkoutOf({ project }: Session, last: Turn | undefined, files: string[]): string | null {
  const folders = [...(last?.files.slice(-1) ?? files.slice(0, 1)).map((file) => path.dirname(file)), last?.cwd ?? ""];
  const place = folders
    .filter((folder) => fs.existsSync(folder))
    .map(placeOf)
    .find((it) => it.project === project);
  if (place) return place.checkout;
  return last?.cwd && project && !isWithin(project, last.cwd) && !fs.existsSync(last.cwd) && fs.existsSync(project)
    ? last.cwd
    : project;
}

/** Not masked. */
export function deliveredIn(
  { db }: Recordings,
  { all }: Thread,
): Pick<Handoff, "commits" | "uncertain_commit" | "pull_requests"> {
  let uncertain: GitCommit | undefined;
  const since = Math.max(
    all.findLastIndex((turn) => turn.commits.length > 0),
    all.length - GOAL_TURNS - EARLIER_TURNS,
    0,
  );
  for (const { fingerprint } of all.slice(since)) {
    const sources = sourcesOf(db, fingerprint);
    const latest = sources && commitsIn([sources.own, ...sources.agents]).at(-1);
    if (latest)
      uncertain = latest.isUncertain ? { hash: latest.hash, title: latest.title, branch: latest.branch } : undefined;
  }
  const isKnown = all.some((turn) => turn.commits.some(({ hash }) => hash === uncertain?.hash));
  return {
    commits: withoutAmended(all.flatMap((turn) => turn.commits)),
    uncertain_commit: uncertain && !isKnown ? uncertain : null,
    pull_requests: distinct(all.flatMap((turn) => turn.pull_requests)),
  };
}

type Ending = Pick<
  Handoff,
  | "last_words"
  | "calls_since_words"
  | "is_end_assumed"
  | "api_error"
  | "unfinished_calls"
  | "unfinished_subagent_calls"
  | "unfinished_edits"
  | "undelivered"
>;

async function endingOf(
  session: Session,
  last: Turn | undefined,
  runs: Run[],
  { hide, locate }: Showing,
): Promise<Ending> {
  const own = runs[0]?.draft;
  const pending =
    last?.status === "complete"
      ? []
      : toolUsesIn(runs.map(({ draft }) => draft)).flatMap(({ call, result }) => (call && !result ? call : []));
  const isOwn = (call: Call): boolean => own?.toolUses[slotOf(call.id)]?.call === call;
  const edits = pending.some((call) => writesOf(call).length > 0)
    ? runs.flatMap(toolUsesOf).filter((use) => !use.result)
    : [];
  const byFile = groupBy(
    edits.flatMap(({ call }) => call.operations?.filter(({ kind }) => kind !== "read") ?? []),
    (it) => locate(it.path),
  );
  const unfinished_edits: PendingEdit[] = [];
  for (const [file, operations] of byFile) {
    const diff = (await diffsOf(operations, undefined)).map((it) => it.diff).join("\n@@\n");
    unfinished_edits.push({ path: file, diff, in_file: isInFile(file, operations) });
  }
  return {
    last_words: distinct([...(own?.texts ?? []), last?.response ?? ""].map(hide))
      .filter(Boolean)
      .slice(-LAST_WORDS),
    calls_since_words: own ? Object.keys(own.toolUses).length - (own.callsBeforeText ?? 0) : 0,
    is_end_assumed: own?.isEndAssumed === true && session.state !== "ended",
    api_error: own?.error ?? null,
    unfinished_calls: pending.filter(isOwn).map((call) => pendingCall(call, locate)),
    unfinished_subagent_calls: pending.filter((call) => !isOwn(call)).map((call) => pendingCall(call, locate)),
    unfinished_edits,
    undelivered: own ? typedIn(own, "queued").map(({ text }) => text) : [],
  };
}

function writesOf(call: Call): string[] {
  return call.operations?.flatMap(changedPaths) ?? [];
}

function pendingCall(call: Call, locate: Showing["locate"]): PendingCall {
  return {
    tool: call.tool,
    target: call.commands?.length ? call.target : locate(call.target),
    isCommand: call.commands?.length ? true : undefined,
    writes: writesOf(call).length > 0 ? writesOf(call).map(locate) : undefined,
  };
}
