import { errorCode } from "./errors.js";
import { readText } from "./files.js";

/** Pids are reused, so a process is a pid and its start. `start` is "" where the system does not tell. */
export interface ProcessId {
  pid: number;
  start: string;
  /** Found by looking up the process tree. It may be a server that outlives its sessions. */
  inferred?: boolean;
}

interface ProcessInfo extends ProcessId {
  parent: number;
  name: string;
}

const WRAPPERS = /^-?(?:(?:ba|da|z|k|fi|tc|c|a)?sh|env|nu|pwsh|busybox)$/;
/** A hook runs below the harness's shell and its own launcher script. */
const MAX_WRAPPER_DEPTH = 4;

export function identifyProcess(pid: number): ProcessId {
  return { pid, start: inspect(pid)?.start ?? "" };
}

export function isRunning({ pid, start }: ProcessId): boolean {
  const info = exists(pid) ? inspect(pid) : undefined;
  return info !== undefined && (start === "" || info.start === start);
}

/** The nearest ancestor that is not a shell: the program that runs this hook. */
export function callingProcess(): ProcessId | undefined {
  let info = inspect(process.ppid);
  for (let depth = 0; info && WRAPPERS.test(info.name) && depth < MAX_WRAPPER_DEPTH; depth++) {
    info = inspect(info.parent);
  }
  // Without a name the parent may be a shell, whose end would read as the session's death.
  return info?.name ? { pid: info.pid, start: info.start, inferred: true } : undefined;
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Undefined for a process that is gone or a zombie. */
function inspect(pid: number): ProcessInfo | undefined {
  if (process.platform === "win32") return { pid, start: "", parent: 0, name: "" };
  try {
    return process.platform === "linux" ? fromProc(pid) : fromPs(pid);
  } catch {
    return undefined;
  }
}

function fromProc(pid: number): ProcessInfo | undefined {
  const [, name = "", rest = ""] = /\((.*)\) (.*)/s.exec(readText(`/proc/${pid}/stat`) ?? "") ?? [];
  const [state, parent, ...fields] = rest.split(" ");
  if (!state || state === "Z") return undefined;
  // The start counts ticks since boot, so it names a process only together with the boot.
  const boot = readText("/proc/sys/kernel/random/boot_id")?.trim();
  return { pid, name, parent: Number(parent), start: `${boot}:${fields[17]}` };
}

function fromPs(pid: number): ProcessInfo | undefined {
  // Loaded here because it costs every hook on Linux a millisecond.
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const env = { LC_ALL: "C", TZ: "UTC" };
  const line = execFileSync("/bin/ps", ["-o", "state=,ppid=,lstart=,comm=", "-p", String(pid)], { env, stdio: "pipe" });
  const [, state, parent, start = "", command = ""] = /^\s*(\S+)\s+(\d+)\s+(.+? \d{4})\s+(.*)/.exec(`${line}`) ?? [];
  if (!state || state.startsWith("Z")) return undefined;
  return { pid, start, parent: Number(parent), name: command.slice(command.lastIndexOf("/") + 1) };
}
