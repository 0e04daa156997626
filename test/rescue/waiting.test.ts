// Which session a rescue takes, and who is told.
import { expect, test } from "vitest";
import { git, repository } from "../capture/git.js";
import { parseLines } from "../support/files.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

let clock = Date.now() - 3_600_000;

function started(home, cwd = home.dir, at = undefined) {
  clock += 20_000;
  const [session, process] = [new Transcript(home, { cwd, at: at ?? clock }), home.harnessProcess()];
  return Object.assign(session, process, { said: home.fire(session.payload("SessionStart"), process) });
}

async function killed(home, cwd, request = "migrate") {
  const session = started(home, cwd).user(request).call("Bash", { command: "migrate" });
  await session.kill();
  return session;
}

const end = (home, session) => home.fire(session.payload("SessionEnd"), session);
const taken = (home, cwd = home.dir) => parseLines(home.attempt(["rescue", "--json"], { cwd }).stdout)[0].session_id;
const skill = (home, session, input = "") =>
  home.attempt(["rescue", "--skill"], { input, cwd: session.cwd, env: { CLAUDE_CODE_SESSION_ID: session.id } }).stdout;

test("each worktree gets its own session, the brief names the others, and every death is announced once", async () => {
  const home = new Home().install();
  const main = repository(home, "shop");
  const sessions = ["alpha", "beta", "gamma"].map((name) => {
    git(home, main, "worktree", "add", "-q", home.path(name));
    return started(home, home.path(name)).user(name).call("Bash", { command: "x" });
  });
  for (const session of sessions) await session.kill();
  const ids = sessions.map(({ id }) => id.slice(0, 8));
  const [first, second] = [started(home, main).said.systemMessage, started(home, main).said];
  expect([ids.filter((id) => first.includes(id)), second]).toEqual([ids, undefined]);
  expect([...sessions.map(({ cwd }) => taken(home, cwd)), taken(home, main)]).toEqual(
    [...sessions, sessions[2]].map(({ id }) => id),
  );
  expect(home.run("rescue", ids[0])).toMatch(
    new RegExp(`wait for a rescue[\\s\\S]*${ids[2]}\`: died[\\s\\S]*${ids[1]}`),
  );
});

test("a session that stopped on a usage limit is announced and taken", () => {
  const home = new Home().install();
  const session = started(home).user("add coupons");
  session.assistant(
    [{ type: "text", text: "API Error: 429 usage limit reached" }],
    { model: "<synthetic>" },
    { isApiErrorMessage: true },
  );
  end(home, session);
  const next = started(home).turn("other work");
  end(home, next);
  expect(next.said.systemMessage).toContain("stopped on an API error");
  expect(home.run("rescue")).toContain("**Stopped by an API error**: `API Error: 429 usage limit reached`");
});

test.each([
  ["/rescue", (home, session) => skill(home, session)],
  ["/rescue in a sandbox, which can write nothing down", (_, session) => session.turn("/rescue")],
  [
    "a person who read the brief and went on",
    (home) => expect([taken(home), taken(home)]).toEqual([taken(home), taken(home)]),
  ],
  [
    "a resume",
    (home, _, dead) => {
      const process = home.harnessProcess();
      for (const event of ["SessionStart", "SessionEnd"]) home.fire(dead.payload(event, { source: "resume" }), process);
      return process.kill();
    },
  ],
])("a crash does not come back after %s", async (_, dealWith) => {
  const home = new Home().install();
  const dead = await killed(home);
  const next = started(home, home.dir, Date.now() + 5000);
  await dealWith(home, next, dead);
  end(home, next.turn("finish it"));
  expect(taken(home)).toBe(next.id);
  expect(home.run("rescue")).not.toMatch(/wait for a rescue|> \/rescue/);
});

test("a crash that nobody has looked at goes before later sessions", async () => {
  const home = new Home().install();
  const dead = await killed(home);
  end(home, started(home).turn("other work"));
  started(home).turn("still running");
  expect([taken(home), taken(home)]).toEqual([dead.id, dead.id]);
});

test("/rescue takes an id, never the session that asks, and gives a brief once", async () => {
  const home = new Home().install();
  const [older, newer] = [await killed(home, home.dir, "older work"), await killed(home, home.dir, "newer work")];
  const asker = started(home).turn("hello");
  expect(skill(home, asker, "and don't $(stop)\n")).toContain("newer work");
  expect(skill(home, asker)).toMatch(
    new RegExp(`^The record of session ${newer.id.slice(0, 8)} is already[\\s\\S]*/rescue ${older.id.slice(0, 8)}`),
  );
  expect(skill(home, asker, `${older.id} please\n`)).toContain("older work");
  expect(skill(home, asker, older.id)).toContain("already in this conversation");
  expect(skill(home, asker, "0000dead")).toContain("No session or turn has the id");
});

test("after --recall has given the brief, /rescue does not give it again", async () => {
  const home = new Home().install("--recall");
  await killed(home);
  const asker = started(home);
  expect(asker.said.hookSpecificOutput.additionalContext).toContain("migrate");
  expect(skill(home, asker)).toContain("already in this conversation");
});

test.each([[[]], [["--recall"]]])(
  "after a compaction, a session gets its own requests back once (install %j)",
  (options) => {
    const home = new Home().install(...options);
    const request = "Add coupons.\n\n- keep  ZEBRA10\n- no rounding";
    const session = started(home, home.dir, Date.now() - 60_000)
      .user(request)
      .edit("a.js", "x", "y");
    session.tool("Bash", { command: "git commit -am x" }, { output: "[main 8e4c21c] Add coupons" }).say("Done.");
    session.user("Summary: coupons were added", { isCompactSummary: true });
    const given = home.fire(session.payload("SessionStart", { source: "compact" }), session)?.hookSpecificOutput
      .additionalContext;
    expect(given === undefined).toBe(options.length === 0);
    expect(given ?? skill(home, session)).toMatch(
      /> Add coupons\.\n>\n> - keep {2}ZEBRA10\n> - no rounding[\s\S]*8e4c21c[\s\S]*`a\.js`/,
    );
    expect(skill(home, session)).toContain("already in this conversation");
    expect(home.run("show", session.id, "--full")).toContain("Summary: coupons were added");
  },
);
