import fs from "node:fs";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";

test("blame lists only the turns that changed the file, in any checkout, though file and worktree are gone", () => {
  const home = new Home();
  fs.mkdirSync(home.path("repo/.git/worktrees/wt"), { recursive: true });
  home.write("wt/.git", `gitdir: ${home.path("repo/.git/worktrees/wt")}\n`);
  const main = new Transcript(home, { cwd: home.path("repo") });
  main.user("changed").edit("src/a.js", "one", "two").edit("src/b.js", "x", "y");
  main.user("mentions src/a.js").tool("Read", { file_path: "src/a.js" });
  main.user("failed").edit("src/a.js", "x", "y", { failed: true });
  main.user("same name").edit("lib/src/a.js", "x", "y");
  new Transcript(home, { cwd: home.path("other") }).user("other project").edit("src/a.js", "x", "y");
  new Transcript(home, { cwd: home.path("wt"), at: main.at }).user("in the worktree").edit("src/a.js", "two", "three");
  home.capture();
  const blame = (cwd, file) =>
    home.attempt(["blame", file, "--diff"], { cwd: home.path(cwd) }).stdout.match(/(?<=> |^ +[+-]).*/gm);
  const expected = ["in the worktree", "two", "three", "changed", "one", "two"];
  expect(blame("wt", "./src/a.js")).toEqual(expected);
  fs.rmSync(home.path("wt"), { recursive: true });
  expect(blame("repo", "src/a.js")).toEqual(expected);
});

test("grep finds texts and patterns in tool output, and names the turn, with the files gone", () => {
  const home = new Home();
  const session = new Transcript(home)
    .user("first")
    .tool("Bash", { command: "make" }, { output: `${"pad ".repeat(400_000)}\nError: "C:\\tmp" total(items) é 42` });
  session
    .turn("second")
    .add({ type: "api-request-blob", uuid: undefined, message: "Error: a copy" })
    .say("Done again.");
  home.capture();
  session.delete();
  const [first] = home.turns();
  for (const pattern of ['"C:\\tmp"', "total(items)", "é \\d+$", "^Error", "nothing|items", "tot?al"]) {
    expect(home.json("grep", pattern), pattern).toMatchObject([
      { fingerprint: first.fingerprint, session_id: session.id },
    ]);
  }
  expect([
    home.json("grep", "error: "),
    home.json("grep", "-F", "tot?al"),
    home.json("grep", "-i", "error: ").length,
  ]).toEqual([[], [], 1]);
});

test("a match in a side file belongs to the turn that saved it", () => {
  const home = scenario("claude", "large-tool-output").copyTo(new Home()).capture();
  expect(home.json("grep", "-a", "^37$")).toMatchObject([
    { fingerprint: home.turns()[0].fingerprint, path: expect.stringContaining("tool-results") },
  ]);
});
