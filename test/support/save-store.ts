// Saves a store written by this version as a fixture, once for each release that changes the format:
//   npx tsx test/support/save-store.ts VERSION [SCRIPT]
// SCRIPT is the built command of an earlier version, to save a store of that one.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { BIN, cleanEnvironment, ROOT, snapshot, write } from "./files.js";
import { scenario } from "./scenarios.js";

// The store holds its transcripts' paths, so this one names no real person or machine.
const dir = "/tmp/session-recorder-fixture";
const run = (args, env) =>
  execFileSync(process.execPath, [process.argv[3] ?? BIN, ...args], {
    env: { ...cleanEnvironment(dir), ...env },
    cwd: dir,
  });
const save = (name, content) =>
  write(path.join(ROOT, "fixtures/stores", process.argv[2], `${name}.gz`), gzipSync(content));

fs.mkdirSync(dir);
const scenarios = {
  claude: ["fork", "nested-subagents-print", "large-tool-output"],
  codex: ["sigkill"],
  gemini: ["subagent"],
};
for (const [harness, names] of Object.entries(scenarios))
  for (const name of names) scenario(harness, name).copyTo({ dir });
write(
  path.join(dir, ".claude/history.jsonl"),
  '{"display":"A lost prompt","project":"/home/dev/shop","sessionId":"gone","timestamp":1790000000000}\n',
);
run(["capture", "--all-projects"]);
const forgotten = scenario("claude", "tools");
forgotten.copyTo({ dir });
run(["capture", "--all-projects"]);
run(["forget", forgotten.expected[0].session_id, "--yes"]);
scenario("claude", "queued-messages").copyTo({ dir });
run(["capture", "--all-projects", "--harness", "claude"], { SESSION_RECORDER_STORE: "json" });
save("recorder.json", JSON.stringify(snapshot(path.join(dir, ".pd/recorder"))));
save("turns.jsonl", run(["tail", "--all-projects", "--limit", "1000", "--json"]));
run(["restore", "--all", "--all-projects", "--to", "out"]);
save("transcripts.json", JSON.stringify(snapshot(path.join(dir, "out"))));
fs.rmSync(dir, { recursive: true });
