// A newer parser, or a folder that has turned up, can say better whose an archived file is.

import fs from "node:fs";
import path from "node:path";
import { firstRecords } from "../derive/records.js";
import type { Head } from "../harness/harness.js";
import { harnessNamed } from "../harness/index.js";
import type { ByteSource } from "../model/file.js";
import { pathOnDisk } from "../model/file.js";
import { placeOf } from "../platform/checkouts.js";
import type { Db } from "../store/db.js";
import { fileAt, type StoredFile } from "../store/files.js";
import { hasHoles } from "../store/holes.js";
import { movedProjects } from "../store/projects.js";
import { Policy } from "./policy.js";

/** From the archived bytes, which `sourceOf` gives. What they cannot tell stays as it was. */
export function identifyAgain(db: Db, stored: StoredFile, sourceOf: (file: StoredFile) => ByteSource): StoredFile {
  // A path from another kind of system cannot be taken apart here.
  if (!path.isAbsolute(stored.path) || !stored.path.includes(path.sep)) return stored;
  // The records that say whose it is may be the ones that were lost.
  if (hasHoles(db, stored.id)) return stored;
  if (stored.format === "journal") {
    const transcript = fileAt(db, pathOnDisk(stored));
    if (!transcript) return stored;
    const { session_id, role, cwd, project, checkout } = identifyAgain(db, transcript, sourceOf);
    return { ...stored, session_id, role, cwd, project, checkout };
  }
  const harness = harnessNamed(stored.harness);
  const head: Head = (wanted, format) => {
    const file = wanted === stored.path ? stored : fileAt(db, wanted);
    return file ? firstRecords(sourceOf(file), harness.parser.isRecord, format) : [];
  };
  const { session_id, role, format, cwd: named } = harness.source.identify(stored.path, head);
  // What lies around a file that is gone may belong to another project by now.
  const cwd = (fs.existsSync(stored.path) ? (named ?? stored.cwd) : (stored.cwd ?? named)) || null;
  // So may the folder that its project has left.
  const hasMoved = movedProjects(db).some(({ id }) => id === stored.project_id);
  const place = cwd && (cwd !== stored.cwd || (fs.existsSync(cwd) && !hasMoved)) ? placeOf(cwd) : {};
  const fresh = {
    ...stored,
    session_id,
    role,
    format: stored.format === "snapshot" ? stored.format : format,
    cwd,
    ...place,
  };
  const hasNewOwner = session_id !== stored.session_id || cwd !== stored.cwd;
  // Had it been known whose it is, it might never have been recorded.
  return hasNewOwner && new Policy().whyRefused(fresh) ? stored : fresh;
}
