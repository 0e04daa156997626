// One script for the Codex and the Gemini CLI lab.
import fs from "node:fs";

export default async function play(t) {
  const isCodex = fs.existsSync("/home/dev/.codex/hooks.json");
  const [fresh, resume] = isCodex ? ["--no-daemon", "resume --no-daemon"] : ["", "--resume"];
  const query = "SELECT request, response, status FROM turns";

  await t.start(fresh);
  await t.turn("Remember the word pineapple", [{ text: "Noted." }]);
  await t.sh(`sqlite3 ~/.pd/recorder/turns.db "${query}" >/mnt/out/after-1.txt`);
  await t.quit();
  await t.sh(
    `session-recorder doctor >/mnt/out/doctor.txt; ${isCodex ? "codex" : "gemini"} mcp list >/mnt/out/mcp.txt 2>&1`,
  );

  const id = t.hooks().at(-1).session_id;
  await t.sh(`rm -rf ~/.codex/sessions ~/.gemini/tmp && session-recorder restore ${id}`);
  await t.start(`${resume} ${id}`);
  await t.turn("Which word was it?", [{ text: "Pineapple." }]);
  t.write("/mnt/out/last-request.json", JSON.stringify(t.mock.lastRequest));
  await t.kill();
  await t.sh("session-recorder sessions --json >/mnt/out/sessions.json");

  await t.start(fresh);
  await t.turn("A fresh start", [{ text: "Hello." }]);
  t.write("/mnt/out/notice.txt", t.screen());
  t.write("/mnt/out/fresh-request.json", JSON.stringify(t.mock.lastRequest));
  await t.quit();
}
