import fs from "node:fs";
import { expect, test, vi } from "vitest";
import { inHome } from "../../lib/home/places.js";
import { commitToFallback } from "../../lib/store/fallback.js";
import { copyOfStore } from "../../lib/store/stand-in.js";
import { inScratchHome, withWriter } from "../support/in-process.js";

// Closing any descriptor of a file drops all of a process's POSIX locks on it, SQLite's included.
test("copying a store that is open never opens its file beside SQLite", () =>
  inScratchHome(() =>
    withWriter(async ({ db }) => {
      db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      await commitToFallback([], [{ harness: "claude", session_id: "a", kind: "end", key: "", at: "", data: null }]);
      const spies = [vi.spyOn(fs, "readFileSync"), vi.spyOn(fs, "openSync")];
      const copy = copyOfStore();
      const opened = spies.flatMap((spy) => spy.mock.calls.map(([file]) => file));
      vi.restoreAllMocks();
      expect(opened).not.toContain(inHome("store"));
      expect(copy.value("SELECT file FROM pragma_database_list")).not.toBe(inHome("store"));
      copy.close();
    }),
  ));

test("with nothing in the fallback, the store is read in place", () =>
  inScratchHome(async () => {
    await withWriter(() => {});
    const db = copyOfStore();
    expect(db.value("SELECT file FROM pragma_database_list")).toBe(inHome("store"));
    db.close();
  }));
