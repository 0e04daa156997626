// The recorded sessions in fixtures/.
import fs from "node:fs";
import path from "node:path";
import { filesIn, parseLines, ROOT, write } from "./files.js";

export function scenario(harness, name) {
  const folder = path.join(ROOT, "fixtures", harness, name);
  const home = path.join(folder, "home");
  const files = new Map(filesIn(home).map((file) => [file, fs.readFileSync(path.join(home, file))]));
  return {
    harness,
    name,
    files,
    expected: JSON.parse(fs.readFileSync(path.join(folder, "expected.json"), "utf8")),
    hooks: parseLines(fs.readFileSync(path.join(folder, "hooks.jsonl"), "utf8")),
    /** The files that belong to sessions, as opposed to the harness's own indexes. */
    transcripts: [...files.keys()].filter((file) => /[0-9a-f]{8}/.test(file)),
    copyTo(target) {
      for (const [file, bytes] of files) write(path.join(target.dir, file), bytes);
      return target;
    },
    /** The file that a payload means, wherever it ended up. */
    fileOf: (payload) =>
      [...files.keys()].find((file) => path.basename(file) === path.basename(payload.transcript_path)),
  };
}

export const SCENARIOS = ["claude", "codex", "gemini"].flatMap((harness) =>
  fs.readdirSync(path.join(ROOT, "fixtures", harness)).map((name) => scenario(harness, name)),
);

/** What `expected.json` says about a turn. */
export function essentials({ session_id, request, followups = [], response, status, tools, files }) {
  return {
    session_id,
    request,
    followups,
    response: response.trim(),
    status,
    tools: tools.toSorted(),
    files: files.toSorted(),
  };
}
