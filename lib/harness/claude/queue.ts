// Messages typed while the model works. One that the turn absorbs is logged as a queue removal, as a
// `queued_command` attachment, or as both in either order. Only the attachment says who sent it.

import type { TypedMessage } from "../../model/events.js";
import type { Json } from "../../util/json.js";
import { classifyText, isForeign, typedText } from "./prompt.js";

/** Bounds the saved state where a version logs only one of the two. */
const MAX_REMEMBERED = 16;

interface Queued {
  readonly id: string;
  /** What no person typed is "", which keeps its place in the queue. */
  readonly text: string;
  /** The turn that was running when it was typed. */
  readonly key: string | null;
  readonly isRemoved?: boolean;
  readonly isAttached?: boolean;
  /** The removal did not say which message it took, and may have meant a notification ahead of this one. */
  readonly isGuess?: boolean;
}

export interface QueueState {
  /** The turn that is running now. */
  readonly key: string | null;
  queue: readonly Queued[];
}

/** Events, each with the turn that it belongs to. */
export type QueueEvents = [key: string | null, event: TypedMessage][];

function typed(content: unknown): string {
  const prompt = classifyText(typedText(content));
  return prompt.kind === "request" ? prompt.text : "";
}

/** Puts `now` in the place of `old`, or at the end. A message that both records have told of is dropped. */
function update(state: QueueState, old: Queued | undefined, now?: Queued): void {
  const kept = now && !(now.isRemoved && now.isAttached) ? [now] : [];
  const all = old ? state.queue.flatMap((it) => (it === old ? kept : it)) : [...state.queue, ...kept];
  state.queue = all.slice(-MAX_REMEMBERED);
}

/** A message that was typed during one turn can be absorbed by the next. */
function settled(state: QueueState, { id, text, key }: Queued, kind: "followup" | "withdrawn"): QueueEvents {
  if (!text) return [];
  const left: QueueEvents = key === state.key ? [] : [[key, { kind: "withdrawn", id, text }]];
  return kind === "withdrawn" ? [[key, { kind, id, text }]] : [...left, [state.key, { kind, id, text }]];
}

/** A message that opens a turn was no follow-up of the one before. From then on, only those that still wait matter. */
export function requestArrived(state: QueueState, text: string): QueueEvents {
  const same = state.queue.find((it) => it.text === text && !it.isAttached && (it.isGuess || !it.isRemoved));
  state.queue = state.queue.filter((it) => it !== same && !it.isRemoved && !it.isAttached);
  return same ? settled(state, same, "withdrawn") : [];
}

/** `id` tells this record from the others. */
export function queueOperation(state: QueueState, record: Json, id: string): QueueEvents {
  const text = typed(record.content);
  const waiting = state.queue.filter((it) => !it.isRemoved);
  if (record.operation === "enqueue") {
    update(state, undefined, { id, text, key: state.key });
    return text ? [[state.key, { kind: "queued", id, text }]] : [];
  }
  if (record.operation === "popAll") {
    for (const message of waiting) update(state, message);
    return waiting.flatMap((message) => (message.isAttached ? [] : settled(state, message, "withdrawn")));
  }
  const isAbsorbed = record.operation === "remove" && (record.reason ?? "absorbed_mid_turn") === "absorbed_mid_turn";
  // Versions that do not name what they remove also let notifications leave the queue without a record.
  const next = (isAbsorbed && waiting.find((it) => it.text)) || waiting[0];
  const known = record.content === undefined ? next : waiting.find((it) => it.text === text);
  const message = known ?? { id, text, key: state.key };
  const removed = {
    ...message,
    key: state.key,
    isRemoved: true,
    isGuess: record.content === undefined && next !== waiting[0],
  };
  update(state, known, isAbsorbed && message.text ? removed : undefined);
  return message.isAttached ? [] : settled(state, message, isAbsorbed ? "followup" : "withdrawn");
}

export function queuedCommand(state: QueueState, attachment: Json, id: string): QueueEvents {
  const text = typed(attachment.prompt);
  if (!text) return [];
  const known = state.queue.find((it) => it.text === text && !it.isAttached);
  const message = known ?? { id, text, key: state.key };
  update(state, known, { ...message, isAttached: true });
  const byPerson = (attachment.commandMode ?? "prompt") === "prompt" && !attachment.isMeta && !isForeign(attachment);
  return byPerson && message.isRemoved ? [] : settled(state, message, byPerson ? "followup" : "withdrawn");
}
