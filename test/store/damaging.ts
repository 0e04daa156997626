// Homes whose store holds the only copies, and ways to damage it.
import fs from "node:fs";
import { PAGE_BYTES } from "../../lib/store/pages.js";
import { seeded } from "../support/files.js";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

/** Text that hardly compresses, so that it fills pages. */
export function noise(length, seed = 1) {
  const random = seeded(seed);
  return Array.from({ length: length / 8 }, () => random().toString(36).slice(2, 9).padEnd(7)).join(" ");
}

/** Three recorded sessions. The second spans three chunks. */
export function threeSessions({ isCleaned = true } = {}) {
  const home = new Home().install();
  const sessions = [1, 30, 1].map((count, index) => {
    const session = new Transcript(home, { at: daysAgo(60 - index) });
    for (let n = 0; n < count; n++) {
      session.user(`request ${index}.${n}`).tool("Bash", { command: `make ${n}` }, { output: noise(80_000, n) });
      session.say(`needle ${index}.${n}`);
    }
    return session;
  });
  const texts = sessions.map((session) => session.text());
  const turns = home.capture().turns();
  if (isCleaned) home.run("clean", "-a", "--apply", "--yes");
  return { home, sessions, texts, turns, large: sessions[1] };
}

/** Flips a bit in one of a session's chunks. */
export function flipBit(home, session, chunkIndex = 1) {
  const sql = "SELECT chunks.rowid, data FROM chunks JOIN files ON id = file WHERE session_id = ? ORDER BY start";
  const { rowid, data } = home.query(sql, session.id)[chunkIndex];
  data[data.length >> 1] ^= 4;
  home.query("UPDATE chunks SET data = ? WHERE rowid = ?", data, rowid);
}

export function pagesOf(home, table, type = "%") {
  return home.query("SELECT pageno FROM dbstat WHERE name = ? AND pagetype LIKE ?", table, type).map((it) => it.pageno);
}

export function zeroPages(file, ...pages) {
  const bytes = fs.readFileSync(file);
  for (const page of pages) bytes.fill(0, (page - 1) * PAGE_BYTES, page * PAGE_BYTES);
  fs.writeFileSync(file, bytes);
}
