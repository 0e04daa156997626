// npm run bench -- [--mb 30,300,3000] [--harness claude,codex,gemini] [--seed N] [--deja BINARY] [--fixtures] [--only JOBS]
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { BIN, cleanEnvironment, filesIn, hookCommandIn, parseLines, SHARED, write } from "../support/files.js";
import { HistoryWriter } from "../support/history.js";
import { long, median, once, report, short } from "./measure.js";
import { benchMcp, benchViewer } from "./servers.js";

const RUNS = 25;
const PEER_RUNS = 5;
const EVENTS = {
  claude: ["Stop", "PreCompact", "SessionEnd"],
  codex: ["Stop", "PreCompact", "SessionEnd"],
  gemini: ["AfterAgent", "SessionEnd"],
};
const text = (fallback) => ({ type: "string", default: fallback });
const { values: options } = parseArgs({
  options: {
    mb: text("30,300,3000"),
    harness: text("claude,codex,gemini"),
    seed: text(String(Math.floor(Math.random() * 1e6))),
    only: text("hooks,queries,servers,bulk"),
    deja: { type: "string" },
    fixtures: { type: "boolean" },
  },
});

const sizeOf = (folder, pattern = /./) =>
  filesIn(folder)
    .filter((name) => pattern.test(name))
    .reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0);

/** Clones of real transcripts where the generator for them is beside the checkout, else of the project's fixtures. */
function makeHistory({ home, harness, megabytes, writer }) {
  const generator = path.join(SHARED, "tools/make-history.mjs");
  if (harness !== "claude" || options.fixtures || !fs.existsSync(generator))
    return { origin: "fixtures", sessions: writer.fill(megabytes * 1e6) };
  const folder = path.join(home, ".claude");
  execFileSync(process.execPath, [generator, folder, "--mb", String(megabytes), "--seed", options.seed]);
  return {
    origin: "real transcripts",
    sessions: JSON.parse(fs.readFileSync(path.join(folder, "markers.json"), "utf8")),
  };
}

function expectIn(result, wanted) {
  if (!result.stdout.includes(wanted)) throw new Error(`expected "${wanted}" in: ${result.stdout.slice(0, 300)}`);
  return result;
}

function benchBackfill({ home, cli, peer, parseMs, bytes, longRuns }) {
  const fresh = (folder, command) => () => {
    fs.rmSync(path.join(home, folder), { recursive: true, force: true });
    return command;
  };
  const own = long(longRuns, parseMs, fresh(".pd", cli("capture", "--all-projects")));
  report("Backfill", own, peer && long(1, parseMs, fresh("deja-index", peer("index"))));
  const share = (size) => `${((100 * size) / bytes).toFixed(1)}%`;
  console.log(
    `| Store size | ${share(sizeOf(path.join(home, ".pd"), /turns\.db/))} | | | | ${peer ? share(sizeOf(path.join(home, "deja-index"))) : ""} |`,
  );
}

function benchHooks({ home, harness, env, cli, peer, baseline, writer, longSession }) {
  const hook = (event, session) => {
    const payload = {
      hook_event_name: event,
      session_id: session.session_id,
      transcript_path: session.file,
      cwd: session.cwd,
    };
    const input = JSON.stringify({ ...payload, last_assistant_message: event === "Stop" ? session.reply : undefined });
    return [
      ["/bin/sh", "-c", hookCommandIn(home, harness, event)],
      { env: { ...env, CLAUDE_PID: String(process.pid) }, input },
    ];
  };
  const grown = (session, command) => () => {
    writer.append(session);
    return command();
  };
  // Before the other hooks leave small chunks, which would give this one something to start.
  const starting = { session_id: writer.uuid(), file: path.join(home, "none.jsonl"), cwd: longSession.cwd };
  report(
    "Hook: SessionStart, nothing to catch up",
    short(RUNS, baseline, () => hook("SessionStart", starting)),
  );
  const [turnEnd, ...others] = EVENTS[harness];
  const small = writer.start(Date.now());
  const jobs = [
    [`${turnEnd}, small session`, turnEnd, small],
    [`${turnEnd}, long session`, turnEnd, longSession],
    ...others.map((event) => [event, event, small]),
  ];
  for (const [job, event, session] of jobs) {
    const own = short(
      RUNS,
      baseline,
      grown(session, () => hook(event, session)),
    );
    const stored = execFileSync(process.execPath, [BIN, "doctor", "--json"], { env, encoding: "utf8" });
    if (!/"Backlog","level":"ok"/.test(stored)) throw new Error(`the hook left turns unrecorded: ${stored}`);
    report(
      `Hook: ${job}`,
      own,
      peer &&
        event === turnEnd &&
        short(
          PEER_RUNS,
          baseline,
          grown(session, () => peer("index")),
        ),
    );
    once(...cli("capture", "--all-projects"));
  }
}

