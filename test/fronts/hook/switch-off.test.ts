// SESSION_RECORDER_OFF where hooks run in Codex's background server. Shells stand in for the server and the terminals.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { Home } from "../../support/home.js";
import { scenario } from "../../support/scenarios.js";

const canUnshare = spawnSync("unshare", ["--pid", "--fork", "--mount-proc", "true"]).status === 0;

/** Plays a session in a pid namespace of its own, where no other Codex can be seen. */
function play(server, terminals) {
  const home = new Home().install("--harness", "codex");
  const recorded = scenario("codex", "edits-shell");
  recorded.copyTo(home);
  fs.copyFileSync("/bin/sh", home.path("codex"));
  const hooks = ["SessionStart", "Stop"].map((event) => {
    const { payload } = recorded.hooks.find((hook) => hook.payload.hook_event_name === event);
    const local = { ...payload, cwd: home.dir, transcript_path: home.path(recorded.fileOf(payload)) };
    return `{ ${home.hookCommand(event, "codex")}; } <${home.write(`${event}.json`, JSON.stringify(local))}`;
  });
  home.write("server.sh", `${hooks.join("\n")}\ntrue`);
  const script = [
    ...terminals.flatMap(({ off, cwd = home.dir }, index) => [
      `(cd ${cwd}; SESSION_RECORDER_OFF=${off} exec ~/codex -c 'touch ~/up${index}; sleep 600; true') &`,
      `until [ -e ~/up${index} ]; do sleep 0.02; done`,
    ]),
    `SESSION_RECORDER_OFF=${server} ~/codex server.sh app-server --managed-daemon`,
  ];
  const options = { cwd: home.dir, env: home.env, encoding: "utf8" };
  const { stdout } = spawnSync("unshare", ["--pid", "--fork", "--mount-proc", "sh", "-c", script.join("\n")], options);
  return { isRecorded: home.requests().length > 0, told: stdout && JSON.parse(stdout).systemMessage };
}

describe.skipIf(!canUnshare)("under Codex's background server", () => {
  test("the terminal's variable counts, and the server's does not", () => {
    expect(play(0, [{ off: 1 }])).toEqual({ isRecorded: false, told: "" });
    expect(play(1, [{ off: 0 }])).toEqual({ isRecorded: true, told: "" });
  });

  test("a terminal in another folder does not count", () => {
    expect(play(1, [{ off: 0 }, { off: 1, cwd: "/" }])).toEqual({ isRecorded: true, told: "" });
  });

  test("the person is told where their terminal cannot be singled out", () => {
    const told = (text) => expect.stringMatching(new RegExp(`${text}.*--no-daemon`));
    expect(play(0, [{ off: 0 }, { off: 1 }])).toEqual({ isRecorded: false, told: told("is not recorded") });
    expect(play(0, [])).toEqual({ isRecorded: true, told: told("is recorded") });
    expect(play(1, [])).toEqual({ isRecorded: false, told: told("is not recorded") });
  });
});
