// Finds a project's curated memory and splits it into sections. The recorder only ever reads these files.
import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import { knownRoots } from "../../harness/roots.js";
import { entriesOf, filesUnder, realPath, spelledAsOnDisk } from "../../system/files.js";
import { expandPath } from "../../system/paths.js";

const MEMORY_NAME =
  /^(?:(?:state|claude|claude\.local|agents)\.md|(?:sessions?[-_]log|decisions)(?:\.(?:md|markdown|mdx|txt|jsonl?|ya?ml))?)$/i;
const TEXT_FILE = /(?:\.(?:md|markdown|mdx|txt|rst|adoc|org|log|jsonl?|ya?ml)|^[^.]+)$/i;
/** Other people's files and build output, whose `AGENTS.md` is not this project's memory. */
const FOREIGN_FOLDER =
  /^(?:node_modules|vendor|third_party|target|dist|build|_build|deps|venv|__pycache__|worktrees|Library|AppData|\.(?!(?:pd|claude|codex|gemini|github|agents|ai|docs|memory)$).*)$/;
/** Bounds the walk where the "project" is a home folder or a huge monorepo. The shallowest folders go first. */
const MAX_FOLDERS = 20_000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** A longer section is split at a blank line, so that a log without headings is still found by its entries. */
const SECTION_CHARACTERS = 2000;

export interface Section {
  path: string;
  /** Where it starts, from 1. */
  line: number;
  /** The headings above it, outermost first. */
  headings: string[];
  text: string;
}

function memoryIn(project: string): string[] {
  const found: string[] = [];
  const folders = [project];
  for (let next = 0; next < Math.min(folders.length, MAX_FOLDERS); next++) {
    const folder = folders[next] as string;
    const entries = entriesOf(folder);
    // A repository inside this one is another project.
    if (next > 0 && entries.some((entry) => entry.name === ".git") && path.basename(folder) !== ".pd") continue;
    for (const entry of entries) {
      const isFolder = entry.isDirectory() || (entry.name === ".pd" && entry.isSymbolicLink());
      if (MEMORY_NAME.test(entry.name)) found.push(path.join(folder, entry.name));
      else if (isFolder && !FOREIGN_FOLDER.test(entry.name)) folders.push(path.join(folder, entry.name));
    }
  }
  return found;
}

/** `checkout` is the folder to search: the project, or the worktree of it that the person is in. */
export function memoryFiles(project: string, checkout: string, extraPaths: readonly string[]): string[] {
  const places = [
    ...memoryIn(checkout),
    ...knownRoots().flatMap(({ harness, root }) => harness.memoryPaths(root, project)),
    ...extraPaths.map((extra) => spelledAsOnDisk(expandPath(extra, checkout))),
  ];
  // A path that holds transcripts must not turn raw turns into default results.
  const isTranscript = (file: string): boolean =>
    /\.jsonl?$/.test(file) && knownRoots().some(({ root }) => realPath(file).startsWith(realPath(root)));
  const files = places.flatMap((place) => {
    const stats = fs.statSync(place, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return filesUnder(place).filter((file) => TEXT_FILE.test(path.basename(file)));
    return stats?.isFile() ? [place] : [];
  });
  // `CLAUDE.md` is often a link to `AGENTS.md`.
  return [
    ...new Map(
      files
        .filter((file) => !isTranscript(file))
        .reverse()
        .map((file) => [realPath(file), file]),
    ).values(),
  ].reverse();
}

export async function sectionsOf(file: string): Promise<Section[]> {
  if (fs.statSync(file).size > MAX_FILE_BYTES)
    throw new Error(`${file} is over 16 MiB, too large for curated memory. Split it.`);
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const bytes = fs.readFileSync(file);
  const lines = legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : "windows-1252").split(/\r\n?|\n/);
  const sections: Section[] = [];
  const headings: string[] = [];
  let section: Section | undefined;
  let isInCode = false;
  for (const [index, line] of lines.entries()) {
    if (/^\s*(?:```|~~~)/.test(line)) isInCode = !isInCode;
    const underline = line.trim() && /^(?:={3,}|-{3,})\s*$/.exec(lines[index + 1] ?? "")?.[0];
    const [, marks, title = line] = (!isInCode && /^ {0,3}(#{1,6})\s+(.*)/.exec(line)) || [];
    const level =
      marks?.length ?? (underline && !isInCode && !lines[index - 1]?.trim() ? (underline.startsWith("=") ? 1 : 2) : 0);
    if (level > 0) {
      headings.length = level - 1;
      headings.push(title.trim());
    }
    const size = section?.text.length ?? 0;
    const isFull =
      !isInCode && ((size > SECTION_CHARACTERS && !lines[index - 1]?.trim()) || size > 4 * SECTION_CHARACTERS);
    if (line.trim() && (!section || level > 0 || isFull)) {
      section = { path: file, line: index + 1, headings: headings.filter(Boolean), text: "" };
      sections.push(section);
    }
    if (section) section.text += `${line}\n`;
  }
  return sections;
}
