// Captures on request: everything, one project, its latest session, or given files.
import fs from "node:fs";
import path from "node:path";
import type { Harness } from "../harness/harness.js";
import { HARNESSES } from "../harness/index.js";
import type { Root } from "../harness/roots.js";
import type { Owner } from "../model/file.js";
import { fingerprint } from "../model/fingerprint.js";
import { filesUnder } from "../platform/files.js";
import { currentStamps, filesOfSession } from "../store/files.js";
import type { Observation } from "../store/observations.js";
import { asTime } from "../util/json.js";
import { DAY_MS } from "../util/time.js";
import type { Found } from "./capture.js";
import { cachedPlace, headerOf, headReader, type PlaceCache, recordsOnDisk } from "./disk.js";
import type { Policy } from "./policy.js";
import { type Changed, changedFiles, ifChanged, oldestFirst } from "./scan.js";
import type { Writer } from "./writer.js";

/** A history entry is written a little before its turn's first record. */
export const HISTORY_LEAD_MS = 5000;

/** Every file that is new or has changed, side files of quiet sessions included. */
export function everythingChanged(writer: Writer, roots: readonly Root[]): Changed[] {
  return oldestFirst(changedFiles(roots, { stamps: writer.ifReadable(currentStamps) }));
}

/** The id of the project's session that was written last. */
export function latestSessionOnDisk(roots: readonly Root[], project: string): string | undefined {
  const places: PlaceCache = new Map();
  const transcripts = roots.flatMap(({ harness, root }) =>
    harness.source.list(root).files.flatMap((file) => ifChanged(harness, file, new Map()) ?? []),
  );
  for (const { harness, path: file } of oldestFirst(transcripts).reverse()) {
    const header = headerOf(harness, file, places);
    if (header.role === "main" && header.project === project) return header.session_id;
  }
  return undefined;
}

/** The transcripts among files and folders that a person named, each with its side files. */
export function filesNamed(targets: readonly string[], harnesses: readonly Harness[] = HARNESSES): Changed[] {
  const recognise = (file: string): Found[] => {
    const harness = harnesses.find((it) => it.source.owns(file, headReader(it)));
    return harness ? [{ harness, path: file }] : [];
  };
  const found = targets.flatMap((target) => {
    if (!fs.existsSync(target)) throw new Error(`${target} does not exist.`);
    const isFolder = fs.statSync(target).isDirectory();
    const recognised = isFolder ? filesUnder(target).flatMap(recognise) : recognise(target).flatMap(withSideFiles);
    if (recognised.length > 0) return recognised;
    if (isFolder) throw new Error(`${target} holds no transcripts.`);
    throw new Error(
      `${target} is not a transcript: expected JSON Lines in UTF-8, from ${harnesses.map((it) => it.label).join(" or ")}.`,
    );
  });
  return oldestFirst(found.flatMap(({ harness, path: file }) => ifChanged(harness, file, new Map()) ?? []));
}

function withSideFiles({ harness, path: file }: Found): Found[] {
  const { session_id } = headerOf(harness, file, new Map());
  const related = harness.source.sessionFiles(harness.root(), { sessionId: session_id, transcriptPath: file, cwd: "" });
  return related.map((it) => ({ harness, path: path.resolve(it) }));
}

/** What the harnesses' own logs add: titles, and the prompts of sessions that were deleted before they were recorded. */
export function observationsFromHistory(
  writer: Writer,
  policy: Policy,
  roots: readonly Root[],
  wants: (owner: Owner) => boolean,
): Observation[] {
  const isInRefusedSpan = spanTest(policy);
  const places: PlaceCache = new Map();
  const archived = new Map<string, Owner | undefined>();
  const observations: Observation[] = [];
  for (const { harness, root } of roots) {
    const { history } = harness.source;
    if (!history) continue;
    for (const record of recordsOnDisk(history.file(root), () => true)) {
      const found = history.read(record);
      if (!found) continue;
      const { sessionId } = found;
      if (!archived.has(sessionId)) {
        archived.set(
          sessionId,
          writer
            .ifReadable((db) => filesOfSession(db, harness.name, sessionId))
            ?.find((file) => file.role === "main" && file.size > 0),
        );
      }
      const transcript = archived.get(sessionId);
      const base = { harness: harness.name, session_id: sessionId, at: found.at };
      if (found.kind === "title") {
        if (transcript && !policy.whyRefused(transcript))
          observations.push({ ...base, kind: "title", key: "", data: found.text });
      } else if (!transcript && (sessionId || !isInRefusedSpan(found.at))) {
        const project = found.cwd ? cachedPlace(places, found.cwd).project : null;
        // Older entries name no session. A day in one folder stands in for it.
        const session_id = sessionId || `history-${fingerprint(harness.name, `${found.cwd} ${found.at.slice(0, 10)}`)}`;
        const owner = { session_id, cwd: found.cwd, project };
        const key = fingerprint(harness.name, `${session_id}\n${found.at}\n${found.text}`);
        const data = { text: found.text, cwd: found.cwd, project };
        const isOfUnknownFolder = !found.cwd && policy.hasExclusions;
        const entering = { folder: found.cwd, at: found.at };
        // Whichever folder an entry names may be one that its session has only just entered.
        if (sessionId) policy.whyRefused({ session_id, cwd: null, project: null }, { entering });
        if (!isOfUnknownFolder && !policy.whyRefused(owner) && wants(owner))
          observations.push({ ...base, session_id, kind: "prompt", key, data });
      }
    }
  }
  return observations;
}

/** Older entries name no session, so only their time can tie them to one that is not to be recorded. */
function spanTest(policy: Policy): (at: string) => boolean {
  const shifted = (at: string, ms: number): string => asTime(Date.parse(at) + ms) ?? "";
  const spans = [
    ...[...policy.never.span].map((span) => span.split("/")),
    // When such a session ended is not known. A day stands in for it.
    ...policy.refusalsOf().flatMap(({ at }) => (at ? [[shifted(at, -HISTORY_LEAD_MS), shifted(at, DAY_MS)]] : [])),
  ];
  return (at) => spans.some(([start = "", end = ""]) => start <= at && at <= end);
}
