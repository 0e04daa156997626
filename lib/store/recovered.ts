// Turns that no archived transcript holds. They are derived from facts instead.
import { assemble } from "../derive/assemble.js";
import { emptyPart, type Part } from "../derive/part.js";
import { agentKey } from "../harness/events.js";
import type { FileOperation } from "../harness/file-operation.js";
import { slotOf } from "../harness/tool-use.js";
import { sumUsage, type Turn, type Usage } from "../turn.js";
import type { Db } from "./db.js";
import { deleteFact, type FactOf, factsOf } from "./facts.js";
import { hasHoles } from "./holes.js";
import { loadPart, NO_FILE, placeAgents, saveLink, savePart, sourcesOf } from "./parts.js";

/** A prompt's history entry and its transcript record are written within this of each other, unless it was queued. */
const SAME_MOMENT_MS = 2000;
const SAME_TEXT_MS = 10 * 60_000;

/** Derives the parts that stand for a session's facts. Returns the turns affected. */
export function recoverPrompts(db: Db, session: number): string[] {
  return [...dropRemnants(db, session), ...recoverKeptTurns(db, session), ...recoverHistory(db, session)];
}

/** Takes the parts from what only looks like a turn because a hole hides its start. */
function dropRemnants(db: Db, session: number): string[] {
  return factsOf(db, session, "remnant").flatMap(({ key }) => {
    const files = db.column<number>("SELECT file FROM parts WHERE turn = ? AND key = turn", key);
    if (!files.every((file) => hasHoles(db, file))) return [];
    db.run("UPDATE parts SET turn = NULL, unlinked = 0 WHERE turn = ?", key);
    return key;
  });
}

/** Makes each turn whose bytes were damaged read as it did before, with as much of its record as can be trusted. */
function recoverKeptTurns(db: Db, session: number): string[] {
  const kept = factsOf(db, session, "turn").map(({ data }) => data);
  if (kept.length === 0) return [];
  const withoutRecord = new Set(kept.filter((turn) => !keepWholeCopies(db, turn)));
  for (const turn of withoutRecord) savePart(db, session, NO_FILE, turn.fingerprint, partFor(turn));
  // A subagent whose link was lost goes to the turn that was running, which may be one of these.
  const moved = placeAgents(db, session);
  for (const turn of kept) {
    // Such a turn already counts its subagents' work.
    if (withoutRecord.has(turn))
      db.run("UPDATE parts SET turn = NULL, unlinked = 0 WHERE turn = ? AND key != turn", turn.fingerprint);
    else addLostWork(db, session, turn);
  }
  return [...kept.map((turn) => turn.fingerprint), ...moved, ...placeAgents(db, session)];
}

/**
 * Takes from a turn every copy of its own part that is not whole, and returns whether one is left. A part that meets a
 * hole is cut short, or has taken in the end of another turn whose start was lost.
 */
function keepWholeCopies(db: Db, { fingerprint, ended_at, response }: Turn): boolean {
  db.run("DELETE FROM parts WHERE turn = ? AND file = ?", fingerprint, NO_FILE);
  const files = db.column<number>("SELECT file FROM parts WHERE turn = ? AND key = turn", fingerprint);
  const broken = files.filter((file) => {
    const part = hasHoles(db, file) ? undefined : loadPart(db, file, fingerprint);
    return !part || ((part.ended_at ?? "") <= (ended_at ?? "") && (part.texts.at(-1) ?? "") !== response);
  });
  for (const file of broken) db.run("UPDATE parts SET turn = NULL WHERE file = ? AND key = ?", file, fingerprint);
  return broken.length < files.length;
}

function partFor(turn: Turn): Part {
  return {
    ...workOf(turn, sumUsage([])),
    request: turn.request,
    typed: Object.fromEntries(
      turn.followups.map((text, index) => [slotOf(`${index}`), { kind: "followup", id: `${index}`, text }]),
    ),
    texts: turn.response ? [turn.response] : [],
    status: turn.status,
    cwd: turn.cwd ?? undefined,
    branch: turn.branch ?? undefined,
    model: turn.model ?? undefined,
    recovered: { project: turn.project, isPromptOnly: false },
  };
}

