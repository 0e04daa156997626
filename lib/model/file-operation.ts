// What a tool did to a file, in enough detail to do it again.

export type FileChange =
  | { kind: "write"; content: string }
  | { kind: "append"; content: string }
  /** Replaces the first occurrence of `before`, or with `all` every one. */
  | { kind: "replace"; before: string; after: string; all: boolean }
  /** `hunks` are those of a unified diff. Their `@@` lines may name a place by its text and not by its numbers. */
  | { kind: "patch"; hunks: string }
  | { kind: "delete" }
  | { kind: "move"; to: string }
  /** A change that the record does not spell out as text, such as that of a notebook's cell. */
  | { kind: "unknown"; hint: string };

export interface FileRead {
  kind: "read";
  /** Undefined where the record does not have the text. */
  content?: string;
  /** The number of the first line of `content`, from 1. */
  firstLine?: number;
  /** The record says that `content` is the whole file. */
  isWhole?: boolean;
}

export type FileOperation = (FileChange | FileRead) & {
  path: string;
  /** The whole file before the change, where the record has it. Null if there was no such file. */
  original?: string | null;
  /** A shell command does it before its other work, so it stands even if that work fails. */
  comesFirst?: boolean;
};

/** The paths that an operation changes: none for a read, and two for a move. */
export function changedPaths(operation: FileOperation): string[] {
  if (operation.kind === "read") return [];
  return operation.kind === "move" ? [operation.path, operation.to] : [operation.path];
}

/** The same operation with only its kind and its paths. */
export function withoutContents(operation: FileOperation): FileOperation {
  const { kind, path, comesFirst } = operation;
  if (comesFirst) return { kind, path, comesFirst } as FileOperation;
  return (kind === "move" ? { kind, path, to: operation.to } : { kind, path }) as FileOperation;
}
