import fs from "node:fs";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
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
