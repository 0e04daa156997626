// Tells what a person typed from everything else that Claude Code stores as a `user` record.
import { asList, asObject, asText, type Json } from "../../util/json.js";
import { textsOf } from "../shared/common.js";

export type Prompt =
  | { kind: "request"; text: string }
  /** A slash command that may be local. It is a request only if the model gets it. */
  | { kind: "command"; text: string }
  /** `task` names the call that launched a background task, or in older versions the task itself. */
  | { kind: "notification"; task: string; status: string; summary: string }
  | { kind: "local-output"; setsGoal: boolean }
  /** `foreign`: a message from another agent, a schedule or a channel. */
  | { kind: "interruption" | "shell-output" | "hook-feedback" | "foreign" | "injected" };

const INJECTED: Prompt = { kind: "injected" };
const CONTEXT_TAGS = "system-reminder|ide_[a-z_]+|user-prompt-submit-hook|session-start-hook";
const LEADING_CONTEXT = new RegExp(String.raw`^\s*<(${CONTEXT_TAGS})>[\s\S]*?</\1>`);
const TRAILING_CONTEXT = new RegExp(`</(${CONTEXT_TAGS})>\\s*$`);
const NOT_TYPED =
  /^(?:<(?:local-command-caveat|user-memory-input)[ >]|Caveat: The messages below were generated|This session is being continued from a previous conversation|Unknown (?:slash command|skill): \S+$)/;
const FROM_ELSEWHERE = /^<(?:teammate-message|cross-session-message|channel source=)/;
const FROM_A_HOOK =
  /^(?:Operation stopped by hook|(?:Stop|SubagentStop|UserPromptSubmit) (?:hook feedback|operation blocked by hook))\b/;
const PASTE_FENCE = /\n{0,2}<pasted_content id="[^"\n]*">\n|\n<\/pasted_content id="[^"\n]*">\n{0,2}/g;

function tagged(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  const end = text.lastIndexOf(`</${tag}>`);
  return start >= 0 && end > start ? text.slice(start + tag.length + 2, end).trim() : "";
}

/** Drops known wrappers from both ends. In the middle of a text they are something that the person quotes. */
function withoutContext(text: string): string {
  let rest = text;
  for (let found = LEADING_CONTEXT.exec(rest); found; found = LEADING_CONTEXT.exec(rest)) {
    rest = rest.slice(found[0].length);
  }
  for (let found = TRAILING_CONTEXT.exec(rest); found; found = TRAILING_CONTEXT.exec(rest)) {
    const start = rest.lastIndexOf(`<${found[1]}>`);
    if (start < 0) break;
    rest = rest.slice(0, start);
  }
  return rest;
}

/** The typed part of a message's content. An image with no words beside it reads `[Image]`. */
export function typedText(content: unknown): string {
  const texts = textsOf(content).map(withoutContext);
  const text = withoutPasteFences(texts.filter((it) => it.trim()).join("\n"));
  return text || (asList(content).some((block) => asObject(block).type === "image") ? "[Image]" : "");
}

function withoutPasteFences(text: string): string {
  return text.replace(PASTE_FENCE, "").trim();
}

function slashCommand(text: string): string {
  if (!/^<command-(?:name|message)>/.test(text)) return "";
  const name = tagged(text, "command-name").replace(/^\//, "");
  return name && `/${name} ${tagged(text, "command-args")}`.trim();
}

/** Whether a record or a queued message says that someone other than the person sent it. */
export function isForeign(record: Json): boolean {
  const sender = asObject(record.origin).kind;
  const byPerson = record.turnOrigin === undefined || record.turnOrigin === "human" || record.turnOrigin === "sdk";
  return !byPerson || (sender !== undefined && sender !== "human") || record.promptSource === "system";
}

/** Classifies a `user` record of the main thread that holds no tool result. */
export function classify(record: Json, content: unknown): Prompt {
  if (record.hookFeedback) return { kind: "hook-feedback" };
  if (record.isCompactSummary) return INJECTED;
  // People can type any of the markup below (fixture `markup`), so the text decides only where no field does.
  if (record.promptSource && record.turnOrigin && !record.isMeta && !isForeign(record)) {
    const verbatim = typeof content === "string" && !content.startsWith("<ide_");
    const text = verbatim ? withoutPasteFences(content) : typedText(content);
    return text ? { kind: "request", text } : INJECTED;
  }
  const prompt = classifyText(typedText(content));
  if (prompt.kind === "notification" || prompt.kind === "hook-feedback") return prompt;
  if (isForeign(record)) return { kind: "foreign" };
  if (record.isMeta) return prompt.kind === "foreign" ? prompt : INJECTED;
  return prompt.kind === "command" && record.turnOrigin ? { kind: "request", text: prompt.text } : prompt;
}

export function classifyText(text: string): Prompt {
  if (!text || NOT_TYPED.test(text)) return INJECTED;
  if (/^\[Request interrupted by user[^\]\n]*\]$/.test(text)) return { kind: "interruption" };
  if (FROM_ELSEWHERE.test(text)) return { kind: "foreign" };
  if (FROM_A_HOOK.test(text)) return { kind: "hook-feedback" };
  if (/^<(?:task|agent|bash|shell)-notification>/.test(text)) return notification(text);
  if (/^<local-command-std(?:out|err)>/.test(text))
    return { kind: "local-output", setsGoal: text.startsWith("<local-command-stdout>Goal set") };
  if (/^<bash-std(?:out|err)>/.test(text)) return { kind: "shell-output" };
  if (text.startsWith("<bash-input>")) return { kind: "request", text: `!${tagged(text, "bash-input")}` };
  const command = slashCommand(text);
  return command ? { kind: "command", text: command } : { kind: "request", text };
}

function notification(text: string): Prompt {
  const first = (tag: string): string => asText(new RegExp(`<${tag}>([^<]+)`).exec(text)?.[1]);
  const task = first("tool-use-id") || first("(?:task|agent|shell)-id");
  return { kind: "notification", task, status: first("status"), summary: first("summary") };
}
