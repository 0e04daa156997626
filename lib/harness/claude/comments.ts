// What a person says while the model works: a comment on approving or rejecting a call, an answer, or a side question.
import { asList, asObject, asText, type Json } from "../../util/json.js";
import { isPicked } from "../shared/common.js";
import type { GivenAnswer } from "../shared/event-writer.js";
import { classifyText, isForeign, typedText } from "./prompt.js";

const REJECTION =
  /^(?:The user doesn't want to|Permission for this tool use was denied)[^\n]*?(?:the user said|reason for the rejection):/i;
const ADVICE_TO_THE_MODEL = /\n\nNote: The user's next message may contain[^\n]*$/;
/** What the harness says on the person's behalf when they pick "Chat about this" below a question. */
const CANNED_REJECTION =
  /^The user (?:wants to clarify these questions|has indicated they have provided enough answers)/;
/** Text that the harness itself puts beside a result: a tag, as for a forked subagent's task, or ToolSearch's receipt. */
const BESIDE_A_RESULT = /^(?:<[a-z][\w-]*[ >]|Tool loaded\.$)/;

/** The words in the result of a call that was rejected, or "". */
export function rejectionComment(output: string): string {
  const lead = REJECTION.exec(output)?.[0];
  const text = lead ? typedText(output.slice(lead.length)).replace(ADVICE_TO_THE_MODEL, "").trim() : "";
  return CANNED_REJECTION.test(text) ? "" : text;
}

/** The words that stand beside the results in a `user` record, or "". */
export function approvalComment(record: Json, blocks: readonly Json[]): string {
  const beside = blocks.filter((block) => block.type === "text");
  if (beside.length === 0 || record.isMeta || isForeign(record)) return "";
  const prompt = classifyText(typedText(beside));
  return prompt.kind === "request" && !BESIDE_A_RESULT.test(prompt.text) ? prompt.text : "";
}

/** `details` is the `toolUseResult` of AskUserQuestion. A picked option can have typed notes beside it. */
export function answersIn(details: Json): GivenAnswer[] {
  const questions = asList(details.questions).map(asObject);
  return Object.entries(asObject(details.answers)).flatMap(([question, value]) => {
    const answer = Array.isArray(value) ? value.map(asText).join(", ") : asText(value);
    const notes = asText(asObject(asObject(details.annotations)[question]).notes);
    const isTyped = !isPicked(answer, questions.find((it) => it.question === question)?.options);
    const typedNotes = notes.trim() === answer.trim() ? [] : [{ question, answer: notes, isTyped: true }];
    return [{ question, answer, isTyped }, ...typedNotes];
  });
}

/** What was typed after `/btw`, if that is what a subagent was asked. Otherwise "". */
export function sideQuestion(assignment: string): string {
  return /^<system-reminder>\s*This is a side question/.test(assignment) ? typedText(assignment) : "";
}
