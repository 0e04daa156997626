// Tells what a person typed from what Codex and its apps put around it, or send in their name.

import type { Answer } from "../../model/events.js";
import { asList, asObject, asText, parseObject } from "../../util/json.js";

/** The editor extension and the desktop app put sections of context first, and the typed text below this line. */
const REQUEST_MARKER = /^## My request(?: for Codex)?:[ \t]*\r?$/m;
/** Sections in which the person, or a review that they chose from, says something. */
const COMMENTS = /^# (?:Diff comments|Review findings|Browser comments|Selected text)\b/m;
const NOT_TYPED =
  /^<(environment_context|user_instructions|subagent_notification|turn_aborted|user_shell_command|user_action|hook_prompt|codex_internal_context|goal_context|heartbeat)[ >][\s\S]*<\/\1>$/;
const LATE_ANSWERS = /^<send_user_message_question_reply>([\s\S]*)<\/send_user_message_question_reply>$/;

export interface Prompt {
  /** Undefined where nobody typed it. */
  text: string | undefined;
  /** What came with it and is worth finding. */
  note?: string;
  answers?: Answer[];
}

export function promptOf(written: string): Prompt {
  const message = written.trim();
  if (NOT_TYPED.test(message)) return { text: undefined, note: message.startsWith("<subagent") ? message : undefined };
  const answers = lateAnswers(message);
  if (answers.length > 0) return { text: answers.map(({ answer }) => answer).join("\n"), answers };
  const marker = /^[#<]/.test(message) ? REQUEST_MARKER.exec(message) : null;
  if (!marker) return { text: message || "[Image]" };
  const [preamble, text] = [message.slice(0, marker.index), message.slice(marker.index + marker[0].length).trim()];
  const comments = preamble.slice(COMMENTS.exec(preamble)?.index ?? preamble.length).trim();
  return text ? { text, note: comments } : { text: comments || "[Attachment]" };
}

/** Answers to `request_user_input_async` come as a message of their own. */
function lateAnswers(message: string): Answer[] {
  const list = LATE_ANSWERS.exec(message)?.[1];
  return asList(list && parseObject(`{"list":${list}}`)?.list)
    .map(asObject)
    .map(({ question, answer }) => ({ question: asText(question), answer: asText(answer) }));
}

/** What a message of the harness's own says about the thread's goal, if anything. */
export function goalNews(text: string): { isPursued?: boolean; isTyped?: boolean; objective?: string } {
  if (/^<(?:codex_internal_context source="goal"|goal_context)>/.test(text)) {
    return { isPursued: true, objective: /<(?:untrusted_)?objective>([\s\S]*?)<\//.exec(text)?.[1]?.trim() };
  }
  if (!text.startsWith('<codex_internal_context source="user_goal">')) return {};
  return text.includes("User cleared the goal") ? { objective: "" } : { isTyped: text.includes("User set the goal") };
}

/** A subagent's message to its parent, without the routing lines. */
export function reportOf(message: string): string {
  return message.replace(/^Message Type: [\s\S]*?^Payload:/m, "").trim();
}
