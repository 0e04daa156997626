// What someone needs to carry on with a session, gathered and masked. brief.ts writes it down.

import { toolUsesIn } from "../derive/copies.js";
import { amendTodos, type TurnDraft, typedIn } from "../derive/draft.js";
import { changedPaths } from "../model/file-operation.js";
import type { Scope } from "../model/scope.js";
import { commandsOf, outputOf, type ToolUse } from "../model/tool-use.js";
import type { Session, SessionName, Turn } from "../model/turn.js";
import type { FileDiff } from "../read/diffs.js";
import type { Recordings } from "../read/recordings.js";
import { describeSession, type ListedSession, listSessions, ranCommand, rescueReasonOf } from "../read/sessions.js";
import type { Db } from "../store/db.js";
import { fingerprintsWithIntent, sourcesOf, turnsInSession } from "../store/drafts.js";
import { filesChangedBy, type SessionRow } from "../store/queries.js";
import { distinct } from "../util/lists.js";
import { resumeLine } from "./resume-line.js";

const RECENT_TURNS = 4;
/** A session often opens with "hi" or a command, and states its goal in the next request. */
const OPENING_TURNS = 3;
const TELLING_REQUEST_CHARACTERS = 20;
const LAST_STEPS = 5;

/** A call that has no result. */
export interface PendingCall {
  tool: string;
  target: string;
  isCommand?: boolean;
  writes?: string[];
}

interface Failure {
  tool: string;
  target: string;
  output: string;
  /** A later run of the same command succeeded. */
  mended: boolean;
  /** Other commands that succeeded after it. */
  successesSince: number;
}

export interface Handoff {
  session: Session;
  /** The configured end command, where the session never ran it. */
  missed_command: string | null;
  branch: string | null;
  goal: Turn[];
  /** The last turns, oldest first, without those of `goal` unless it is the very last. */
  recent: Turn[];
  /** What the agent said in the last turn, oldest first. */
  last_words: string[];
  last_commands: string[];
  /** The transcript stops at a text, in a format that does not mark the end of a turn. */
  is_end_assumed: boolean;
  /** Calls that had begun when the record ends. */
  unfinished_calls: PendingCall[];
  unfinished_edits: FileDiff[];
  /** Typed while the agent worked, and never delivered. */
  undelivered: string[];
  open_todos: { text: string; status: string }[];
  done_todos: number;
  plan: { text: string; turns_ago: number } | null;
  /** The latest first. */
  files: string[];
  last_failure: (Failure & { turns_ago: number }) | null;
  resume: string | null;
}

/** The last session that died or never ran the end command. Failing that the last that is over, or the last. */
export function sessionToRescue(
  { db }: Recordings,
  scope: Scope,
  endCommand: string | undefined,
): SessionName | undefined {
  let [newest, newestOver]: (ListedSession | undefined)[] = [];
  for (const listed of listSessions(db, scope)) {
    if (rescueReasonOf(db, listed, endCommand)) return listed.row;
    newest ??= listed;
    if (listed.state !== "live") newestOver ??= listed;
  }
  return (newestOver ?? newest)?.row;
}

