// A file as it was at some moment, rebuilt from the record and from git.
import path from "node:path";
import { relocated } from "../../model/project.js";
import { placeOf } from "../../platform/checkouts.js";
import { isWithin } from "../../platform/files.js";
import type { Recordings } from "../../read/recordings.js";
import { turnByFingerprint } from "../../store/queries.js";
import { type FileUse, fileUses } from "../history.js";
import { Commits, type Committed } from "./commits.js";
import { type FileVersion, type KnownStep, versionFrom } from "./rebuild.js";
import { SavedVersions } from "./saved.js";
import { isChange, type Step, StepReader } from "./steps.js";
import { encodingOf } from "./text.js";
import { type Cut, EVER, gatherSteps, type Moment, usesInOneCheckout } from "./timeline.js";

/** How many times a file is followed back to the one that it was moved or copied from. */
const MAX_MOVES = 20;

/** `file` is absolute. Undefined where the record shows no such file at that moment. */
export function fileAsOf(recordings: Recordings, file: string, moment: Moment = {}): FileVersion | undefined {
  return new Versions(recordings, placeOf(path.dirname(file)).checkout).of(file, moment);
}

/** Rebuilds the files of one checkout, and shares between them what it has read. */
export class Versions {
  private readonly recordings: Recordings;
  private readonly checkout: string;
  private readonly reader: StepReader;
  private readonly commits = new Map<string, Commits>();
  private readonly uses = new Map<string, FileUse[]>();
  private allCommits: Commits | undefined;

  constructor(recordings: Recordings, checkout: string) {
    this.recordings = recordings;
    this.checkout = checkout;
    this.reader = new StepReader(recordings);
  }

  /** For many files, one reading of the whole repository is quicker. No recorded turn is older than `since`. */
  expectMany(since: string): void {
    this.allCommits = new Commits(this.checkout, since);
  }

  isRecorded(file: string): boolean {
    return this.usesOf(file).length > 0;
  }

  private usesOf(file: string): FileUse[] {
    const uses = this.uses.get(file) ?? fileUses(this.recordings.db, file, {}, true);
    this.uses.set(file, uses);
    return uses;
  }

  nameOf(file: string): string {
    return path.relative(this.checkout, file).replaceAll(path.sep, "/");
  }

  /** Newest first. `of` must have been asked about the file, or `expectMany` called. */
  committed(file: string): Committed[] {
    const name = this.nameOf(file);
    return (this.allCommits ?? this.commits.get(name))?.versionsOf(name) ?? [];
  }

  of(file: string, moment: Moment, moves = 0): FileVersion | undefined {
    const name = this.nameOf(file);
    const uses = usesInOneCheckout(this.recordings, this.usesOf(file), file, path.normalize(name), moment);
    const oldest = uses.at(-1);
    if (!oldest || moves > MAX_MOVES) return undefined;
    const since = [oldest.started_at ?? "1970-01-02", moment.at ?? EVER].sort()[0] as string;
    const commits = this.allCommits ?? this.commits.get(name) ?? new Commits(this.checkout, since, [name]);
    this.commits.set(name, commits);
    const { branch = null } =
      turnByFingerprint(this.recordings.db, (uses.find((it) => it.changes) ?? oldest).fingerprint) ?? {};
    const saved = new SavedVersions(file, name, commits, branch);
    const rebuild = (cut: Cut): FileVersion | undefined => {
      const steps = gatherSteps(this.recordings, this.reader, uses, cut, saved);
      const last = steps.findLast((step) => "source" in step && step.source);
      const resolved = steps.map((step) => (step === last ? this.withArrival(step, uses, moves) : step));
      const version = versionFrom(resolved, saved, cut);
      // A backup is in no turn, and a commit is in none either.
      const turn = uses.find((use) => (use.started_at ?? "") <= (version?.at ?? "")) ?? oldest;
      return version && { ...version, fingerprint: version.fingerprint || turn.fingerprint };
    };
    const before = (use: FileUse | undefined): FileVersion | undefined => {
      const first = use && this.reader.inTurn(use).find((step) => isChange(step) || !use.changes);
      const version = first && rebuild({ until: first.at, beforeChangesOf: use.fingerprint });
      return version?.ending?.kind === "whole" ? undefined : version;
    };
    const named = uses.find((use) => use.changes && (moment.before === true || moment.before === use.fingerprint));
    if (named || moment.before === true) return before(named);
    if (!moment.at) return rebuild({ isLastWork: true, until: moment.session?.ended_at ?? undefined });
    const { at } = moment;
    // What a later turn found is the only witness of a file that no turn had touched yet.
    const isCommittedBetween = commits.versionsOf(name).some((it) => it.at > at && it.at < (oldest.started_at ?? ""));
    const isTouched = uses.some(
      (use) => (use.started_at ?? "") <= at && this.reader.inTurn(use).some((it) => it.at <= at),
    );
    return isTouched ? rebuild({ until: at }) : isCommittedBetween ? undefined : before(oldest);
  }

  /** Where another file was moved or copied onto this one, its content of that time takes the step's place. */
  private withArrival(step: Step, [use]: FileUse[], moves: number): KnownStep {
    if (!("source" in step && step.source) || !use) return step;
    const source = path.normalize(relocated(step.source, use.checkout ?? this.checkout, this.checkout));
    if (!isWithin(this.checkout, source)) return step;
    const version = this.of(source, { at: step.at, seenFrom: use.session }, moves + 1);
    if (!version?.bytes) return step;
    const encoding = encodingOf(version.bytes);
    return {
      kind: "whole",
      text: version.bytes.toString(encoding),
      encoding,
      isChange: true,
      at: step.at,
      turn: step.turn,
      version,
    };
  }
}
