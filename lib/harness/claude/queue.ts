// Messages typed while the model works. One that the turn absorbs is logged as a queue removal, as a
// `queued_command` attachment, or as both in either order. Only the attachment says who sent it.
import type { Json } from "../../system/json.js";
import type { TurnEvent } from "../events.js";
import { classifyText, isForeign, typedText } from "./prompt.js";

/** Bounds the saved state where a version logs only one of the two. */
const MAX_REMEMBERED = 16;

export interface QueueState {
  /** In order. What no person typed is "", which keeps its place. */
  waiting: string[];
  removed: string[];
  attached: string[];
}

function typed(content: unknown): string {
  const prompt = classifyText(typedText(content));
  return prompt.kind === "request" ? prompt.text : "";
}

function take(list: string[], text: string): boolean {
  const index = list.indexOf(text);
  return index >= 0 && list.splice(index, 1).length > 0;
}

function remember(list: string[], text: string): void {
  if (list.push(text) > MAX_REMEMBERED) list.shift();
}

export function queueOperation(queue: QueueState, record: Json): TurnEvent[] {
  const named = typed(record.content);
  if (record.operation === "enqueue") {
    remember(queue.waiting, named);
    return named ? [{ kind: "queued", text: named }] : [];
  }
  if (record.operation === "popAll") return queue.waiting.splice(0).map((text) => ({ kind: "withdrawn", text }));
  if (record.content !== undefined) take(queue.waiting, named);
  const text = record.content === undefined ? queue.waiting.shift() : named;
  if (!text) return [];
  const absorbed = record.operation === "remove" && (record.reason ?? "absorbed_mid_turn") === "absorbed_mid_turn";
  if (!absorbed) return [{ kind: "withdrawn", text }];
  if (take(queue.attached, text)) return [];
  remember(queue.removed, text);
  return [{ kind: "followup", text }];
}

export function queuedCommand(queue: QueueState, attachment: Json): TurnEvent[] {
  const text = typed(attachment.prompt);
  if (!text) return [];
  const alreadyTold = take(queue.removed, text);
  if (!alreadyTold) remember(queue.attached, text);
  const byPerson = (attachment.commandMode ?? "prompt") === "prompt" && !attachment.isMeta && !isForeign(attachment);
  if (!byPerson) return [{ kind: "withdrawn", text }];
  return alreadyTold ? [] : [{ kind: "followup", text }];
}
