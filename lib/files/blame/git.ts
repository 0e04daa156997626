// What git knows about a commit, and about where a line came from.

import { git } from "../../platform/git.js";

/** Blame in a long history is slow, and a person is waiting for this very answer. */
const TIMEOUT_MS = 300_000;
/** More lines of context than any file has, so that a diff holds both versions whole. */
const DIFF_OPTIONS = ["-p", "-M", "-U10000000", "--no-ext-diff", "--no-textconv"];
/** Git drops the fraction of a second from a commit's time. */
export const ROUNDING_MS = 1000;
const NOT_COMMITTED = /^0+$/;

export interface Commit {
  hash: string;
  title: string;
  author: string;
  /** A rebase or an amendment keeps this time, and moves `committed_at`. */
  authored_at: string;
  committed_at: string;
}

/** One version of a file, and which of its lines the other version lacks. Lines count from 0. */
export interface Version {
  path: string;
  lines: string[];
  changed: Set<number>;
}

export interface ChangedFile {
  before: Version;
  after: Version;
}

/** Where git says that a line first stood as it is. Paths are relative to the checkout, and lines count from 0. */
export interface Origin {
  /** Undefined while the line is not committed. */
  commit?: Commit;
  path: string;
  line: number;
  /** The file just before that, if there was one. */
  previous?: { hash: string; path: string };
}

function ask(checkout: string, ...args: string[]): string | undefined {
  const settings = ["core.quotePath=false", "diff.suppressBlankEmpty=false", "log.showSignature=false"];
  return git(checkout, ["--literal-pathspecs", ...settings.flatMap((it) => ["-c", it]), ...args], TIMEOUT_MS);
}

const timeOf = (seconds: string | undefined): string => new Date(1000 * Number(seconds ?? 0)).toISOString();

/** Git quotes a name that holds a quote, a backslash or a control character. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const letters: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
  return name
    .slice(1, -1)
    .replace(/\\(?:([0-7]{3})|(.))/g, (_, octal: string | undefined, letter: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (letters[letter] ?? letter),
    );
}

/** Undefined where the revision names no commit. */
export function commitNamed(checkout: string, revision: string): (Commit & { parent?: string }) | undefined {
  // A range or an exclusion would list commits too, but not the one that was meant.
  if (/^[-^]|\.\./.test(revision)) return undefined;
  const format = "--format=%H%n%P%n%an%n%at%n%ct%n%s";
  const name = revision.startsWith(":/") ? revision : `${revision}^{commit}`;
  const [hash, parents = "", author = "", authored, committed, title = ""] =
    ask(checkout, "log", "-1", format, name, "--")?.split("\n") ?? [];
  if (!hash) return undefined;
  const parent = parents.split(" ")[0] || undefined;
  return { hash, title, author, authored_at: timeOf(authored), committed_at: timeOf(committed), parent };
}

/** When the last change to a file, up to a revision, was authored. */
export function lastChangeOf(checkout: string, revision: string, path: string): string {
  return timeOf(ask(checkout, "log", "-1", "--format=%at", revision, "--", path));
}

/** Those of some paths that a revision has. */
export function pathsIn(checkout: string, revision: string, paths: string[]): Set<string> {
  const listed = paths.length > 0 && ask(checkout, "ls-tree", "-z", "--name-only", revision, "--", ...paths);
  return new Set(listed ? listed.split("\0").filter(Boolean) : []);
}

export function isRepository(folder: string): boolean {
  return ask(folder, "rev-parse", "--git-dir") !== undefined;
}

/**
 * The text files that differ between a commit and `parent`, or without a commit, between the disk and `parent`. Those
 * that git cannot read are left out: a partial clone lacks some, and nothing is fetched.
 */
export function changedFiles(
  checkout: string,
  parent: string | undefined,
  hash: string | undefined,
  paths: string[] = [],
): ChangedFile[] {
  const command = hash ? ["diff-tree", "-r", "--root", "--no-commit-id"] : ["diff-index"];
  const compare = (options: string[], only: string[]): string | undefined =>
    ask(checkout, ...command, ...options, ...[parent ?? [], hash ?? []].flat(), "--", ...only);
  const oneByOne = (): string[] =>
    (compare(["--name-only", "-z"], paths) ?? "")
      .split("\0")
      .flatMap((name) => (name && compare(DIFF_OPTIONS, [name])) || []);
  // Attributes can mark a text file, such as a lock file, as one that is not to be compared.
  const diff = compare([...DIFF_OPTIONS, ...(paths.length > 0 ? ["--text"] : [])], paths) ?? oneByOne().join("");
  return diff.split(/(?:^|\n)diff --git /).flatMap((section) => changedFile(section.split("\n")) ?? []);
}

function changedFile(rows: string[]): ChangedFile | undefined {
  const start = rows.findIndex((row) => row.startsWith("@@ "));
  if (start < 0) return undefined;
  const [old, now] = rows.slice(start - 2, start).map((row) => {
    const name = unquoted(row.slice("--- ".length).replace(/\t$/, ""));
    return name === "/dev/null" ? "" : name.slice("a/".length);
  });
  const before: Version = { path: old || now || "", lines: [], changed: new Set() };
  const after: Version = { path: now || old || "", lines: [], changed: new Set() };
  for (const row of rows.slice(start + 1)) {
    if (row[0] === "-") before.changed.add(before.lines.length);
    if (row[0] === "+") after.changed.add(after.lines.length);
    if (row[0] === "-" || row[0] === " ") before.lines.push(row.slice(1));
    if (row[0] === "+" || row[0] === " ") after.lines.push(row.slice(1));
  }
  return { before, after };
}

/** The origin of some lines of a file, on disk or in `revision`, and of those between. Undefined where git does not say. */
export function originsOf(
  checkout: string,
  path: string,
  lines: number[],
  revision?: string,
): Map<number, Origin> | undefined {
  const sorted = lines.toSorted((a, b) => a - b);
  const range = `-L${(sorted[0] ?? 0) + 1},${(sorted.at(-1) ?? 0) + 1}`;
  // A list of revisions to ignore makes git guess at origins, and fail where the list is missing.
  const options = ["--line-porcelain", "--no-textconv", "--no-ignore-revs-file", range];
  const output = ask(checkout, "blame", ...options, ...(revision ? [revision] : []), "--", path);
  if (output === undefined) return undefined;
  const origins = new Map<number, Origin>();
  for (const entry of output.split(/\n\t[^\n]*\n/).filter(Boolean)) {
    const [heading = "", ...rows] = entry.split("\n");
    const [hash = "", then, now] = heading.split(" ");
    const field = (name: string): string | undefined =>
      rows.find((row) => row.startsWith(`${name} `))?.slice(name.length + 1);
    const commit: Commit = {
      hash,
      title: field("summary") ?? "",
      author: field("author") ?? "",
      authored_at: timeOf(field("author-time")),
      committed_at: timeOf(field("committer-time")),
    };
    const [, previous, previousPath = ""] = /^(\w+) (.*)$/s.exec(field("previous") ?? "") ?? [];
    origins.set(Number(now) - 1, {
      commit: NOT_COMMITTED.test(hash) ? undefined : commit,
      path: unquoted(field("filename") ?? path),
      line: Number(then) - 1,
      previous: previous ? { hash: previous, path: unquoted(previousPath) } : undefined,
    });
  }
  return origins;
}