function benchQueries({ cli, peer, baseline, questions, sessions, file, longSession }) {
  const session = (run) => sessions[run % sessions.length];
  const project = ["--project", longSession.cwd];
  const starts = new Map(
    parseLines(once(...cli("sessions", "-a", "--json", "--limit", "100000")).stdout).map((it) => [
      it.session_id,
      it.started_at,
    ]),
  );
  const dayOf = ({ session_id }) => starts.get(session_id).slice(0, 10);
  if (peer) once(...peer("index"));
  const jobs = [
    ["a six-word question", (run) => ["lookup", "-t", "-a", questions[run]], (run) => questions[run].split(" ")],
    ["a rare word", (run) => ["lookup", "-t", "-a", session(run).word], (run) => [session(run).word]],
    ["lookup in curated memory", () => ["lookup", "why the cursor is sealed"]],
    ["tail", () => ["tail", ...project], () => ["last", "10"]],
    ["sessions", () => ["sessions", ...project]],
    ["blame", () => ["blame", file], () => ["blame", file, "--all"]],
    ["rescue", (run) => ["rescue", "--project", session(run).cwd], (run) => ["handoff", session(run).session_id]],
    ["log of a day", (run) => ["log", dayOf(session(run)), "--project", session(run).cwd]],
    ["show", (run) => ["show", session(run).session_id], (run) => ["show", session(run).session_id]],
    ["export as HTML", (run) => ["export", session(run).session_id, "--format", "html"]],
    ["stats", () => ["stats", "-a"], () => ["stats"]],
  ];
  for (const [job, own, theirs] of jobs) {
    const result = short(RUNS, baseline, (run) => cli(...own(run)));
    expectIn(result, job === "a rare word" ? session(RUNS).word : "\n");
    report(`CLI: ${job}`, result, peer && theirs && short(PEER_RUNS, baseline, (run) => peer(...theirs(run))));
  }
}

function benchBulk({ home, cli, peer, parseMs, sessions, longRuns }) {
  const time = (job, runs, next, wanted = "") => report(`CLI: ${job}`, expectIn(long(runs, parseMs, next), wanted));
  time("grep", longRuns, () => cli("grep", "-a", sessions[0].word), sessions[0].word);
  time("rebuild", longRuns, () => cli("rebuild"), "Rebuilt");
  time("doctor", 1, () => cli("doctor"), "Recording works");
  time("backup", 1, () => cli("backup", path.join(home, "backup.db")));
  time("import, nothing new", 1, () => cli("import", path.join(home, "backup.db")), "Imported 0");
  const forgotten = long(longRuns, parseMs, (run) => cli("forget", sessions[run].session_id, "--yes"));
  report(
    "CLI: forget one session",
    forgotten,
    peer && long(1, parseMs, () => peer("forget", "--session", sessions[0].session_id)),
  );
  time("clean", 1, () => cli("clean", "-a", "--days", "1", "--apply", "--yes"), "Verified and deleted");
  time("restore --all", 1, () => cli("restore", "--all", "-a"), "Restored");
}