/** Where the turn's own record is whole, what it now lacks was done by subagents. One part stands for them. */
function addLostWork(db: Db, session: number, turn: Turn): void {
  const sources = sourcesOf(db, turn.fingerprint);
  if (!sources) return;
  const derived = assemble(sources);
  const lists = ["tools", "files", "files_read", "commands"] as const;
  const lacksWork = lists.some((list) => turn[list].some((item) => !derived[list].includes(item)));
  if (!lacksWork && derived.usage.output >= turn.usage.output) return;
  const key = agentKey(`lost-${turn.fingerprint}`);
  saveLink(db, session, key, turn.fingerprint);
  savePart(db, session, NO_FILE, key, {
    ...workOf(turn, derived.usage),
    assignment: "(The record of this work was lost to damage.)",
    started_at: turn.ended_at,
  });
}

/** What a turn did, less the tokens that other parts have `counted`. */
function workOf(turn: Turn, counted: Usage): Part {
  const { started_at, ended_at, files, files_read, commands } = turn;
  const id = `kept ${turn.fingerprint}`;
  const operations: FileOperation[] = [
    ...files.map((path) => ({ kind: "unknown", path, hint: "" }) as const),
    ...files_read.map((path) => ({ kind: "read", path }) as const),
  ];
  const rest = (field: keyof Usage): number => Math.max(0, turn.usage[field] - counted[field]);
  return {
    ...emptyPart(0),
    ...{ started_at, ended_at },
    toolUses: {
      [slotOf(id)]: {
        call: { kind: "call", id, tool: "", target: "", input: undefined, commands, operations },
        result: { kind: "result", id, outcome: "unknown", output: "" },
      },
    },
    tools: turn.tools.map((name) => [name, ended_at ?? ""]),
    usage: {
      [slotOf(id)]: [turn.model ?? "", [rest("input"), rest("output"), rest("cache_read"), rest("cache_write")]],
    },
  };
}

/** For a session that has no holes any more: drops what stood in for its bytes. Returns whether there was any. */
export function releaseKeptTurns(db: Db, session: number): boolean {
  const sql = `DELETE FROM facts WHERE session = ? AND (kind = 'remnant'
    OR kind = 'turn' AND key IN (SELECT key FROM parts WHERE session = ? AND file != ?))`;
  return db.run(sql, session, session, NO_FILE) > 0;
}

/** Keeps a part for each of a session's history prompts while no transcript has it. */
function recoverHistory(db: Db, session: number): string[] {
  const prompts = factsOf(db, session, "prompt");
  if (prompts.length === 0) return [];
  const hasTranscript = db.get("SELECT 1 FROM parts WHERE session = ? AND file != ? AND key = turn", session, NO_FILE);
  return prompts.flatMap((prompt) => {
    const { key, at, data } = prompt;
    if (hasTranscript || isInATranscript(db, prompt)) {
      db.run("DELETE FROM parts WHERE file = ? AND key = ?", NO_FILE, key);
      deleteFact(db, session, prompt);
    } else if (db.get("SELECT 1 FROM parts WHERE file = ? AND key = ?", NO_FILE, key)) {
      return [];
    } else {
      savePart(db, session, NO_FILE, key, {
        ...emptyPart(0),
        request: data.text,
        cwd: data.cwd,
        recovered: { project: data.project, isPromptOnly: true },
        started_at: at,
        ended_at: at,
      });
    }
    return key;
  });
}

/** Older history entries name no session, and their pastes are placeholders, so time and place must tell. */
function isInATranscript(db: Db, { at, data }: FactOf<"prompt">): boolean {
  const shifted = (ms: number): string => new Date(Date.parse(at) + ms).toISOString();
  const match = db.get(
    `SELECT 1 FROM turns WHERE started_at BETWEEN ? AND ? AND project IS ? AND NOT prompt_only AND (
       started_at BETWEEN ? AND ? OR request = ? OR EXISTS (SELECT 1 FROM json_each(followups) WHERE value = ?))`,
    ...[shifted(-SAME_TEXT_MS), shifted(SAME_TEXT_MS), data.project],
    ...[shifted(-SAME_MOMENT_MS), shifted(SAME_MOMENT_MS), data.text, data.text],
  );
  return match !== undefined;
}
