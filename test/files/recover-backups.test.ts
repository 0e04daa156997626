import fs from "node:fs";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

const BYTES = Buffer.from("caf\xe9 walrus\r\n\0", "latin1");

function sessionWithBackup(home: Home, options = {}): { session: Transcript; backup: string } {
  const session = new Transcript(home, options).turn("Edit the menu");
  const backup = home.path(".claude/file-history", session.id, "0123456789abcdef@v1");
  home.write(`.claude/file-history/${session.id}/0123456789abcdef@v1`, BYTES);
  return { session, backup };
}

const archivedBackups = (home: Home): unknown[] => home.query("SELECT * FROM files WHERE name GLOB 'file-history/*'");

test("a hook archives a session's file backups, and forget leaves nothing of them", () => {
  const home = new Home().install("--harness", "claude");
  const { session } = sessionWithBackup(home);
  home.fire(session.payload("Stop"));
  expect(archivedBackups(home)).toMatchObject([{ session_id: session.id, project: home.dir, size: BYTES.length }]);
  home.run("forget", session.id, "--yes");
  expect(home.filesHolding("0123456789abcdef@v1")).toEqual([]);
  expect(archivedBackups(home.capture())).toEqual([]);
});

test("backups are cleaned and restored with their session, also through a copy of the store", () => {
  const home = new Home();
  const { session, backup } = sessionWithBackup(home, { at: daysAgo(60) });
  const stranger = home.write(`.claude/file-history/${session.id}/notes.txt`, "mine");
  home.run("clean", "--apply", "--yes");
  expect([backup, session.file, stranger].map(fs.existsSync)).toEqual([false, false, true]);
  home.run("restore", session.id);
  expect(fs.readFileSync(backup)).toEqual(BYTES);

  home.run("backup", home.path("copy.db"));
  const other = new Home();
  other.run("import", home.path("copy.db"));
  other.run("rebuild");
  other.run("restore", session.id);
  expect(fs.readFileSync(backup.replace(home.dir, other.dir))).toEqual(BYTES);
});

test("no backup is archived of a session that is excluded, that entered an excluded folder, or that is unknown", () => {
  const home = new Home();
  home.configure({ excludeProjects: [home.path("secret")] });
  sessionWithBackup(home, { cwd: home.path("secret") });
  sessionWithBackup(home).session.user("Look in here", { cwd: home.path("secret") });
  sessionWithBackup(home).session.delete();
  const { session } = sessionWithBackup(home);
  expect(archivedBackups(home.capture())).toMatchObject([{ session_id: session.id }]);
});
