// The line that takes a session up again in its harness.

import fs from "node:fs";
import path from "node:path";
import { harnessNamed } from "../harness/index.js";
import { relocated } from "../model/project.js";
import type { SessionName } from "../model/turn.js";
import { pasteableLine } from "../platform/shell.js";
import type { Recordings } from "../read/recordings.js";
import type { StoredFile } from "../store/files.js";
import { filesOfSession } from "../store/files.js";

/** A transcript with the folder to resume it in: where its project is now, and the main checkout once a worktree is gone. */
export function relocatedTranscript(recordings: Recordings, file: StoredFile): StoredFile {
  if (!file.cwd) return file;
  const cwd = recordings.locator(file)(file.cwd);
  const inMainCheckout = file.project && file.checkout && relocated(file.cwd, file.checkout, file.project);
  return { ...file, cwd: [cwd, inMainCheckout, file.project].find((it) => it && fs.existsSync(it)) ?? cwd };
}

/** Null where no transcript was ever recorded. It begins with `restore` where the harness would not find the session. */
export function resumeLine(recordings: Recordings, { harness: name, session_id }: SessionName): string | null {
  const transcripts = filesOfSession(recordings.db, name, session_id).filter(
    (file) => file.role === "main" && file.parsed > 0 && file.format !== "journal",
  );
  const latest = transcripts.at(-1);
  if (!latest) return null;
  const [harness, transcript] = [harnessNamed(name), relocatedTranscript(recordings, latest)];
  // Some harnesses look for a session only among those of the folder that they start in.
  const neededName =
    transcript.cwd !== latest.cwd && harness.resume.restoreName?.(harness.root(), { ...transcript, turns: 1 });
  const paths = neededName ? [path.join(harness.root(), neededName)] : transcripts.map((file) => file.path);
  const resume = pasteableLine(transcript.cwd, harness.resume.commands(transcript));
  if (paths.some((file) => fs.existsSync(file))) return resume;
  return `${pasteableLine(null, [["session-recorder", "restore", session_id]])} && ${resume}`;
}
