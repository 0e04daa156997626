// Sessions whose processes cannot be seen: from a sandbox, without /proc, or on another machine.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { parseLines } from "../../support/files.js";
import { Home } from "../../support/home.js";
import { daysAgo, Transcript } from "../../support/transcript.js";

const OWN_PIDS = ["--pid", "--fork", "--mount-proc"];
const afterMounting = (command) => ["--mount", "--uts", "sh", "-c", `${command} && exec "$@"`, "sh"];
const canUnshare = spawnSync("unshare", [...OWN_PIDS, "true"]).status === 0;

function runIn(sandbox, home, args, env) {
  const options = { cwd: home.dir, env: { ...home.env, ...env }, encoding: "utf8" };
  const result = spawnSync("unshare", [...sandbox, process.execPath, home.bin, ...args], options);
  expect(result.status, result.stderr).toBe(0);
  return result;
}
const statesIn = (sandbox, home) =>
  parseLines(runIn(sandbox, home, ["sessions", "--json"]).stdout).map((session) => session.state);

function running(home, at = daysAgo(40)) {
  const { env, kill } = home.harnessProcess();
  const session = new Transcript(home, { at }).turn("one");
  home.fire(session.payload("SessionStart"), { env });
  return { session, kill };
}

describe.skipIf(!canUnshare)("a process that cannot be seen", () => {
  test.each([
    ["from another pid namespace", OWN_PIDS],
    ["without /proc", afterMounting("mount -t tmpfs none /proc")],
  ])("%s is unknown, and clean leaves its session", (_, sandbox) => {
    const home = new Home().install();
    const { session } = running(home);
    expect(statesIn(sandbox, home)).toEqual(["unknown"]);
    expect(runIn(sandbox, home, ["clean", "--apply", "--yes"]).stderr).toContain("perhaps running");
    expect(fs.existsSync(session.file)).toBe(true);
  });

  test("keeps clean off a session that only Claude Code lists as open", () => {
    const home = new Home();
    const session = new Transcript(home, { at: daysAgo(40) }).turn("one");
    const procStart = fs.readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ")[19];
    home.write(".claude/sessions/1.json", JSON.stringify({ pid: process.pid, procStart, sessionId: session.id }));
    runIn(OWN_PIDS, home, ["clean", "--apply", "--yes"]);
    expect([fs.existsSync(session.file), home.capture().json("sessions")[0].state]).toEqual([true, "live"]);
  });

  test("does not make rescue take the session that asks", async () => {
    const home = new Home().install();
    const killed = running(home, daysAgo(2));
    await killed.kill();
    const asking = { CLAUDE_CODE_SESSION_ID: running(home, daysAgo(1)).session.id };
    expect(JSON.parse(runIn(OWN_PIDS, home, ["rescue", "--json"], asking).stdout).session_id).toBe(killed.session.id);
  });

  test("died in a reboot of this machine, and is unknown on another", () => {
    const home = new Home().install();
    running(home);
    const boot = home.write("boot_id", "00000000-0000-4000-8000-000000000000\n");
    const rebooted = `mount --bind ${boot} /proc/sys/kernel/random/boot_id`;
    expect(statesIn(afterMounting(rebooted), home)).toEqual(["died"]);
    expect(statesIn(afterMounting(`${rebooted} && hostname elsewhere`), home)).toEqual(["unknown"]);
  });
});
