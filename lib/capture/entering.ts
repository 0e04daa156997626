// Finds the place in a transcript at which its session entered an excluded folder.
import type { Batch, ByteSource } from "../derive/batch.js";
import type { Harness } from "../harness/harness.js";
import { asText, asTime } from "../system/json.js";
import { recordsFrom } from "./lines.js";
import type { Policy } from "./policy.js";

const WORK = new Set(["text", "call", "result", "status"]);

export interface Entering {
  folder: string;
  at: string | null;
  /** Where the first line that names the folder begins. */
  start: number;
}

/** The first record from an excluded folder among the lines that begin from `from` up to `until`. */
export function findEntering(
  policy: Policy,
  harness: Harness,
  source: ByteSource,
  from: number,
  until?: number,
): Entering | undefined {
  if (!harness.folderOf) return undefined;
  for (const { record, start } of recordsFrom(harness, source, from, until)) {
    const folder = asText(harness.folderOf(record));
    if (folder && policy.excludes(folder)) return { folder, at: asTime(harness.timeOf(record)), start };
  }
  return undefined;
}

/** The same within one batch. Its last line counts though the batch holds only the start of it. */
export function enteringIn(policy: Policy, harness: Harness, source: ByteSource, batch: Batch): Entering | undefined {
  const { from, to, folders } = batch;
  if ([...folders].some((folder) => policy.excludes(folder)))
    return findEntering(policy, harness, source, from.parsed, to.size);
  // A line that began in an earlier batch was checked with that one.
  return to.parsed >= from.size ? findEntering(policy, harness, source, to.parsed, to.size) : undefined;
}

/**
 * How much of the file may be recorded: up to the agent's last work before that record. What lies between names no
 * folder, and can hold the next request.
 */
export function sizeBefore({ start }: Entering, { entries }: Batch): number {
  return entries.findLast(({ event, end }) => end <= start && WORK.has(event.kind))?.end ?? 0;
}
