// Turns Gemini CLI's chat records, from 0.26 on, into events. The file logs changes to the model's history; patches
// and rewinds are not applied, because the turns that they drop still happened.

import { crc32 } from "node:zlib";
import { agentKey, type Listener, type Tokens } from "../../model/events.js";
import type { FileIdentity } from "../../model/file.js";
import { fingerprint } from "../../model/fingerprint.js";
import { asCount, asList, asObject, asText, asTime, type Json } from "../../util/json.js";
import type { Parser, Reader } from "../harness.js";
import { textsOf } from "../shared/common.js";
import { EventWriter, NO_TURN_YET, type WriterState } from "../shared/event-writer.js";
import { writeToolEvents } from "./tools.js";

const NOT_TYPED = /^(?:<session_context>|I ran the following shell command:|System: Please continue\.$)/;
const HOOK_CONTEXT = /^\s*<hook_context>[\s\S]*?<\/hook_context>/;
/** Where versions without `displayContent` begin the files that a request names with `@`. */
const INLINED_FILES = /\n?--- Content from referenced files ---[\s\S]*/;
const COMPRESSION_SUMMARY = "<state_snapshot>";

interface State extends WriterState {
  /** A checksum of the latest request's text, to recognise a retry. */
  asked: number;
  /** Compression copies the turns that it keeps under new ids, from its snapshot up to a patch. */
  copying: boolean;
  /** The id of the latest message that was read. */
  lastMessage: string;
}

class GeminiReader implements Reader {
  readonly state: State;
  private readonly file: FileIdentity;
  private readonly listener: Listener;
  private readonly writer: EventWriter;

  constructor(file: FileIdentity, state: unknown, listener: Listener) {
    this.file = file;
    this.listener = listener;
    const key = file.role === "agent" ? agentKey(file.name.replace(/^.*\/|\.jsonl?$/g, "")) : null;
    this.state = (state as State | null) ?? { ...NO_TURN_YET, key, asked: 0, copying: false, lastMessage: "" };
    this.writer = new EventWriter(this.state, listener);
  }

  read(record: Json): void {
    const metadata = asObject(record.$set ?? record);
    if (asText(metadata.summary) && this.file.role === "main") this.listener.title(asText(metadata.summary));
    if (record.$patch || metadata.sessionId || metadata.messages) this.state.copying = false;
    if (record.$rewindTo) this.writer.rewind(fingerprint("gemini", asText(record.$rewindTo)));
    if (record.$set) this.restated(asList(metadata.messages).map(asObject));
    // The single document of older versions.
    for (const message of asList(record.messages)) this.message(asObject(message));
    if ("type" in record) this.message(record);
    else if (!(record.$set || record.$patch || record.$rewindTo || record.sessionId)) {
      this.listener.unknown(Object.keys(record)[0] ?? "");
    }
  }

  /**
   * A list of all messages mostly repeats earlier lines, or after a compression copies them under new ids. Only what
   * it holds beyond the last message read is news.
   */
  private restated(messages: Json[]): void {
    const { state } = this;
    const known = messages.findLastIndex((message) => message.id === state.lastMessage);
    const isCompressed = messages.some((message) => textsOf(message.content)[0]?.includes(COMPRESSION_SUMMARY));
    const isAllNew = !state.asked && !isCompressed;
    for (const message of known >= 0 || isAllNew ? messages.slice(known + 1) : []) this.message(message);
    state.lastMessage = asText(messages.at(-1)?.id) || state.lastMessage;
  }

  private message(message: Json): void {
    const { writer } = this;
    writer.at = asTime(message.timestamp);
    writer.recordId = asText(message.id);
    this.state.lastMessage = writer.recordId;
    const parts =
      typeof message.content === "string"
        ? message.content
        : asList(message.content).filter((part) => !asObject(part).thought);
    const text = textsOf(parts).join("");
    if (message.type === "user") this.user(message, textsOf(parts));
    else if (message.type === "gemini") this.model(message, text);
    else if (message.type === "error") {
      if (text.includes("API Error")) writer.setStatus("error", text.replace(/^\[|\]$/g, ""));
    } else if (message.type === "info") {
      if (text.startsWith("Request cancelled")) writer.setStatus("interrupted");
    } else if (message.type !== "warning") this.listener.unknown(asText(message.type));
  }

  private user(message: Json, parts: string[]): void {
    const { state } = this;
    const sent = parts
      .map((part) => part.replace(HOOK_CONTEXT, ""))
      .join("")
      .trim();
    if (sent.startsWith(COMPRESSION_SUMMARY)) {
      state.copying = this.file.format === "lines";
      this.writer.addAfterwards({ kind: "recap", text: sent, at: this.writer.at, isCompaction: true });
    }
    const isToolResult = asList(message.content).some((part) => asObject(part).functionResponse);
    if (state.copying || isToolResult || sent.startsWith(COMPRESSION_SUMMARY) || NOT_TYPED.test(sent)) return;
    const displayed = textsOf(message.displayContent).join("").replace(HOOK_CONTEXT, "").trim();
    const text = displayed || sent.replace(INLINED_FILES, "").trim();
    if (!text) return;
    // A hook that blocks the end of a turn sends its own words, and displays the request again.
    const asked = crc32(text);
    if (asked === state.asked && !sent.startsWith(text) && !/^\/|@/.test(text)) return;
    state.asked = asked;
    if (this.file.role === "agent") this.writer.emit({ kind: "assignment", text, cwd: this.file.cwd ?? "" });
    else this.openTurn(text);
  }

  private openTurn(text: string): void {
    const { writer, file } = this;
    const key = fingerprint("gemini", writer.recordId || `${file.session_id}\n${writer.at}\n${text}`);
    writer.openTurn(key, { text, cwd: file.cwd ?? "" });
  }

  /** A message is written again each time its calls advance. One without a model is a filler or a copy. */
  private model(message: Json, text: string): void {
    const { state, writer } = this;
    if (!message.model && typeof message.content !== "string") return;
    state.copying = false;
    if (!state.key) this.openTurn("");
    const calls = asList(message.toolCalls).map(asObject);
    if (text.trim()) writer.emit({ kind: "text", text });
    for (const call of calls) {
      writeToolEvents(writer, call, this.file.cwd ?? "");
      if (asText(call.agentId)) writer.link(agentKey(asText(call.agentId)));
    }
    writer.emit({ kind: "usage", message: writer.recordId, model: asText(message.model), tokens: tokensOf(message) });
    if (calls.length === 0) writer.setStatus(text.trim() ? "complete" : "open");
    else writer.setStatus(calls.every((call) => call.status === "cancelled") ? "interrupted" : "open");
  }
}

function tokensOf(message: Json): Tokens {
  const { input, output, thoughts, cached } = asObject(message.tokens);
  return [asCount(asCount(input) - asCount(cached)), asCount(output) + asCount(thoughts), asCount(cached), 0];
}

function isRecord(value: Json): boolean {
  if ("$set" in value || "$patch" in value || "$rewindTo" in value || "projectHash" in value) return true;
  return "id" in value && "timestamp" in value && "type" in value;
}

export const parser: Parser = {
  isRecord,
  isEcho: (record) => "$set" in record || "$patch" in record,
  timeOf: (record) => record.timestamp ?? asObject(record.$set ?? record).lastUpdated,
  reader: (file, state, listener) => new GeminiReader(file, state, listener),
};
