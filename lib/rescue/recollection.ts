// What a session gets back after a compaction: its own requests word for word, with its files and commits.

import { isRescueRequest } from "../model/requests.js";
import { shortPath } from "../platform/paths.js";
import { agreedTo } from "../read/agreed.js";
import { shortTurnId } from "../read/ids.js";
import type { Recordings } from "../read/recordings.js";
import type { SessionRow } from "../store/queries.js";
import { stripControls } from "../util/controls.js";
import { codeSpan, paragraphs, quoted } from "../util/markdown.js";
import { clip, counted } from "../util/text.js";
import { excerpt } from "./excerpt.js";
import { changedFiles, deliveredIn } from "./gather.js";
import type { OtherSession } from "./handoff.js";
import { threadOf } from "./thread.js";
import { bullets, commitLine, section, waitingList } from "./wording.js";

/** Claude Code passes on at most 10,000 characters from a hook, and the lists need room too. */
const REQUESTS_CHARACTERS = 7000;
/** So that one pasted log does not crowd out the rest. */
const ONE_REQUEST_CHARACTERS = 2000;
const LISTED = 15;

export function recollectionOf(recordings: Recordings, row: SessionRow, others: OtherSession[]): string {
  const thread = threadOf(recordings.db, row.id);
  const requests = thread.standing.filter(({ short_request }) => !isRescueRequest(short_request));
  const shown: string[] = [];
  let room = REQUESTS_CHARACTERS;
  for (const { fingerprint } of requests.toReversed()) {
    const text = typedInTurn(recordings, fingerprint);
    if (text.length > room && shown.length > 0) break;
    room -= text.length;
    shown.unshift(text);
  }
  const { commits, pull_requests } = recordings.hide(deliveredIn(recordings, thread));
  const omitted = requests.length - shown.length;
  const text = paragraphs(
    "# This session, before its context was compacted",
    section(
      "What the person typed",
      omitted > 0 &&
        `${counted(omitted, "earlier request")} left out: ${codeSpan(`session-recorder show ${recordings.shortId(row.session_id)}`)}`,
      ...shown,
    ),
    section(
      "Commits and pull requests",
      bullets(commits.toReversed(), LISTED, (commit) => commitLine(commit, commit.branch), "earlier"),
      bullets(pull_requests.toReversed(), 3, String),
    ),
    section(
      "Files changed",
      bullets(recordings.hide(changedFiles(recordings, thread)), LISTED, (file) =>
        codeSpan(shortPath(file, row.project)),
      ),
    ),
    waitingList(others, "/rescue"),
  );
  return stripControls(text);
}

function typedInTurn(recordings: Recordings, fingerprint: string): string {
  const turn = recordings.turn(fingerprint);
  const typed = turn ? [turn.request, ...turn.followups].filter(Boolean).join("\n\n") : "";
  if (!turn || !typed) return "";
  const subject = agreedTo(recordings, turn)?.subject;
  const notes = [
    subject && `(In reply to: ${clip(subject, 200)})`,
    typed.length > ONE_REQUEST_CHARACTERS &&
      `(Shortened. All of it: ${codeSpan(`session-recorder show ${shortTurnId(fingerprint)}`)})`,
  ];
  return paragraphs(
    quoted(typed.length > ONE_REQUEST_CHARACTERS ? excerpt(typed, ONE_REQUEST_CHARACTERS) : typed),
    ...notes,
  );
}
