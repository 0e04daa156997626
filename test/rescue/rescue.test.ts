import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

test("the brief has what it takes to carry on", () => {
  const home = new Home();
  const todos = [
    { content: "Add the table", status: "completed" },
    { content: "Wire the route", status: "in_progress" },
  ];
  const session = new Transcript(home, { common: { gitBranch: "coupons" } })
    .turn("hi")
    .user("Add coupon codes to the checkout")
    .tool("ExitPlanMode", { plan: "First the table, then the route" })
    .tool("TodoWrite", { todos })
    .edit("db/coupons.sql", "", "create table")
    .edit("src/broken.js", "a", "b", { failed: true })
    .say("The table is there.")
    .user("Now the route")
    .add({ type: "attachment", attachment: { type: "queued_command", prompt: "keep it case-insensitive" } })
    .tool("Bash", { command: "npm test" }, { output: "2 failing: coupon expired", failed: true })
    .call("Edit", { file_path: "src/route.js", old_string: "old line", new_string: "new line" })
    .add({ type: "queue-operation", operation: "enqueue", content: "and log it" });
  const brief = home.capture().run("rescue");
  const wanted = [
    "branch `coupons`",
    "Add coupon codes to the checkout",
    "> Now the route",
    "Follow-up: keep it case-insensitive",
    "**Cut off**",
  ];
  wanted.push(
    "- Edit `src/route.js`",
    "-old line\n+new line",
    "- and log it",
    "[ ] Wire the route (in progress)",
    "First the table",
    "`db/coupons.sql`",
  );
  wanted.push("`npm test`", "coupon expired", `cd ${home.dir} && claude --resume ${session.id}`);
  for (const text of wanted) expect(brief).toContain(text);
  expect(brief).not.toMatch(/broken\.js|\[ \] Add the table/);
});

test.each([
  ["English", "words and more words ", 6000],
  ["Chinese", "购物车的合计怎么算", 3200],
])("the brief of a long session in %s stays within its budget", (_, words, most) => {
  const home = new Home();
  const session = new Transcript(home);
  const long = words.repeat(400);
  for (let turn = 0; turn < 60; turn++) session.user(`${turn} ${long}`).edit(`/p/file-${turn}.ts`, "", "").say(long);
  const todos = Array.from({ length: 80 }, () => ({ content: long, status: "pending" }));
  session
    .user(long)
    .tool("TodoWrite", { todos })
    .tool("ExitPlanMode", { plan: long })
    .tool("Bash", { command: long }, { output: long, failed: true });
  session.call("Write", { file_path: "/p/last.ts", content: long });
  const brief = home.capture().run("rescue");
  expect(brief.length).toBeLessThan(most);
  expect(brief).toMatch(/## Goal\n\n> 0 [\s\S]*Cut off[\s\S]*file-59[\s\S]*claude --resume/);
});

test("the resume line is safe to paste", () => {
  const home = new Home();
  const cwd = home.path("it's $(touch pwned) `here`; ok");
  fs.mkdirSync(cwd);
  const session = new Transcript(home, { cwd }).turn("one");
  const line = /```+sh\n(.*)/.exec(home.capture().run("rescue", session.id))[1];
  const output = execFileSync("/bin/sh", ["-c", `claude() { pwd; echo "$@"; }; ${line}`], {
    cwd: home.dir,
    encoding: "utf8",
  });
  expect([output, fs.existsSync(home.path("pwned"))]).toEqual([`${cwd}\n--resume ${session.id}\n`, false]);
});

test("rescue takes the last session that died, not a later or a live one", async () => {
  const home = new Home().install();
  const [first, second] = [home.harnessProcess(), home.harnessProcess()];
  const dead = new Transcript(home).turn("dead");
  const ended = new Transcript(home, { at: dead.at }).turn("ended");
  const live = new Transcript(home, { at: ended.at }).turn("live");
  home.fire(dead.payload("Stop"), first);
  home.fire(ended.payload("SessionEnd"));
  home.fire(live.payload("Stop"), second);
  expect(home.json("rescue")[0].session_id).toBe(ended.id);
  await first.kill();
  expect(home.json("rescue")[0]).toMatchObject({ session_id: dead.id, state: "died" });
});
