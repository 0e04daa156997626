const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function compact(count: number): string {
  return COMPACT.format(count);
}

export function lastName(path: string | null): string {
  return path?.split(/[\\/]/).filter(Boolean).at(-1) ?? "";
}

/** A path without its project's folder. */
export function inProject(path: string, project: string | null | undefined): string {
  return project && path.startsWith(project) && /[\\/]/.test(path[project.length] ?? "")
    ? path.slice(project.length + 1)
    : path;
}
