// Turns Gemini CLI's chat records, from 0.26 on, into events. The file logs changes to the model's history; patches
// and rewinds are not applied, because the turns that they drop still happened.
import { crc32 } from "node:zlib";
import { asCount, asList, asObject, asText, asTime, type Json } from "../../system/json.js";
import { fingerprint, type Status } from "../../turn.js";
import { textsOf } from "../common.js";
import { agentKey, type Listener, type Tokens, type TurnEvent } from "../events.js";
import type { FileIdentity, Reader } from "../harness.js";
import { eventsOf } from "./tools.js";

const NOT_TYPED = /^(?:<session_context>|I ran the following shell command:|System: Please continue\.$)/;
const HOOK_CONTEXT = /^\s*<hook_context>[\s\S]*?<\/hook_context>/;

interface State {
  key: string | null;
  /** A checksum of the latest request's text, to recognise a retry. */
  asked: number;
  /** Compression copies the turns that it keeps under new ids, from its snapshot up to a patch. */
  copying: boolean;
}

export class GeminiReader implements Reader {
  readonly state: State;
  private readonly file: FileIdentity;
  private readonly listener: Listener;
  private at: string | null = null;

  constructor(file: FileIdentity, state: unknown, listener: Listener) {
    this.file = file;
    this.listener = listener;
    const key = file.role === "agent" ? agentKey(file.name.replace(/^.*\/|\.jsonl?$/g, "")) : null;
    this.state = (state as State | null) ?? { key, asked: 0, copying: false };
  }

  read(record: Json): void {
    const metadata = asObject(record.$set ?? record);
    if (asText(metadata.summary) && this.file.role === "main") this.listener.title(asText(metadata.summary));
    if (record.$patch || metadata.sessionId || metadata.messages) this.state.copying = false;
    // The single document of older versions. A `$set` of messages only restates earlier lines.
    for (const message of asList(record.messages)) this.message(asObject(message));
    if ("type" in record) this.message(record);
    else if (!(record.$set || record.$patch || record.$rewindTo || record.sessionId)) {
      this.listener.unknown(Object.keys(record)[0] ?? "");
    }
  }

  private emit(event: TurnEvent): void {
    if (this.state.key) this.listener.event(this.state.key, this.at, event);
  }

  private setStatus(status: Status): void {
    this.emit({ kind: "status", status });
  }

  private message(message: Json): void {
    this.at = asTime(message.timestamp);
    const parts =
      typeof message.content === "string"
        ? message.content
        : asList(message.content).filter((part) => !asObject(part).thought);
    const text = textsOf(parts).join("");
    if (message.type === "user") this.user(message, textsOf(parts));
    else if (message.type === "gemini") this.model(message, text);
    else if (message.type === "error") {
      if (text.includes("API Error")) this.setStatus("error");
    } else if (message.type === "info") {
      if (text.startsWith("Request cancelled")) this.setStatus("interrupted");
    } else if (message.type !== "warning") this.listener.unknown(asText(message.type));
  }

  private user(message: Json, parts: string[]): void {
    const { state } = this;
    const sent = parts
      .map((part) => part.replace(HOOK_CONTEXT, ""))
      .join("")
      .trim();
    if (sent.startsWith("<state_snapshot>")) state.copying = this.file.format === "lines";
    const isToolResult = asList(message.content).some((part) => asObject(part).functionResponse);
    if (state.copying || isToolResult || sent.startsWith("<state_snapshot>") || NOT_TYPED.test(sent)) return;
    const text = textsOf(message.displayContent).join("").replace(HOOK_CONTEXT, "").trim() || sent;
    if (!text) return;
    if (this.file.role === "agent") {
      this.emit({ kind: "assignment", text });
      return;
    }
    // A hook that blocks the end of a turn sends its own words, and displays the request again.
    const asked = crc32(text);
    if (asked === state.asked && !sent.startsWith(text) && !/^\/|@/.test(text)) return;
    const key = fingerprint("gemini", asText(message.id) || `${this.file.session_id}\n${this.at}\n${text}`);
    if (key !== state.key) this.emit({ kind: "superseded" });
    state.key = key;
    state.asked = asked;
    this.emit({ kind: "request", text, cwd: this.file.cwd ?? "" });
  }

  /** A message is written again each time its calls advance. One without a model is a filler or a copy. */
  private model(message: Json, text: string): void {
    if (!message.model && typeof message.content !== "string") return;
    this.state.copying = false;
    const calls = asList(message.toolCalls).map(asObject);
    if (text.trim()) this.emit({ kind: "text", text });
    for (const call of calls) {
      for (const event of eventsOf(call, this.file.cwd ?? "")) this.emit(event);
      if (asText(call.agentId) && this.state.key) this.listener.link(agentKey(asText(call.agentId)), this.state.key);
    }
    this.emit({ kind: "usage", message: asText(message.id), model: asText(message.model), tokens: tokensOf(message) });
    if (calls.length === 0) this.setStatus(text.trim() ? "complete" : "open");
    else this.setStatus(calls.every((call) => call.status === "cancelled") ? "interrupted" : "open");
  }
}

function tokensOf(message: Json): Tokens {
  const { input, output, thoughts, cached } = asObject(message.tokens);
  return [asCount(asCount(input) - asCount(cached)), asCount(output) + asCount(thoughts), asCount(cached), 0];
}