/** Six words in a row from recorded replies, so that they are as common as real questions' words are. */
function questionsFrom(turns, writer) {
  const texts = turns.map((turn) => turn.response.match(/\b[a-z]{2,}\b/g) ?? []).filter((words) => words.length > 20);
  return Array.from({ length: 40 }, () => {
    const words = writer.pick(texts);
    const start = Math.floor(writer.random() * (words.length - 6));
    return words.slice(start, start + 6).join(" ");
  });
}

async function bench(harness, megabytes) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "recorder-bench-")));
  try {
    const env = cleanEnvironment(home);
    const writer = new HistoryWriter(home, harness, Number(options.seed));
    const { origin, sessions } = makeHistory({ home, harness, megabytes, writer });
    const transcripts = path.join(home, `.${harness}`);
    const cli = (...args) => [[process.execPath, BIN, ...args], { env, cwd: path.join(home, "project") }];
    const peerEnv = { ...env, DEJA_OFFLINE: "1", DEJA_INDEX_DIR: path.join(home, "deja-index") };
    // Only there: the peer finds no sessions in the generated Codex history, and a time without results means nothing.
    const peer =
      options.deja && harness === "claude"
        ? (...args) => [[path.resolve(options.deja), ...args], { env: peerEnv, cwd: home }]
        : undefined;
    const baseline = [[process.execPath, "-e", "0"], { env }];
    write(
      path.join(home, "project/decisions.md"),
      Array.from({ length: 60 }, (_, index) => `## ${index}\n\n${writer.prose(80)} cursor\n`).join("\n"),
    );
    const parse = [[process.execPath, path.join(__dirname, "parse-baseline.cjs"), transcripts], { env }];
    const parseMs = median([1, 2, 3].map(() => once(...parse).wall));
    const startMs = median(Array.from({ length: RUNS }, () => once(...baseline).wall));
    console.log(
      `\n### ${harness}, ${megabytes} MB from ${origin}: start-up ${startMs.toFixed(1)} ms, parse ${parseMs.toFixed(0)} ms\n`,
    );
    console.log("| Job | Ratio | Wall | CPU | Peak memory | deja-vu |\n|---|--:|--:|--:|--:|---|");
    const context = {
      home,
      harness,
      env,
      cli,
      peer,
      baseline,
      writer,
      sessions,
      parseMs,
      bytes: sizeOf(transcripts),
      longRuns: megabytes > 1000 ? 1 : 3,
    };
    benchBackfill(context);

    const turns = parseLines(once(...cli("tail", "-a", "--limit", "500", "--json")).stdout);
    const longSession = writer.start(Date.now() - 30 * 86_400_000);
    for (let bytes = 0; bytes < Math.min(50e6, megabytes * 2e5); ) bytes += writer.append(longSession);
    once(...cli("install", "--harness", harness));
    // Codex's own approval, which `doctor` looks for.
    if (harness === "codex")
      write(path.join(transcripts, "config.toml"), `[hooks.state."${transcripts}/hooks.json:stop:0:0"]\n`);
    const file = turns.findLast((turn) => turn.files.length > 0 && turn.project !== longSession.cwd).files[0];
    Object.assign(context, { longSession, file, questions: questionsFrom(turns, writer) });
    const wanted = (jobs) => options.only.split(",").includes(jobs);
    if (wanted("hooks")) benchHooks(context);
    if (wanted("queries")) benchQueries(context);
    if (wanted("servers")) await benchMcp(context).then(() => benchViewer(context));
    if (wanted("bulk")) benchBulk({ ...context, parseMs: median([1, 2, 3].map(() => once(...parse).wall)) });
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}

async function main() {
  console.log(
    `Node ${process.version}, ${os.cpus().length} x ${os.cpus()[0]?.model}, ${os.platform()}, seed ${options.seed}`,
  );
  for (const harness of options.harness.split(",")) {
    for (const megabytes of options.mb.split(",").map(Number)) await bench(harness, megabytes);
  }
}

void main();
