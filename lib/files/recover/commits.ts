// The versions of files that a repository's commits hold.
import fs from "node:fs";
import path from "node:path";
import { git } from "../../platform/git.js";
import { withLf } from "./text.js";

export interface Committed {
  /** The id of its content. Undefined where the commit deleted the file. */
  blob: string | undefined;
  /** When it was committed. "" for a version from before the period that was asked about. */
  at: string;
  /** The branch that has it, or "" for the one that is checked out. */
  branch: string;
}

const RAW_ENTRY = /:+(?:\d{6} )+((?:[\da-f]+ )+)\w+\0([^\0]+)\0/g;
const blobOf = (id: string | undefined): string | undefined => (/^0*$/.test(id ?? "") ? undefined : id);

export class Commits {
  private readonly checkout: string;
  private readonly atHead = new Map<string, string>();
  private readonly logged = new Map<string, Committed[]>();

  /** `names` are paths from the root of the checkout. With none, all files are read. */
  constructor(checkout: string, since: string, names: string[] = []) {
    this.checkout = checkout;
    const tree = !fs.existsSync(path.join(checkout, ".git"))
      ? undefined
      : git(checkout, ["--literal-pathspecs", "ls-tree", "-rz", "HEAD", "--", ...names]);
    if (tree === undefined) return;
    for (const [, blob = "", name = ""] of tree.matchAll(/\d+ blob (\w+)\t([^\0]+)\0/g)) this.atHead.set(name, blob);
    const format = ["--format=%x01%ct %S", "--raw", "-c", "-z", "--no-abbrev", "--no-renames", "--no-show-signature"];
    const log = (...revisions: string[]): string | undefined =>
      git(checkout, [
        "--literal-pathspecs",
        "log",
        ...format,
        "--root",
        `--since=${since}`,
        ...revisions,
        "--",
        ...names,
      ]);
    const own = log("HEAD");
    // Where git does not say, what is committed must not pass for older than the recorded work.
    const unlogged = own === undefined ? new Date().toISOString() : "";
    const earliest = new Map<string, Committed>();
    for (const commit of `${own ?? ""}${log("--branches", "--remotes", "^HEAD") ?? ""}`.split("\x01").slice(1)) {
      const [, seconds, source = ""] = /^(\d+) ([^\0\n]*)/.exec(commit) ?? [];
      const [at, branch] = [new Date(Number(seconds) * 1000).toISOString(), source === "HEAD" ? "" : source];
      for (const [, ids = "", name = ""] of commit.matchAll(RAW_ENTRY)) {
        const blobs = ids.trim().split(" ").map(blobOf);
        this.add(name, { blob: blobs.at(-1), at, branch });
        if (!branch) earliest.set(name, { blob: blobs[0], at: "", branch });
      }
    }
    for (const [name, version] of earliest) if (version.blob) this.add(name, version);
    for (const [name, blob] of this.atHead) if (!earliest.has(name)) this.add(name, { blob, at: unlogged, branch: "" });
  }

  private add(name: string, version: Committed): void {
    const versions = this.logged.get(name) ?? [];
    versions.push(version);
    this.logged.set(name, versions);
  }

  /** Newest first. */
  versionsOf(name: string): Committed[] {
    return (this.logged.get(name) ?? []).toSorted((a, b) => b.at.localeCompare(a.at));
  }

  headOf(name: string): Committed | undefined {
    const blob = this.atHead.get(name);
    return blob ? this.versionsOf(name).find((it) => !it.branch && it.blob === blob) : undefined;
  }

  /** `blob` is an id or its beginning. Undefined also for content that is not UTF-8, which would arrive damaged. */
  read(blob: string): string | undefined {
    const text = git(this.checkout, ["cat-file", "blob", blob]);
    return text?.includes("\ufffd") && !blobIds(text).some((id) => id.startsWith(blob)) ? undefined : text;
  }
}

/** The id that git gives to content, with each of the hashes that a repository can use. */
export function blobIds(content: string | Buffer): string[] {
  const { createHash } = process.getBuiltinModule("node:crypto");
  const header = `blob ${Buffer.byteLength(content)}\0`;
  return ["sha1", "sha256"].map((hash) => createHash(hash).update(header).update(content).digest("hex"));
}

/** Those of `versions` that hold this content. Git may keep with LF what the disk has with CRLF. */
export function holding(versions: Committed[], content: string | Buffer): Committed[] {
  if (versions.length === 0) return [];
  const ids = (content.includes("\r\n") ? [content, withLf(content.toString())] : [content]).flatMap(blobIds);
  return versions.filter(({ blob }) => blob && ids.includes(blob));
}
