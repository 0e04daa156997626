// Scores the ranking on labelled questions, and says what each signal is worth. docs/search.md has the method.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { Command } from "commander";
import { Recordings } from "../../lib/read/recordings.js";
import { lookup } from "../../lib/search/lookup.js";
import { WEIGHTS, type Weights } from "../../lib/search/ranked/weights.js";
import { Db } from "../../lib/store/db.js";
import { BIN, cleanEnvironment } from "../support/files.js";

/** `sessions` are the ids of those that answer it. With `cwd`, only that project is searched. */
interface Labelled {
  question: string;
  sessions: string[];
  cwd?: string;
}

const DEPTH = 10;

/** For each question, the place of the first session that answers it, from 1. */
async function placesOf(recordings: Recordings, questions: Labelled[], weights: Weights): Promise<number[]> {
  const places: number[] = [];
  for (const { question, sessions, cwd } of questions) {
    const request = { query: question, sources: ["transcripts"], scope: { project: cwd }, limit: DEPTH } as const;
    const { hits } = await lookup({ ...request, weights }, async () => recordings);
    const place = hits.findIndex((hit) => hit.source === "transcripts" && sessions.includes(hit.session_id)) + 1;
    places.push(place || Number.POSITIVE_INFINITY);
  }
  return places;
}

function figures(places: number[]): string {
  const mean = (worth: (place: number) => number): number =>
    places.reduce((sum, place) => sum + worth(place), 0) / places.length;
  const within = (depth: number): string => (100 * mean((place) => Number(place <= depth))).toFixed(1);
  return `first ${within(1)}%, in five ${within(5)}%, MRR ${mean((place) => 1 / place).toFixed(3)}`;
}

function changeOf(written: string): Partial<Weights> {
  const entries = written.split(",").map((pair) => {
    const [name = "", value = ""] = pair.split("=");
    if (name in WEIGHTS && value && Number(value) >= 0) return [name, Number(value)];
    return program.error(`Expected NAME=NUMBER, with one of ${Object.keys(WEIGHTS).join(", ")}.`);
  });
  return Object.fromEntries(entries);
}

async function score(file: string, history: string[], flags: { try?: string[]; signals?: true; misses?: true }) {
  const questions: Labelled[] = JSON.parse(fs.readFileSync(file, "utf8"));
  const trials = [...(flags.try ?? []), ...(flags.signals ? Object.keys(WEIGHTS).map((name) => `${name}=0`) : [])];
  const changes = trials.map(changeOf);
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "recorder-score-"));
  try {
    execFileSync(process.execPath, [BIN, "capture", ...history], { env: cleanEnvironment(home) });
    const db = new Db(new Sqlite(path.join(home, ".pd/recorder/turns.db")));
    const recordings = new Recordings(db);
    const places = await placesOf(recordings, questions, WEIGHTS);
    for (const [at, { question }] of questions.entries())
      if (flags.misses && places[at] !== 1) console.log(`${places[at] <= DEPTH ? places[at] : "-"} ${question}`);
    console.log(`${questions.length} questions: ${figures(places)}`);
    for (const [at, change] of changes.entries())
      console.log(`${trials[at]}: ${figures(await placesOf(recordings, questions, { ...WEIGHTS, ...change }))}`);
    db.close();
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}

const program: Command = new Command("npm run score:search --")
  .argument("<questions>", 'a JSON list of {"question", "sessions"}, each with an optional "cwd"')
  .argument("<history...>", "the transcripts to search, as files or folders")
  .option("--try <weights...>", "also score with these changes, such as pairs=0.6,bestTurn=1")
  .option("--signals", "also score with each signal switched off")
  .option("--misses", "list the questions whose answer is not first")
  .action(score);
void program.parseAsync();
