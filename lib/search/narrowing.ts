// `--session`, `--branch` and `--file`: the turns that a search keeps to.
import path from "node:path";
import { relativeTo } from "../model/project.js";
import type { SessionName } from "../model/turn.js";
import { placeOf } from "../platform/checkouts.js";
import { realPath } from "../platform/files.js";
import { expandPath } from "../platform/paths.js";
import type { Recordings } from "../read/recordings.js";
import type { Db } from "../store/db.js";
import { docsOfSession, docsOnBranch, docsTouching, docsTouchingAnyNamed } from "../store/search-scope.js";

export interface Narrowing {
  /** The hits are then that session's turns. */
  session?: SessionName;
  branch?: string;
  /** A file or a folder as it was written, and the folder where a relative path starts. */
  file?: { written: string; from: string | undefined };
}

/** Undefined where nothing narrows. */
export function narrowedDocs(recordings: Recordings, { session, branch, file }: Narrowing): Set<number> | undefined {
  const { db } = recordings;
  const [first, ...others] = [
    session && docsOfSession(db, recordings.rowOf(session).id),
    branch === undefined ? undefined : docsOnBranch(db, branch),
    file && docsAbout(db, file.written, file.from),
  ].flatMap((docs) => (docs ? new Set(docs) : []));
  return first && new Set([...first].filter((doc) => others.every((docs) => docs.has(doc))));
}

/** A relative path that leads to nothing recorded is taken as the end of one, so that a bare name works. */
function docsAbout(db: Db, written: string, from: string | undefined): number[] {
  const file = expandPath(written, from);
  const inCheckout = relativeTo(placeOf(file).checkout, realPath(file));
  // Outside a repository the project is the folder that its sessions started in.
  const inFolder = relativeTo(realPath(from ?? process.cwd()), realPath(file));
  const docs = docsTouching(
    db,
    [file, realPath(file), inCheckout || inFolder].flatMap((it) => it ?? []),
  );
  if (docs.length > 0 || path.isAbsolute(written)) return docs;
  return docsTouchingAnyNamed(db, path.normalize(written).replaceAll(path.sep, "/"));
}
