// What one of doctor's checks reports.

export const FIX = 'Run "session-recorder doctor --fix".';

export interface Finding {
  check: string;
  /** A `note` is worth knowing, but recording works. */
  level: "ok" | "note" | "problem";
  text: string;
  cure?: string;
  /** What `--fix` does about it. */
  remedy?: "reinstall" | "replace-store" | "catch-up" | "permissions";
}
