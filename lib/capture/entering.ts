// Finds the place in a transcript at which its session entered an excluded folder.
import type { Batch } from "../derive/batch.js";
import { recordsFrom } from "../derive/records.js";
import type { Harness } from "../harness/harness.js";
import type { ByteSource } from "../model/file.js";
import { asText, asTime } from "../util/json.js";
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
  if (!harness.parser.folderOf) return undefined;
  for (const { record, start } of recordsFrom(harness, source, from, until)) {
    const folder = asText(harness.parser.folderOf(record));
    if (folder && policy.excludes(folder)) return { folder, at: asTime(harness.parser.timeOf(record)), start };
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
export function sizeBefore({ start }: Entering, { events }: Batch): number {
  return events.findLast(({ event, end }) => end <= start && WORK.has(event.kind))?.end ?? 0;
}
