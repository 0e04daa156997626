// What the person and the harness have said about where a session's work is going. It is not masked yet.

import type { Todos, TurnDraft } from "../derive/draft.js";
import { amendTodos, typedIn } from "../derive/draft.js";
import { isBareReply } from "../model/requests.js";
import { slotOf } from "../model/tool-use.js";
import type { Db } from "../store/db.js";
import { fingerprintsWithIntent, sourcesOf } from "../store/drafts.js";
import type { Aged, Intent } from "./handoff.js";
import type { Thread } from "./thread.js";

/** Past this many turns, a plan is history, and so is a remark that gave no lasting instruction. */
const CURRENT_TURNS = 12;
/** Bounds the work in a session of thousands of turns. */
const MAX_TURNS_READ = 100;
const CLOSED = ["completed", "deleted", "cancelled"];
const INSTRUCTION =
  /^(?:(?:please|and|but|also|oh|btw|por favor),? )*(?:never|always|don['’]?t (?!know|think|understand|see|get|we|you|they)|do not (?!know)|stop \w+ing|avoid|make sure (?:to )?(?:never|always)|remember (?:to|that)|nunca|sempre)|\b(?:from now on|going forward|you (?:must|should) (?:never|always)|daqui (?:pra|para) frente)\b/i;

/** `quoted` are the last turns, from the one that set the goal on. The brief shows their requests and follow-ups. */
export function intentOf(db: Db, session: number, { standing }: Thread, quoted: ReadonlySet<string>): Intent {
  const ages = new Map(standing.map(({ fingerprint }, index) => [fingerprint, standing.length - 1 - index]));
  const drafts = fingerprintsWithIntent(db, session)
    .filter((fingerprint) => ages.has(fingerprint))
    .slice(-MAX_TURNS_READ)
    .flatMap((fingerprint) => {
      const draft = sourcesOf(db, fingerprint)?.own;
      return draft ? { draft, turns_ago: ages.get(fingerprint) ?? 0, isQuoted: quoted.has(fingerprint) } : [];
    });
  const current = drafts.filter(({ turns_ago }) => turns_ago <= CURRENT_TURNS);
  const recaps = drafts.flatMap(({ draft, turns_ago }) =>
    (draft.recaps ?? []).flatMap(({ text, isCompaction }) => (isCompaction ? [] : { text, turns_ago })),
  );
  const planned = current.findLast(({ draft }) => draft.plan);
  const instructions = standing.flatMap(({ fingerprint, short_request }) =>
    quoted.has(fingerprint)
      ? []
      : instructionsIn(short_request).map((text) => ({ text, turns_ago: ages.get(fingerprint) ?? 0 })),
  );
  return {
    // One from well before the goal was set tells of other work.
    recap: recaps.findLast(({ turns_ago }) => turns_ago <= quoted.size + 1) ?? null,
    decisions: [...instructions, ...drafts.flatMap(decisionsIn)].sort((a, b) => b.turns_ago - a.turns_ago),
    plan: planned
      ? { text: planned.draft.plan ?? "", verdict: verdictOn(planned.draft), turns_ago: planned.turns_ago }
      : null,
    ...todosIn(drafts),
  };
}

interface AgedDraft extends Aged {
  draft: TurnDraft;
  isQuoted: boolean;
}

function instructionsIn(typed: string): string[] {
  return typed.split(/(?<=[.!?])\s+|\n+/).filter((sentence) => INSTRUCTION.test(sentence) && !sentence.endsWith("?"));
}

function decisionsIn({ draft, turns_ago, isQuoted }: AgedDraft): Intent["decisions"] {
  const answers = draft.answers.map(({ question, answer }) => ({ question, text: answer, turns_ago }));
  const remarks = isQuoted
    ? []
    : typedIn(draft, "followup").filter(({ text }) => !answers.some((it) => it.text.trim() === text));
  const said = remarks.flatMap(({ text }) =>
    turns_ago <= CURRENT_TURNS && !isBareReply(text) && /\s/.test(text) ? text : instructionsIn(text),
  );
  return [...answers, ...said.map((text) => ({ text, turns_ago }))];
}

function verdictOn({ planCall, isPlanApproved, toolUses }: TurnDraft): "approved" | "rejected" | null {
  const result = planCall ? toolUses[slotOf(planCall)]?.result : undefined;
  if (isPlanApproved || result?.outcome === "ok") return "approved";
  // Choosing to carry a plan out in a fresh context is logged as a bare refusal too, so only words prove a rejection.
  return result?.outcome === "refused" && /the user said|user chose to stay/i.test(result.output) ? "rejected" : null;
}

function todosIn(drafts: AgedDraft[]): Pick<Intent, "open_todos" | "done_todos" | "todos_changed"> {
  const changes = drafts.filter(({ draft }) => draft.todos);
  const todos = changes.reduce<Todos | undefined>(
    (all, { draft }) => (draft.todos ? amendTodos(all, draft.todos) : all),
    undefined,
  );
  const items = Object.values(todos?.items ?? {}).flatMap(({ text, status = "pending" }) =>
    text ? { text, status } : [],
  );
  const last = changes.at(-1);
  return {
    open_todos: items.filter(({ status }) => !CLOSED.includes(status)),
    done_todos: items.filter(({ status }) => status === "completed").length,
    todos_changed: last ? { turns_ago: last.turns_ago, at: last.draft.todosAt ?? null } : null,
  };
}
