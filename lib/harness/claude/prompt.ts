// Tells what a person typed from everything else that Claude Code stores as a `user` record.
import { asList, asObject, asText, type Json } from "../../system/json.js";
import { textsOf } from "../common.js";

export type Prompt =
  | { kind: "request"; text: string }
  /** A slash command that may be local. It is a request only if the model gets it. */
  | { kind: "command"; text: string }
  | { kind: "notification"; callId: string }
  | { kind: "interruption" | "local-output" | "shell-output" | "injected" };

const INJECTED: Prompt = { kind: "injected" };
const CONTEXT_TAGS = "system-reminder|ide_[a-z_]+|user-prompt-submit-hook|session-start-hook";
const LEADING_CONTEXT = new RegExp(`^\\s*<(${CONTEXT_TAGS})>[sS]*?</\\1>`);
const TRAILING_CONTEXT = new RegExp(`</(${CONTEXT_TAGS})>\\s*$`);
const NOT_TYPED =
  /^(?:<(?:local-command-caveat|teammate-message|user-memory-input|cross-session-message)[ >]|Caveat: The messages below were generated|This session is being continued from a previous conversation)/;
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
  if (record.isMeta || record.isCompactSummary) return INJECTED;
  // People can type any of the markup below (fixture `markup`), so the text decides only where no field does.
  if (record.promptSource && record.turnOrigin && !isForeign(record)) {
    const verbatim = typeof content === "string" && !content.startsWith("<ide_");
    const text = verbatim ? withoutPasteFences(content) : typedText(content);
    return text ? { kind: "request", text } : INJECTED;
  }
  const prompt = classifyText(typedText(content));
  if (isForeign(record)) return prompt.kind === "notification" ? prompt : INJECTED;
  return prompt.kind === "command" && record.turnOrigin ? { kind: "request", text: prompt.text } : prompt;
}

export function classifyText(text: string): Prompt {
  if (!text || NOT_TYPED.test(text)) return INJECTED;
  if (/^\[Request interrupted by user[^\]\n]*\]$/.test(text)) return { kind: "interruption" };
  if (text.startsWith("<task-notification>")) return { kind: "notification", callId: launchingCall(text) };
  if (/^<local-command-std(?:out|err)>/.test(text)) return { kind: "local-output" };
  if (/^<bash-std(?:out|err)>/.test(text)) return { kind: "shell-output" };
  if (text.startsWith("<bash-input>")) return { kind: "request", text: `!${tagged(text, "bash-input")}` };
  const command = slashCommand(text);
  return command ? { kind: "command", text: command } : { kind: "request", text };
}

/** The call that launched a finished task, or in older versions the task's own id. */
function launchingCall(notification: string): string {
  const [, callId] = /<tool-use-id>([^<]+)/.exec(notification) ?? /<task-id>([^<]+)/.exec(notification) ?? [];
  return asText(callId);
}
