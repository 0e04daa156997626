// Finds a project's curated memory and splits it into sections. The recorder only ever reads these files.
import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import { knownRoots } from "../harness/roots.js";
import { inHome } from "../home/places.js";
import { entriesOf, filesUnder, isWithin, realPath, spelledAsOnDisk, unlessMissing } from "../platform/files.js";
import { expandPath, shortPath } from "../platform/paths.js";
import { errorCode, errorMessage } from "../util/errors.js";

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

/** Tells the person, in one sentence, of something that the search left out. */
export type Note = (sentence: string) => void;

/** Runs `read` on a file or folder. One that cannot be read is skipped, so that it never hides the others. */
function unlessUnreadable<Item>(place: string, note: Note, read: () => Item[]): Item[] {
  try {
    return read();
  } catch (error) {
    note(`Skipped ${shortPath(place)}, which cannot be read (${errorCode(error) ?? errorMessage(error)}).`);
    return [];
  }
}

/** The folders from `here` up to the checkout, less those that a walk from the checkout would not enter. */
function foldersUpTo(checkout: string, here: string): string[] {
  const folders = [checkout];
  for (const name of isWithin(checkout, here) ? path.relative(checkout, here).split(path.sep) : []) {
    const folder = path.join(folders[0] as string, name);
    if (!name || FOREIGN_FOLDER.test(name) || MEMORY_NAME.test(name) || fs.existsSync(path.join(folder, ".git"))) break;
    folders.unshift(folder);
  }
  return folders;
}

function memoryIn(checkout: string, here: string, note: Note): string[] {
  const found: string[] = [];
  const visited = new Set<string>();
  /** Returns whether it reached every folder. */
  const walk = (folders: string[]): boolean => {
    for (let next = 0; next < Math.min(folders.length, MAX_FOLDERS); next++) {
      const folder = folders[next] as string;
      if (visited.has(folder)) continue;
      visited.add(folder);
      const entries = entriesOf(folder);
      // A repository inside this one is another project.
      if (folder !== checkout && entries.some(({ name }) => name === ".git") && path.basename(folder) !== ".pd")
        continue;
      for (const entry of entries) {
        const isFolder = entry.isDirectory() || (entry.name === ".pd" && entry.isSymbolicLink());
        if (MEMORY_NAME.test(entry.name)) found.push(path.join(folder, entry.name));
        else if (isFolder && !FOREIGN_FOLDER.test(entry.name)) folders.push(path.join(folder, entry.name));
      }
    }
    return folders.length <= MAX_FOLDERS;
  };
  // The current folder has a walk to itself, so that the rest of a large project cannot crowd it out.
  const upward = foldersUpTo(checkout, here);
  const walks = [walk(upward.slice(0, 1)), walk(upward.slice(1))];
  if (walks.includes(false))
    note(
      `${shortPath(checkout)} has over ${MAX_FOLDERS.toLocaleString("en")} folders, and the deepest were not searched. ` +
        `Run lookup nearer to the memory, or name it under "memoryPaths" in ${shortPath(inHome("config"))}.`,
    );
  return found;
}

function filesAt(place: string): string[] {
  const stats = unlessMissing(() => fs.statSync(place));
  if (!stats?.isDirectory()) return stats?.isFile() ? [place] : [];
  fs.accessSync(place, fs.constants.R_OK);
  return filesUnder(place).filter((file) => TEXT_FILE.test(path.basename(file)));
}

/** `checkout` is the folder to search: the project, or the worktree of it that the person is in. */
export function memoryFiles(
  project: string,
  checkout: string,
  here: string,
  extraPaths: readonly string[],
  note: Note,
): string[] {
  const places = [
    ...memoryIn(checkout, here, note),
    ...knownRoots().flatMap(({ harness, root }) => harness.source.memoryPaths(root, project)),
    ...extraPaths.map((extra) => spelledAsOnDisk(expandPath(extra, checkout))),
  ];
  // A path that holds transcripts must not turn raw turns into default results.
  const isTranscript = (file: string): boolean =>
    /\.jsonl?$/.test(file) && knownRoots().some(({ root }) => realPath(file).startsWith(realPath(root)));
  const files = places.flatMap((place) => unlessUnreadable(place, note, () => filesAt(place)));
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

export async function sectionsOf(file: string, note: Note): Promise<Section[]> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  return unlessUnreadable(file, note, () => {
    if (fs.statSync(file).size > MAX_FILE_BYTES) {
      note(`Skipped ${shortPath(file)}, which is over 16 MiB. Split it to have it searched.`);
      return [];
    }
    const bytes = fs.readFileSync(file);
    return splitIntoSections(file, legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : "windows-1252"));
  });
}

function splitIntoSections(file: string, text: string): Section[] {
  const lines = text.split(/\r\n?|\n/);
  const sections: Section[] = [];
  const headings: string[] = [];
  let section: Section | undefined;
  let isInCode = false;
  let isInKey = false;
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
      !isInCode &&
      !isInKey &&
      ((size > SECTION_CHARACTERS && !lines[index - 1]?.trim()) || size > 4 * SECTION_CHARACTERS);
    if (line.trim() && (!section || level > 0 || isFull)) {
      section = { path: file, line: index + 1, headings: headings.filter(Boolean), text: "" };
      sections.push(section);
    }
    // Sections are masked one by one, and the second half of a private key would not be recognised.
    if (line.includes("PRIVATE KEY")) isInKey = line.includes("-----BEGIN") && !line.includes("-----END");
    if (section) section.text += `${line}\n`;
  }
  return sections;
}
