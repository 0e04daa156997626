// Looks at the running programs of this user.
import fs from "node:fs";
import path from "node:path";
import { orNothing } from "../util/errors.js";
import { entriesOf } from "./files.js";
import { ps, systemFile } from "./process.js";

export interface Program {
  arguments: string[];
  /** "" where the system does not tell. */
  cwd: string;
  /** The value of the variable that was asked for, or "". */
  value: string;
}

/** A process's command line, word by word. It is empty where the system does not tell. */
export function argumentsOf(pid: number): string[] {
  if (process.platform === "win32") return [];
  if (process.platform === "linux") return systemFile(`/proc/${pid}/cmdline`).split("\0").filter(Boolean);
  return ps("-ww", "-o", "command=", "-p", String(pid)).trim().split(/ +/);
}

/** The processes of a program whose environment can be read. Nothing of it is kept but one variable. */
export function runningPrograms(name: string, variable: string): Program[] {
  return pidsNamed(name).flatMap((pid) => {
    const environment = environmentOf(pid);
    if (!environment.some((word) => word.startsWith("PATH="))) return [];
    const value = environment.find((word) => word.startsWith(`${variable}=`))?.slice(variable.length + 1) ?? "";
    return { arguments: argumentsOf(pid).slice(1), cwd: orNothing(() => fs.readlinkSync(`/proc/${pid}/cwd`)), value };
  });
}

function pidsNamed(name: string): number[] {
  if (process.platform === "win32") return [];
  if (process.platform === "linux") {
    const pids = entriesOf("/proc").flatMap((entry) => Number(entry.name) || []);
    return pids.filter((pid) => systemFile(`/proc/${pid}/comm`).trim() === name);
  }
  const rows = [...ps("-xww", "-o", "pid=,comm=").matchAll(/^\s*(\d+) +(.+)/gm)];
  return rows.flatMap(([, pid, command = ""]) => (path.basename(command) === name ? Number(pid) : []));
}

function environmentOf(pid: number): string[] {
  if (process.platform === "linux") return systemFile(`/proc/${pid}/environ`).split("\0");
  return ps("-Eww", "-o", "command=", "-p", String(pid)).trim().split(" ");
}
