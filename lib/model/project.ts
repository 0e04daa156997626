// A project is a repository, or a plain folder. It stays the same project when its folder moves.

export interface Project {
  id: number;
  /** Where it is now. */
  folder: string;
  /** Where it has been, oldest first. */
  former: string[];
  /** Names one copy of a repository on one disk, and survives a rename. Null for a plain folder. */
  marker: string | null;
  /** The same in every clone. Null until git was asked, and "" if it did not say. */
  first_commit: string | null;
}

/** A path from `folder` on, with forward slashes, if it lies there. Both may come from another kind of system. */
export function relativeTo(folder: string, target: string): string | undefined {
  if (target === folder) return "";
  const separator = target[folder.length];
  if (!target.startsWith(folder) || (separator !== "/" && separator !== "\\")) return undefined;
  return target.slice(folder.length + 1).replaceAll(separator, "/");
}

/** The reverse of `relativeTo`. */
export function pathBelow(folder: string, relative: string): string {
  const separator = folder.startsWith("/") ? "/" : "\\";
  return relative ? folder + separator + relative.replaceAll("/", separator) : folder;
}

/** Where a path is after the folder `from` has become `to`. One outside that folder stays as it is. */
export function relocated(target: string, from: string, to: string): string {
  const relative = relativeTo(from, target);
  return relative === undefined ? target : pathBelow(to, relative);
}

/** The former folder in which work that ran in `cwd` was done, if the project has moved since. */
export function folderLeft({ folder, former }: Pick<Project, "folder" | "former">, cwd: string): string | undefined {
  const holding = [folder, ...former].filter((it) => relativeTo(it, cwd) !== undefined);
  const [innermost] = holding.sort((a, b) => b.length - a.length);
  return innermost === folder ? undefined : innermost;
}