export async function handoffOf(
  recordings: Recordings,
  name: SessionName,
  endCommand: string | undefined,
): Promise<Handoff> {
  const [{ db }, row] = [recordings, recordings.rowOf(name)];
  const session = describeSession(db, row);
  const fingerprints = turnsInSession(db, row.id);
  const turnsAt = (list: string[]): Turn[] => list.flatMap((it) => recordings.turn(it) ?? []);
  const opening = turnsAt(fingerprints.slice(0, OPENING_TURNS));
  const goal = opening.slice(0, 1 + Math.max(0, opening.findIndex(statesAGoal)));
  const recent = turnsAt(fingerprints.slice(Math.min(goal.length, fingerprints.length - 1)).slice(-RECENT_TURNS));
  const last = recent.at(-1);
  const sources = last && sourcesOf(db, last.fingerprint);
  const drafts = sources ? [sources.own, ...sources.agents] : [];
  const unfinished = last?.status === "complete" ? [] : toolUsesIn(drafts).flatMap(ifPending);
  const misses = endCommand && session.state !== "live" && !ranCommand(db, row, endCommand);
  return {
    session,
    missed_command: misses ? endCommand : null,
    branch: [...goal, ...recent].findLast((turn) => turn.branch)?.branch ?? null,
    goal,
    recent,
    is_end_assumed: sources?.own.isEndAssumed === true && session.state !== "ended",
    unfinished_edits:
      last && unfinished.some((call) => call.writes) ? await unfinishedEdits(recordings, last.fingerprint) : [],
    ...recordings.hide({
      last_words: distinct([...(sources?.own.texts ?? []), last?.response ?? ""])
        .filter(Boolean)
        .slice(-LAST_STEPS),
      last_commands: toolUsesIn(drafts.slice(0, 1)).flatMap(commandsOf).slice(-LAST_STEPS),
      unfinished_calls: unfinished,
      undelivered: sources ? typedIn(sources.own, "queued").map(({ text }) => text) : [],
      ...intentions(db, row, fingerprints),
      files: distinct(filesChangedBy(db, fingerprints).map((it) => recordings.locator(it)(it.path))),
      last_failure: lastFailure(db, fingerprints),
    }),
    resume: resumeLine(recordings, row),
  };
}

function ifPending({ call, result }: ToolUse): PendingCall[] {
  if (!call || result) return [];
  const writes = call.operations?.flatMap(changedPaths);
  const isCommand = call.commands?.length ? true : undefined;
  return [{ tool: call.tool, target: call.target, isCommand, writes: writes?.length ? writes : undefined }];
}

function statesAGoal({ request }: Turn): boolean {
  if (request.startsWith("!")) return false;
  return request.length >= TELLING_REQUEST_CHARACTERS || /[^\0-\u2e7f]{6}/.test(request);
}

async function unfinishedEdits(recordings: Recordings, fingerprint: string): Promise<FileDiff[]> {
  const { steps, subagents } = await recordings.timeline(fingerprint);
  const all = [...steps, ...subagents.flatMap((agent) => agent.steps)];
  return all.flatMap((step) => (step.kind === "tool" && step.outcome === "unfinished" ? step.edits : []));
}

function intentions(
  db: Db,
  row: SessionRow,
  fingerprints: string[],
): Pick<Handoff, "open_todos" | "done_todos" | "plan"> {
  let todos: TurnDraft["todos"];
  let plan: Handoff["plan"] = null;
  for (const fingerprint of fingerprintsWithIntent(db, row.id)) {
    const own = sourcesOf(db, fingerprint)?.own;
    if (own?.todos) todos = amendTodos(todos, own.todos);
    if (own?.plan) plan = { text: own.plan, turns_ago: fingerprints.length - 1 - fingerprints.indexOf(fingerprint) };
  }
  const items = Object.values(todos?.items ?? {}).flatMap(({ text, status = "pending" }) =>
    text ? [{ text, status }] : [],
  );
  const open = items.filter(({ status }) => !["completed", "deleted", "cancelled"].includes(status));
  return { open_todos: open, done_todos: items.filter(({ status }) => status === "completed").length, plan };
}

/** Older failures than this are history, not the state of the work. */
const FAILURE_TURNS = 20;

function lastFailure(db: Db, fingerprints: string[]): Handoff["last_failure"] {
  const passedSince: string[] = [];
  for (const [turns_ago, fingerprint] of fingerprints.slice(-FAILURE_TURNS).reverse().entries()) {
    const sources = sourcesOf(db, fingerprint);
    for (const use of toolUsesIn(sources ? [...sources.agents, sources.own] : []).reverse()) {
      const { call, result } = use;
      if (!call || commandsOf(use).length === 0) continue;
      const { tool, target } = call;
      if (result?.outcome === "ok") passedSince.push(target);
      if (result?.outcome !== "failed") continue;
      const mended = passedSince.includes(target);
      return { tool, target, output: outputOf(use).trim(), mended, successesSince: passedSince.length, turns_ago };
    }
  }
  return null;
}
