import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { isObject, type Json } from "./json.js";

/** Parses a settings file that a person edits. An error names the file and the line, and quotes none of it. */
export function parseSettings(file: string, text: string, syntax: { comments: boolean }): Json {
  if (text.includes("\0")) throw new Error(`${file} is not UTF-8 (it looks like UTF-16). Save it as UTF-8.`);
  const errors: ParseError[] = [];
  const options = { disallowComments: !syntax.comments, allowTrailingComma: syntax.comments, allowEmptyContent: true };
  const value: unknown = parse(text.replace(/^\uFEFF/, " "), errors, options) ?? {};
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
    const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    throw new Error(`${file}, line ${line}: not valid JSON (${problem.toLowerCase()}). Mend that line and try again.`);
  }
  if (!isObject(value)) throw new Error(`${file}, line 1: expected a JSON object. Mend the file and try again.`);
  return value;
}
