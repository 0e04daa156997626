// Turns what a person or a model asks of `recover` into a moment and paths, and explains an empty answer.
import fs from "node:fs";
import path from "node:path";
import { isWithin, realPath } from "../../platform/files.js";
import { expandPath, shortPath } from "../../platform/paths.js";
import { NotFoundError, resolveId, type Target } from "../../read/ids.js";
import type { Recordings } from "../../read/recordings.js";
import { parseBound } from "../../search/when.js";
import { errorMessage, UsageError } from "../../util/errors.js";
import { onDisk } from "./saved.js";
import type { Wanted } from "./survey.js";
import { isBinary } from "./text.js";
import type { Moment } from "./timeline.js";

/** "3d" and "2026" are times, though an id could begin so. */
const LIKE_AN_ID = /^(?!\d{1,3}d$|\d{4}(?:-\d\d){0,2}$)[\da-f][\da-f-]{3,}$/i;
const FULL_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)$/;

export interface MomentOptions {
  at?: string;
  before?: boolean;
  session?: string;
}

export async function momentOf({ db }: Recordings, { at, before, session: id }: MomentOptions): Promise<Moment> {
  const session = id === undefined ? undefined : resolveId(db, id).session;
  if (at === undefined) return { session, before: before || undefined };
  if (!LIKE_AN_ID.test(at.trim())) {
    if (before) throw new UsageError("--before goes with a turn, not with a time.");
    return { session, at: await timeOf(at) };
  }
  const target: Target = resolveId(db, at);
  const { started_at, ended_at } = target.turn ?? target.session;
  const time = before ? started_at : ended_at;
  if (!time) throw new NotFoundError(`The record does not say when "${at}" ran.`);
  return { session, seenFrom: target.session.id, at: time, before: before ? target.turn?.fingerprint : undefined };
}

async function timeOf(written: string): Promise<string> {
  if (FULL_TIME.test(written) && !Number.isNaN(Date.parse(written))) return new Date(written).toISOString();
  return parseBound("--until", written).catch((error) => {
    throw new UsageError(errorMessage(error).replace("--until", "--at"));
  });
}

/** A path that was typed, as it lies in the checkout. Its last part is left as it is, should that be a link. */
export function pathInCheckout(written: string, base: string, checkout: string): string {
  const typed = expandPath(written, base);
  const file = path.join(realPath(path.dirname(typed)), path.basename(typed));
  if (isWithin(checkout, file)) return file;
  if (isWithin(checkout, realPath(file))) return realPath(file);
  throw new UsageError(`${shortPath(typed)} lies outside ${shortPath(checkout)}. Name its folder with --project.`);
}

/** Why nothing was found of a path, or of the whole checkout. */
export function whyNothing(file: string, { place, moment }: Pick<Wanted, "place" | "moment">): string {
  const [name, bytes] = [shortPath(file, place.checkout), onDisk(file)];
  if (bytes && isBinary(bytes)) return `${name} is a binary file, and the record holds only text.`;
  if (!bytes && fs.existsSync(file)) return `Nothing to recover: no recorded file in ${name} differs from the disk.`;
  const when = moment.at || moment.before || moment.session ? " at that point" : "";
  return `The record has no content of ${name}${when}. A file that only a program or a person wrote leaves none: try "session-recorder grep".`;
}

/** Said where a file could not be rebuilt whole. */
export function hintWithoutGit(checkout: string): string | undefined {
  if (fs.existsSync(path.join(checkout, ".git"))) return undefined;
  return `${shortPath(checkout)} is not a git repository, so edits could be applied only to recorded content and to the disk.`;
}
