// Whether a process still runs. One that cannot be seen from here, as from a sandbox, is not taken for dead.
import fs from "node:fs";
import os from "node:os";
import { crc32 } from "node:zlib";
import { errorCode, orNothing } from "../util/errors.js";

/** Where a pid has its meaning. A field is "" where the system does not tell. */
interface PidSpace {
  machine: string;
  boot: string;
  namespace: string;
}

/** Pids are reused, so a process is a pid and its start. `start` is "" where the system does not tell. */
export interface ProcessId {
  pid: number;
  start: string;
  /** Absent where version 0.1.0, or a harness, named the process. */
  space?: PidSpace;
  /** Found by looking up the process tree. It may be a server that outlives its sessions. */
  inferred?: boolean;
}

export type Liveness = "running" | "gone" | "unknown";

interface ProcessInfo {
  pid: number;
  start: string;
  parent: number;
  name: string;
  isZombie: boolean;
}

const WRAPPERS = /^-?(?:(?:ba|da|z|k|fi|tc|c|a)?sh|env|nu|pwsh|busybox)$/;
/** A hook runs below the harness's shell and its own launcher script. */
const MAX_WRAPPER_DEPTH = 4;

export function identifyProcess(pid: number): ProcessId {
  return { pid, start: inspect(pid)?.start ?? "", space: ownSpace() };
}

/** A process that another program named by its pid and, on Linux, by the clock tick at which it started. */
export function processStartedAt(pid: number, ticks: string): ProcessId {
  return { pid, start: process.platform === "linux" && /^\d+$/.test(ticks) ? `${ownSpace().boot}:${ticks}` : "" };
}

export function livenessOf(id: ProcessId): Liveness {
  const verdict = judgeBySpace(id);
  if (verdict) return verdict;
  if (!exists(id.pid)) return "gone";
  const info = inspect(id.pid);
  if (!info) return exists(id.pid) ? "unknown" : "gone";
  return !info.isZombie && (id.start === "" || info.start === id.start) ? "running" : "gone";
}

export function isRunning(id: ProcessId): boolean {
  return livenessOf(id) === "running";
}

/** Undefined where the pid means here what it meant when it was noted, so that it can be looked up. */
function judgeBySpace({ start, space }: ProcessId): Liveness | undefined {
  const here = ownSpace();
  if (process.platform !== "linux") return space && space.machine !== here.machine ? "unknown" : undefined;
  const [, bootOfStart, ticks] = /^([\da-f-]{36}):(\d+)$/.exec(start) ?? [];
  const boot = space?.boot ?? bootOfStart ?? here.boot;
  if (!boot || !here.boot) return "unknown";
  if (boot !== here.boot) return space && space.machine !== here.machine ? "unknown" : "gone";
  if (space) return space.namespace === here.namespace ? undefined : "unknown";
  // A process that is older than the first one of this namespace began outside it.
  return Number(ticks) < Number(inspect(1)?.start.split(":")[1]) ? "unknown" : undefined;
}

/** The nearest ancestor that is not a shell: the program that runs this hook. */
export function callingProcess(): ProcessId | undefined {
  let info = inspect(process.ppid);
  for (let depth = 0; info && WRAPPERS.test(info.name) && depth < MAX_WRAPPER_DEPTH; depth++) {
    info = inspect(info.parent);
  }
  // Without a name the parent may be a shell, whose end would read as the session's death.
  return info?.name ? { pid: info.pid, start: info.start, space: ownSpace(), inferred: true } : undefined;
}

export const systemFile = (file: string): string => orNothing(() => fs.readFileSync(file, "utf8"));

/** The output of `ps`, or "" where a sandbox refuses to run it. */
export function ps(...options: string[]): string {
  // Loaded here because it costs every hook on Linux a millisecond.
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const settings = { env: { LC_ALL: "C", TZ: "UTC" }, stdio: "pipe", maxBuffer: Number.POSITIVE_INFINITY } as const;
  return orNothing(() => execFileSync("/bin/ps", options, settings).toString());
}

let knownSpace: PidSpace | undefined;

function ownSpace(): PidSpace {
  knownSpace ??= {
    machine: crc32(machineMarks()).toString(16),
    boot: systemFile("/proc/sys/kernel/random/boot_id").trim(),
    namespace: orNothing(() => fs.readlinkSync("/proc/self/ns/pid")),
  };
  return knownSpace;
}

/** What tells this machine from others, and survives a reboot. */
function machineMarks(): string {
  // Copies of one system image can share an id.
  if (process.platform === "linux") return `${systemFile("/etc/machine-id")} ${os.hostname()}`;
  // A Mac changes its host name with the network.
  return orNothing(() => String(fs.statSync(os.homedir()).birthtimeMs));
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Undefined for a process that is gone or hidden. */
function inspect(pid: number): ProcessInfo | undefined {
  if (process.platform === "win32") return { pid, start: "", parent: 0, name: "", isZombie: false };
  return process.platform === "linux" ? fromProc(pid) : fromPs(pid);
}

function fromProc(pid: number): ProcessInfo | undefined {
  const [, name = "", rest = ""] = /\((.*)\) (.*)/s.exec(systemFile(`/proc/${pid}/stat`)) ?? [];
  const [state, parent, ...fields] = rest.split(" ");
  if (!state) return undefined;
  // The start counts ticks since boot, so it names a process only together with the boot.
  return { pid, name, parent: Number(parent), start: `${ownSpace().boot}:${fields[17]}`, isZombie: state === "Z" };
}

function fromPs(pid: number): ProcessInfo | undefined {
  const line = ps("-o", "state=,ppid=,lstart=,comm=", "-p", String(pid));
  const [, state, parent, start = "", command = ""] = /^\s*(\S+)\s+(\d+)\s+(.+? \d{4})\s+(.*)/.exec(line) ?? [];
  if (!state) return undefined;
  const name = command.slice(command.lastIndexOf("/") + 1);
  return { pid, start, parent: Number(parent), name, isZombie: state.startsWith("Z") };
}
