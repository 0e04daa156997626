// Decides which recorded edit wrote each changed line of one version of a file.

import { DAY_MS, shiftedTime } from "../../util/time.js";
import type { Edit, EditFinder, EditingTurn, Script } from "./edits.js";
import { type ChangedFile, type Commit, lastChangeOf, ROUNDING_MS } from "./git.js";
import { BareText, bare, bestMatches, LONG_MATCH, type Match, SHORT_MATCH } from "./matching.js";
import type { Passage, Side } from "./passages.js";

/** A shorter line, such as a closing bracket, tells nothing without its surroundings. */
const TELLING_CHARACTERS = 16;
/**
 * Work from a stash or a branch can be older than the file's previous version. Each such turn takes some milliseconds
 * to read and seldom counts, so the search ends after this many in a row that did not.
 */
const OLDER_TURNS = { usually: 5, forSquash: 60 };
/** The titles that git and the code hosts give to a squashed branch. */
const SQUASH_TITLE = /\([#!]\d+\)$|^Squash|^Merge/;
/** An edit from long before, or of another file, counts if a change brings in this much of what it wrote. */
const LANDED_SHARE = 1 / 3;

/** A file as a commit changed it. Without `commit`, as it is on disk. */
export interface FileChange extends ChangedFile {
  commit?: Commit;
  /** The commit that has the version before. */
  parent?: string;
}

export interface Claim {
  edit: Edit;
  /** How many characters of the edit agree with the file there, the line's surroundings included. */
  agreement: number;
  /** The edit only moved or reformatted the line. */
  isRestated?: boolean;
  /** The edit replaced the whole file, which may have had the line already. */
  isBlind?: boolean;
}

/** No edit after this went into a commit. A rebase, an amendment or a squash only makes it later. */
export function deadlineOf(commit: Commit | undefined): string {
  if (!commit) return "9999";
  const { authored_at, committed_at } = commit;
  const [, later = committed_at] = [authored_at, committed_at].sort();
  return shiftedTime(later, ROUNDING_MS);
}

/** Work is mostly committed within a day. This is a day before a commit was authored, or before now. */
export function dayBefore(commit: Commit | undefined): string {
  return shiftedTime(commit?.authored_at ?? new Date().toISOString(), -DAY_MS);
}

/** The edit that added each of some `lines`, or for the side before, removed it. Lines without evidence are left out. */
export function claimsOn(finder: EditFinder, change: FileChange, side: Side, lines: number[]): Map<number, Claim> {
  const { before, after, commit } = change;
  const claims = new Claims(finder, change, side, lines);
  const until = deadlineOf(commit);
  for (const name of new Set([after.path, before.path])) claims.weigh(finder.of(name, until), true);
  if (side === "before") return claims.byLine;
  if (claims.hasGaps()) claims.weighScripts(finder.scripts(after.path, claims.since(), until));
  if (claims.hasGaps() && before.lines.length === 0)
    claims.weigh(finder.ofFormerNames(after.path, until, commit?.hash), false);
  if (claims.hasGaps()) claims.weigh(finder.inRemovedClones(after.path, dayBefore(commit), until), false);
  return claims.byLine;
}

const isFirm = (claim: Claim | undefined): boolean => claim !== undefined && !claim.isRestated && !claim.isBlind;

/** Whether a match is too long to be chance. A small edit cannot do better than to agree as a whole. */
function isTelling({ lines }: Passage, { start, end }: Match, isSameFile: boolean): boolean {
  const isWhole = end - start === lines.text.length;
  return isSameFile ? isWhole || end - start >= SHORT_MATCH : end - start >= (isWhole ? SHORT_MATCH : LONG_MATCH);
}

/** The best claim so far on each line. Edits come the latest first, so between equals the first stands. */
class Claims {
  readonly byLine: Map<number, Claim> = new Map();
  private readonly checkout: string;
  private readonly change: FileChange;
  private readonly side: Side;
  private readonly file: BareText;
  /** The lines that an older edit could still have a better claim on. */
  private readonly open: Set<number>;
  private otherVersion: BareText | undefined;
  private previousChange: string | undefined;

  constructor(finder: EditFinder, change: FileChange, side: Side, lines: number[]) {
    this.checkout = finder.place.checkout;
    this.change = change;
    this.side = side;
    this.file = new BareText(change[side].lines);
    this.open = new Set(lines.filter((line) => this.file.line(line)));
  }

  hasGaps(): boolean {
    return [...this.open].some((line) => !this.byLine.has(line));
  }

  weigh(turns: Iterable<EditingTurn>, isSameFile: boolean): void {
    if (this.open.size === 0) return;
    const { commit } = this.change;
    const lately = dayBefore(commit);
    const patience = SQUASH_TITLE.test(commit?.title ?? "") ? OLDER_TURNS.forSquash : OLDER_TURNS.usually;
    let fruitless = 0;
    for (const { turn, edits } of turns) {
      const endedAt = turn.ended_at ?? turn.started_at ?? "";
      const isOlder = endedAt < this.since() && endedAt < (commit?.authored_at ?? "9999");
      if (isOlder && (fruitless >= patience || this.isSettled())) return;
      if (isOlder) fruitless++;
      for (const edit of edits()) {
        // Any other edit may have gone into an earlier commit, or into none, and fit here only because code repeats itself.
        const isLikely = isSameFile && edit.at >= this.since() && (edit.at >= lately || !commit);
        for (const passage of edit.passages(this.side)) {
          if (!isLikely && !this.hasLanded(passage)) continue;
          fruitless = 0;
          this.weighPassage(edit, passage, isSameFile);
        }
        if (this.open.size === 0) return;
      }
    }
  }

  private weighPassage(edit: Edit, passage: Passage, isSameFile: boolean): void {
    for (const match of this.matchesOf(passage)) {
      if (!isTelling(passage, match, isSameFile)) continue;
      for (const [line, claim] of this.claimsIn(edit, passage, match))
        this.offer(line, claim, claim.agreement === passage.lines.text.length);
    }
  }

  /** Whether each line has a writer, though perhaps not yet the one that fits best. */
  private isSettled(): boolean {
    return [...this.open].every((line) => isFirm(this.byLine.get(line)));
  }

  /** A script wrote a line if it holds the line's text, and the previous version did not. */
  weighScripts(scripts: Iterable<Script>): void {
    const unescaped = (text: string): string => text.replace(/\\[nt]?/g, "");
    for (const edit of scripts) {
      const command = unescaped(bare(edit.command));
      for (const line of this.open) {
        const text = this.file.line(line);
        const isHeld = text.length >= TELLING_CHARACTERS && command.includes(unescaped(text));
        if (!isHeld || this.byLine.has(line) || this.other().text.includes(text)) continue;
        this.byLine.set(line, { edit, agreement: text.length });
        this.open.delete(line);
      }
    }
  }

  /** When the file's previous version was written. */
  since(): string {
    const { parent, before } = this.change;
    const isNew = !parent || before.lines.length === 0;
    this.previousChange ??= isNew ? "" : lastChangeOf(this.checkout, parent, before.path);
    return this.previousChange;
  }

  private other(): BareText {
    this.otherVersion ??= new BareText(this.change[this.side === "after" ? "before" : "after"].lines);
    return this.otherVersion;
  }

  /** The stretches of the file that hold a passage's own lines, each where it fits best among the changed lines. */
  private *matchesOf({ lines, isOwn, isFragment = false }: Passage): Generator<Match> {
    const { file } = this;
    const { changed } = this.change[this.side];
    let matchedUpTo = 0;
    for (let line = 0; line < isOwn.length; line++) {
      const [start, end] = lines.extent(line);
      if (!isOwn[line] || start === end || end <= matchedUpTo) continue;
      const isChanged = (place: number): boolean =>
        file.linesWithin(place, place + end - start).some((it) => changed.has(it));
      const places = file.placesOf(lines, line, isFragment && start === 0).filter(isChanged);
      const matches = bestMatches(lines, line, file, places);
      yield* matches;
      if (matches[0]) matchedUpTo = matches[0].end - matches[0].shift;
    }
  }

  /** Whether it is this change that brings in a passage: a good part of its lines is new here, and not most of them old. */
  private hasLanded({ lines, isOwn, isFragment = false }: Passage): boolean {
    const own = isOwn.flatMap((it, line) => (it && lines.line(line)) || []);
    const telling = own.filter((text) => text.length >= TELLING_CHARACTERS);
    const texts = new Set(telling.length > 0 ? telling : own);
    let [arrived, stayed] = [0, 0];
    for (const text of texts) {
      if (this.other().has(text, isFragment)) stayed++;
      else if (this.file.has(text, isFragment)) arrived++;
    }
    return arrived > stayed / 2 && arrived >= LANDED_SHARE * texts.size;
  }

  /** The open lines that lie in a match, and that the edit does not merely have around its own. */
  private claimsIn(edit: Edit, passage: Passage, { start, end, shift }: Match): [number, Claim][] {
    const { lines, isOwn, isFragment, isBlind } = passage;
    const [opensLeft, opensRight] = [isFragment && start === shift, isFragment && end - shift === lines.text.length];
    let wasThere: boolean | undefined;
    return this.file.linesWithin(start, end).flatMap((line): [number, Claim][] => {
      const [from, to] = this.file.extent(line);
      if (!this.open.has(line) || (from < start && !opensLeft) || (to > end && !opensRight)) return [];
      const own = lines.linesWithin(from - shift, to - shift).filter((it) => isOwn[it]);
      const isRestated = own.every(passage.restates);
      if (own.length === 0) return [];
      // The previous version had all of this, so the edit at most laid it out anew.
      if (isRestated || isBlind) wasThere ??= this.other().text.includes(this.file.text.slice(start, end));
      return (isRestated || isBlind) && wasThere ? [] : [[line, { edit, agreement: end - start, isRestated, isBlind }]];
    });
  }

  /** An older edit takes a line from one that may only have repeated it, or whose text fits less well. */
  private offer(line: number, claim: Claim, isWhole: boolean): void {
    const held = this.byLine.get(line);
    if (held && (claim.isRestated || (isFirm(held) && claim.agreement <= held.agreement))) return;
    this.byLine.set(line, claim);
    if (isFirm(claim) && (isWhole || claim.agreement >= LONG_MATCH)) this.open.delete(line);
  }
}
