// Times whole processes, and reports each job against a baseline from the same run.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const GNU_TIME = "/usr/bin/time";
const MEMORY_FILE = path.join(os.tmpdir(), `recorder-bench-memory-${process.pid}`);
const canMeasureMemory = process.platform === "linux" && fs.existsSync(GNU_TIME);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** CPU time of all children so far. Linux counts it in ticks of 10 ms, so short jobs need their many runs. */
function childCpuMs() {
  if (process.platform !== "linux") return Number.NaN;
  const fields = fs.readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ");
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

/** Runs a command once. A job that fails has no time worth reporting. */
export function once([program, ...args], options, withMemory = false) {
  const command =
    withMemory && canMeasureMemory ? [GNU_TIME, "-f", "%M", "-o", MEMORY_FILE, program, ...args] : [program, ...args];
  const [cpuBefore, started] = [childCpuMs(), performance.now()];
  const { status, stdout, stderr } = spawnSync(command[0], command.slice(1), { maxBuffer: 2 ** 30, ...options });
  const wall = performance.now() - started;
  if (status !== 0) throw new Error(`${[program, ...args].join(" ")} exited with ${status}: ${stderr}`);
  const memory = command[0] === GNU_TIME ? Number(fs.readFileSync(MEMORY_FILE, "utf8")) / 1000 : Number.NaN;
  fs.rmSync(MEMORY_FILE, { force: true });
  return { wall, cpu: childCpuMs() - cpuBefore, memory, stdout: stdout.toString() };
}

/** A short job, alternating with the baseline so that both see the same machine. `next` prepares each run. */
export function short(runs, baseline, next) {
  const [own, base] = [[], []];
  const { memory } = once(...next(0), true);
  for (let run = 1; run <= runs; run++) {
    own.push(once(...next(run)));
    base.push(once(...baseline));
  }
  const wall = median(own.map((it) => it.wall));
  const cpu = own.reduce((sum, it) => sum + it.cpu, 0) / runs;
  return {
    wall,
    cpu,
    memory,
    ratio: wall / median(base.map((it) => it.wall)),
    unit: "start-up",
    stdout: own.at(-1).stdout,
  };
}

export function long(runs, parseMs, next) {
  const results = Array.from({ length: runs }, (_, run) => once(...next(run), true));
  const wall = median(results.map((it) => it.wall));
  return {
    ...results.find((it) => it.wall === wall),
    memory: Math.max(...results.map((it) => it.memory)),
    ratio: wall / parseMs,
    unit: "parse",
  };
}

/** A call to a server that is already running. */
export async function served(runs, call) {
  const times = [];
  for (let run = 0; run < runs + 3; run++) {
    const started = performance.now();
    await call(run);
    times.push(performance.now() - started);
  }
  return { wall: median(times.slice(3)) };
}

export function report(job, result, peer) {
  const cell = (value, unit) => (Number.isFinite(value) ? `${value.toFixed(value < 100 ? 1 : 0)} ${unit}` : "");
  const ratio = (it) => (it?.ratio ? `${it.ratio.toFixed(2)}x ${it.unit}` : "");
  const against = peer ? `${ratio(peer)}, ${cell(peer.memory, "MB")}` : "";
  const cells = [
    ratio(result).padStart(15),
    cell(result.wall, "ms").padStart(9),
    cell(result.cpu, "ms").padStart(9),
    cell(result.memory, "MB").padStart(8),
  ];
  console.log(`| ${job.padEnd(42)} | ${cells.join(" | ")} | ${against} |`);
}
