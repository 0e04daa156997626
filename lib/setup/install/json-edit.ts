// Edits JSON text in place. Removing what was added gives back the same bytes: jsonc-parser's own `modify` would
// reformat the lines around each edit.
import { createScanner, getNodeValue, type Node, parseTree } from "jsonc-parser";

export type JsonPath = (string | number)[];

export class JsonText {
  text: string;
  private readonly file: string;

  /** `text` has been checked to be valid, and may be empty. */
  constructor(file: string, text: string) {
    this.file = file;
    this.text = parseTree(withoutMark(text)) ? text : `${text}${text.trim() ? "\n" : ""}{}\n`;
  }

  /** Where a key is repeated, the last holds, as it does for the harness. */
  private nodeAt(path: JsonPath): Node | undefined {
    return path.reduce<Node | undefined>(
      (node, step) => {
        if (typeof step === "number") return node?.type === "array" ? node.children?.[step] : undefined;
        return node?.type === "object"
          ? node.children?.findLast((it) => it.children?.[0]?.value === step)?.children?.[1]
          : undefined;
      },
      parseTree(withoutMark(this.text)),
    );
  }

  get(path: JsonPath): unknown {
    const node = this.nodeAt(path);
    return node && getNodeValue(node);
  }

  isEmpty(path: JsonPath): boolean {
    const node = this.nodeAt(path);
    return node?.children?.length === 0 && !this.text.slice(node.offset + 1, node.offset + node.length - 1).trim();
  }

  /** Sets a value, creating the objects that lead to it. A last step of -1 appends to a list. */
  set(path: JsonPath, value: unknown): void {
    const existing = this.nodeAt(path);
    if (existing) {
      if (JSON.stringify(getNodeValue(existing)) === JSON.stringify(value)) return;
      const isInline = !this.text.slice(existing.offset, existing.offset + existing.length).includes("\n");
      this.splice(
        existing.offset,
        existing.offset + existing.length,
        this.render(value, isInline ? undefined : this.indentAt(existing.offset)),
      );
      return;
    }
    const [parentPath, key = ""] = [path.slice(0, -1), path.at(-1)];
    const parent = this.nodeAt(parentPath);
    if (!parent) {
      this.set(parentPath, typeof key === "number" ? [value] : { [key]: value });
      return;
    }
    const expected = typeof key === "number" ? "array" : "object";
    if (parent.type !== expected) {
      const line = this.text.slice(0, parent.offset).split("\n").length;
      throw new Error(
        `${this.file}, line ${line}: "${parentPath.join(".")}" should be an ${expected}. Mend that line and try again.`,
      );
    }
    this.append(parent, typeof key === "number" ? "" : `${JSON.stringify(key)}: `, value);
  }

  private append(parent: Node, label: string, value: unknown): void {
    const last = parent.children?.at(-1);
    const eol = this.eol();
    if (last) {
      const end = last.offset + last.length;
      const indent = this.text.slice(parent.offset, last.offset).includes("\n")
        ? this.indentAt(last.offset)
        : undefined;
      this.splice(end, end, `,${indent === undefined ? " " : eol + indent}${label}${this.render(value, indent)}`);
      return;
    }
    const outer = this.indentAt(parent.offset);
    const inner = outer + this.indentUnit();
    const [start, end] = [parent.offset + 1, parent.offset + parent.length - 1];
    const comments = this.text.slice(start, end).trimEnd();
    this.splice(start, end, `${comments}${eol}${inner}${label}${this.render(value, inner)}${eol}${outer}`);
  }

  remove(path: JsonPath): void {
    const value = this.nodeAt(path);
    const item = value?.parent?.type === "property" ? value.parent : value;
    const parent = item?.parent;
    if (!item || !parent?.children) return;
    const index = parent.children.indexOf(item);
    const [previous, next] = [parent.children[index - 1], parent.children[index + 1]];
    const end = item.offset + item.length;
    const [from, to] = previous
      ? [previous.offset + previous.length, end]
      : next
        ? [item.offset, next.offset]
        : [parent.offset + 1, parent.offset + parent.length - 1];
    const around = this.text.slice(from, item.offset) + this.text.slice(end, to);
    if (/^[\s,]*$/.test(around)) {
      this.splice(from, to, "");
      return;
    }
    // Comments stand beside the item, so only it and its comma go.
    const scanner = createScanner(this.text, true);
    scanner.setPosition(previous ? from : end);
    scanner.scan();
    const comma = scanner.getTokenOffset();
    const cuts = [[item.offset, end], ...(this.text[comma] === "," ? [[comma, comma + 1]] : [])] as [number, number][];
    for (const [start, stop] of cuts.sort((a, b) => b[0] - a[0])) this.splice(start, stop, "");
  }

  private splice(from: number, to: number, inserted: string): void {
    this.text = this.text.slice(0, from) + inserted + this.text.slice(to);
  }

  /** Without an indent, on one line. */
  private render(value: unknown, indent: string | undefined): string {
    return indent === undefined
      ? JSON.stringify(value)
      : JSON.stringify(value, null, this.indentUnit()).replaceAll("\n", this.eol() + indent);
  }

  private eol(): string {
    return this.text.includes("\r\n") ? "\r\n" : "\n";
  }

  private indentUnit(): string {
    return /^([ \t]+)"/m.exec(this.text)?.[1] ?? "  ";
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
  }
}

/** A byte order mark becomes a space, which keeps the offsets. */
function withoutMark(text: string): string {
  return text.replace(/^\uFEFF/, " ");
}
