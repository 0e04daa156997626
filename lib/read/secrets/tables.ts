// Tables, as a model or a database client draws them. A cell is named by the cell before it, or by its column.
import { namesASecret, TELLING } from "./names.js";
import type { Span } from "./spans.js";
import { isPlainlySecret } from "./values.js";

/** A longer cell is a description. */
const MAX_NAME_CHARACTERS = 60;
/** Unlike the alternatives of a regular expression. */
const ROW = /^[ +-]{0,8}\|| \| /;
/** `¤` stands for the characters that draw boxes. */
const RULE_LINE = /^(?: *\d+[>\t])?[\s|+:=¤-]+$/;

interface Cell extends Span {
  text: string;
}

function cellsOf(line: string, offset: number): Cell[] {
  let next = offset;
  return line.split("|").map((cell) => {
    const inner = cell.trim();
    const marks = /^(\*\*|[`"']).+\1$/.exec(inner)?.[1]?.length ?? 0;
    const start = next + cell.indexOf(inner) + marks;
    const text = inner.slice(marks, inner.length - marks);
    next += cell.length + 1;
    return { start, end: start + text.length, text };
  });
}

export function* secretsInTables(text: string): Generator<Span> {
  if (!text.includes("|") || !TELLING.test(text)) return;
  let header: Cell[] = [];
  let offset = 0;
  for (const line of text.split("\n")) {
    const cells = ROW.test(line) ? cellsOf(line, offset) : [];
    offset += line.length + 1;
    if (RULE_LINE.test(line)) continue;
    if (cells.length !== header.length) header = cells;
    for (const [column, cell] of cells.entries()) {
      if (cell.text.length < 6 || cell.text.includes(" ")) continue;
      const names = [cells[column - 1], header === cells ? undefined : header[column]].map((it) => it?.text ?? "");
      if (
        names.some(
          (name) => name.length <= MAX_NAME_CHARACTERS && namesASecret(name) && isPlainlySecret(name, cell.text),
        )
      )
        yield cell;
    }
  }
}
