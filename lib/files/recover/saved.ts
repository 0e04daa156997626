// The versions of one file that lie outside the record: in commits, and on the disk.
import fs from "node:fs";
import { unlessMissing } from "../../platform/files.js";
import type { Commits, Committed } from "./commits.js";
import { encodingOf, plain, usesCrlf, withCrlf } from "./text.js";

/** How many committed versions the edits are tried on. */
const COMMITS_TRIED = 6;

/** A regular file's bytes. */
export function onDisk(file: string): Buffer | undefined {
  return unlessMissing(() => (fs.statSync(file).isFile() ? fs.readFileSync(file) : undefined));
}

export class SavedVersions {
  /** Newest first. */
  readonly committed: Committed[];
  readonly diskText: string | undefined;
  private readonly file: string;
  private readonly commits: Commits;
  private readonly head: Committed | undefined;
  private readonly branch: string | null;
  private readonly texts = new Map<string, string | undefined>();

  /** `name` is the file's path in the repository, and `branch` the one that it was last changed on. */
  constructor(file: string, name: string, commits: Commits, branch: string | null) {
    this.file = file;
    this.commits = commits;
    this.branch = branch;
    this.committed = commits.versionsOf(name);
    this.head = commits.headOf(name);
    const bytes = onDisk(file);
    this.diskText = bytes && encodingOf(bytes) === "utf8" ? bytes.toString() : undefined;
  }

  diskTime(): string {
    return fs.statSync(this.file, { throwIfNoEntry: false })?.mtime.toISOString() ?? "";
  }

  readonly readBlob = (blob: string): string | undefined => {
    if (!this.texts.has(blob)) this.texts.set(blob, this.commits.read(blob));
    return this.texts.get(blob);
  };

  /** With the line endings that a checkout gives it. */
  read({ blob }: Committed): string | undefined {
    const text = blob && this.readBlob(blob);
    return text && !text.includes("\r\n") && usesCrlf(this.diskText ?? "") ? withCrlf(text) : text;
  }

  /** Some version, to tell the file's line endings by. */
  sample(): string {
    const committed = this.committed.find((it) => it.blob);
    return this.diskText ?? (committed && this.read(committed)) ?? "";
  }

  /** Whether the file is known to have LF line endings and no byte order mark, just as a model is shown it. */
  isPlain(): boolean {
    return this.sample() !== "" && plain(this.sample()) === this.sample();
  }

  /** The commits that the file was likeliest to be based on at a time, in that order. */
  likelyAt(time: string, withLater: boolean): Committed[] {
    const earlier = this.committed.filter((it) => it.at <= time);
    const isOwn = (it: Committed): boolean => !it.branch || it.branch === this.branch;
    const ranked = [
      ...earlier.filter((it) => it.branch === this.branch).slice(0, 1),
      ...earlier.filter((it) => it === this.head),
      ...earlier.filter(isOwn).slice(0, withLater ? COMMITS_TRIED / 2 : 1),
      ...(withLater ? [this.head ?? [], earlier.filter((it) => !isOwn(it))].flat() : []),
    ];
    return ranked
      .filter((it, index) => it.blob && ranked.findIndex(({ blob }) => blob === it.blob) === index)
      .slice(0, COMMITS_TRIED);
  }
}
