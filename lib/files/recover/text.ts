// A file's bytes as text, and the parts of them that harnesses leave out of what they record.
import { isUtf8 } from "node:buffer";

const BYTE_ORDER_MARK = "\ufeff";
/** As git does, a file with a zero byte this near its start is taken to be binary. */
const SNIFFED_BYTES = 8000;

export type Encoding = "utf8" | "utf16le" | "latin1";

/** The encoding in which bytes survive the trip to text and back. */
export function encodingOf(bytes: Buffer): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe && bytes.length % 2 === 0) return "utf16le";
  return isUtf8(bytes) ? "utf8" : "latin1";
}

export function isBinary(bytes: Buffer): boolean {
  return encodingOf(bytes) !== "utf16le" && bytes.subarray(0, SNIFFED_BYTES).includes(0);
}

/** Whether most lines end in CRLF. */
export function usesCrlf(text: string): boolean {
  return text.includes("\r\n") && 2 * (text.split("\r\n").length - 1) > text.split("\n").length - 1;
}

export const withLf = (text: string): string => text.replaceAll("\r\n", "\n");
export const withCrlf = (text: string): string => text.replace(/\r?\n/g, "\r\n");

/** As a harness shows a file to its model: with LF line endings, and no byte order mark. */
export function plain(text: string): string {
  return withLf(text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text);
}

/** Gives text that was shown to a model the line endings and the byte order mark of another version of its file. */
export function styledLike(shown: string, other: string): string {
  if (plain(shown) === plain(other) && !shown.includes("\r\n")) return other;
  const mark = other.startsWith(BYTE_ORDER_MARK) && !shown.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  return mark + (usesCrlf(other) ? withCrlf(shown) : shown);
}

export const withoutSpace = (text: string): string => text.replace(/\s+/g, "");

/** Each with its line ending. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
