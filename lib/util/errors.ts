/** A wrong call, as opposed to a failure. Commands exit with 2. */
export class UsageError extends Error {}

/** The `code` of a Node or SQLite error, such as `ENOENT` or `SQLITE_BUSY`, or "". */
export function errorCode(error: unknown): string {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "string" ? code : "";
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What the system says, or "" where it refuses. */
export function orNothing(ask: () => string): string {
  try {
    return ask();
  } catch {
    return "";
  }
}
