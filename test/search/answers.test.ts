import { describe, expect, test } from "vitest";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

const ERROR = "listen tcp6 [::1]:0: bind: operation not permitted";
const requests = (home: Home, ...args: string[]): string[] => home.json("lookup", ...args).map((hit) => hit.request);
const run = (session: Transcript, command: string, error?: string): Transcript =>
  session.tool("Bash", { command }, error ? { output: error, failed: true } : {});

describe("a hit", () => {
  test("names its session, title and branch, the turn that answers, and a second that nearly does", () => {
    const home = new Home();
    const session = new Transcript(home, { common: { gitBranch: "no-force" } })
      .turn("Tidy the command line")
      .turn("Remove the force flag", "Removed, because it lost data.")
      .turn("Update the changelog")
      .turn("Is the force flag still in the usage text?", "No.");
    const [, answer, , other] = home.capture().turns();
    expect(home.json("lookup", "-t", "force flag lost data")).toMatchObject([
      { fingerprint: answer.fingerprint, title: "Tidy the command line", branch: "no-force" },
    ]);
    const text = home.run("lookup", "-t", "force flag");
    expect(text).toContain(`session ${session.id.slice(0, 8)}  Tidy the command line  no-force`);
    for (const turn of [answer, other]) expect(text).toContain(turn.fingerprint.slice(0, 8));
    expect(text).toContain("because it lost data");
  });

  test("is found by its session's latest title, a recap or a commit, and a forgotten title leaves no trace", () => {
    const home = new Home();
    const session = run(new Transcript(home).user("go on"), "./ship")
      .tool("Bash", { command: "git commit -F m" }, { output: "[main 8e4c21c] Round half up\n 1 file changed" })
      .say("Done.")
      .add({ type: "system", subtype: "away_summary", content: "Renaming the pelican option." });
    const rename = (customTitle: string): Home => {
      session.raw(`${JSON.stringify({ type: "custom-title", customTitle, sessionId: session.id })}\n`);
      return home.capture();
    };
    for (const word of ["walrus", "pelican", "8e4c21c", "half"])
      expect(requests(rename("walrus"), "-t", word), word).toEqual(["go on"]);
    expect(requests(rename("zyzzyva"), "-t", "walrus")).toEqual([]);
    expect(requests(home, "-t", "zyzzyva")).toEqual(["go on"]);
    home.run("forget", session.id, "--yes");
    expect(home.filesHolding("zyzzyva")).toEqual([]);
  });
});

describe("an error message", () => {
  test("gives the failing command, what was done about it, and the pass in a later turn", () => {
    const home = new Home();
    const session = new Transcript(home).user("run the tests");
    run(session, "go test ./...", `${"ok  some/package\n".repeat(90)}panic: ${ERROR}\n${"goroutine 1\n".repeat(90)}`);
    session.say("They fail.").user("mend it").edit(home.path("server.go"), "a", "b");
    for (const command of ["cat server.go", "go test ./... | tail -1", "make certs", "cd /p && go test ./... 2>&1"])
      run(session, command);
    session.say("Mended.");
    const [, mended] = home.capture().turns();
    expect(home.json("lookup", "-t", ERROR)[0].failure).toMatchObject({
      command: "go test ./...",
      snippet: expect.stringContaining(ERROR),
      passed: {
        fingerprint: mended.fingerprint,
        command: "cd /p && go test ./... 2>&1",
        is_same_command: true,
        files: [home.path("server.go")],
        commands: ["go test ./... | tail -1", "make certs"],
      },
    });
    expect(home.run("lookup", "-t", ERROR)).toMatch(
      /failed +go test[\s\S]*error .*not permitted[\s\S]*changed +server.go[\s\S]*ran +make certs\n +passed +cd \/p/,
    );
  });

  test.each([
    ["only another command passed", "git status", "no pass of this command is recorded"],
    ["the same wrapper ran something else", "mise exec -- gofmt -w .", "no pass of this command is recorded"],
    ["the command passed without its wrapper", "CGO=0 go test ./...", "passed   CGO=0 go test ./...\n"],
    ["a pipe hides the exit code", "go test ./... | tail", "no pass of this command is recorded"],
    ["the command passed with other arguments", "go test ./cart", "go test ./cart (a similar command)"],
  ])("claims no more than the record shows where %s", (_, later, said) => {
    const home = new Home();
    run(run(new Transcript(home).user("test"), "mise exec -- go test ./...", ERROR), later).say("Done.");
    expect(home.capture().run("lookup", "-t", ERROR)).toContain(said);
  });

  test("is masked in every command, before any is cut", () => {
    const home = new Home();
    const secret = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
    const command = `deploy ${"x ".repeat(90)}--token ${secret}`;
    const session = run(new Transcript(home).user("ship"), command, `${ERROR} for ${secret}`);
    run(run(session, `login --token ${secret}`), command).say("Done.");
    const output = home.capture().run("lookup", "-t", ERROR) + home.run("lookup", "-t", ERROR, "--json");
    expect(output).toContain("login --token [masked]");
    expect(output).not.toContain("ghp_a1");
  });
});

describe("narrowing and paging", () => {
  function history(): { home: Home; long: Transcript } {
    const home = new Home();
    const long = new Transcript(home).turn("retry one").turn("nothing").turn("retry two");
    const other = new Transcript(home, { common: { gitBranch: "cart" } });
    other.user("retry the cart").edit(home.path("src/cart.js"), "a", "b").say("Done.");
    return { home: home.capture(), long };
  }

  test("--session gives that session's turns, from any folder", () => {
    const { home, long } = history();
    const found = requests(home, "retry", "--session", long.id.slice(0, 8), "--project", "/elsewhere");
    expect(found).toEqual(["retry two", "retry one"]);
    expect(home.attempt(["lookup", "retry", "--session", "nope"]).status).toBe(1);
    expect(home.attempt(["lookup", "retry", "--session", long.id, "--source", "memory"]).status).toBe(2);
  });

  test("--branch and --file keep to their turns, and count the others", () => {
    const { home } = history();
    for (const filter of [
      ["--branch", "cart"],
      ...["src/cart.js", "cart.js", "src", home.path("src")].map((it) => ["--file", it]),
    ]) {
      expect(requests(home, "-t", "retry", ...filter), filter.join(" ")).toEqual(["retry the cart"]);
      expect(home.attempt(["lookup", "retry", ...filter]).stderr).toContain(`by ${filter[0]}: 2 matching turns`);
    }
    expect(requests(home, "retry", "--file", "art.js")).toEqual([]);
    expect(requests(home, "retry", "--file", "cart.js", "--branch", "main")).toEqual([]);
  });

  test("--file starts from --project, which need not exist any more", () => {
    const home = new Home();
    new Transcript(home, { cwd: "/gone" })
      .user("retry")
      .edit("/gone/src/a.js", "a", "b")
      .say("Done.")
      .turn("retry again");
    for (const file of ["/gone/src/a.js", "src"])
      expect(requests(home.capture(), "retry", "--project", "/gone", "--file", file)).toEqual(["retry"]);
  });

  test("a page says how many hits follow, and the next page has them", () => {
    const { home } = history();
    const page = (number: string): string[] => requests(home, "-t", "retry", "-n", "1", "--page", number);
    expect(home.attempt(["lookup", "-t", "retry", "-n", "1"]).stderr).toContain("1 more hit: add --page 2");
    expect([...page("1"), ...page("2"), ...page("3")]).toEqual(requests(home, "-t", "retry"));
  });
});

describe("dates", () => {
  test.each([
    ["2025-03-02", ["second"]],
    ["2 March 2025", ["second"]],
    ["March 2025", ["twentieth", "second"]],
    ["2025-03", ["twentieth", "second"]],
    ["march", ["twentieth", "second"]],
    ["março de 2025", ["twentieth", "second"]],
    ["may", ["in the spring"]],
    ["what did we do in March 2025?", ["twentieth", "second"]],
  ])("%j lists that period's work", (query, expected) => {
    const home = new Home();
    const days = { second: [2, 2], twentieth: [2, 20], "in the spring": [4, 3] };
    for (const [request, [month, day]] of Object.entries(days))
      new Transcript(home, { at: new Date(2025, month, day, 12).getTime() }).turn(request);
    expect(requests(home.capture(), "-t", query)).toEqual(expected);
  });

  test.each([
    [2, 0],
    [60, 1],
  ])("a period does not hide the exact match of %i days ago", (days, place) => {
    const home = new Home();
    const exact = new Transcript(home, { at: daysAgo(days) }).turn("the coupon code is rounded");
    for (let count = 0; count < 12; count++) {
      new Transcript(home, { at: daysAgo(1) }).turn("the coupon code is printed");
      new Transcript(home, { at: daysAgo(90) }).turn("the total is rounded");
    }
    const hits = home.capture().json("lookup", "-t", "coupon code rounded yesterday");
    expect(hits.findIndex((hit) => hit.session_id === exact.id)).toBe(place);
  });
});

test("an agent's shell does not find the turn that it runs in, but a person finds a turn that was cut off", () => {
  const home = new Home();
  const session = new Transcript(home).turn("Add coupons", "Added, with the code ZEBRA10.");
  session.user("What was the coupon code?");
  const first = (env = {}): string =>
    JSON.parse(home.attempt(["lookup", "-t", "coupon code", "--json"], { env }).stdout).request;
  home.capture();
  expect(first()).toBe("What was the coupon code?");
  expect(first({ CLAUDE_CODE_SESSION_ID: session.id })).toBe("Add coupons");
  session.call("Bash", { command: 'session-recorder lookup -t "coupon code"' });
  home.capture();
  expect(first()).toBe("Add coupons");
});

test("show names a turn's neighbours, and begins a long session with its outline", () => {
  const home = new Home();
  const session = new Transcript(home);
  for (let turn = 0; turn < 12; turn++) session.turn(`step ${turn}`, `Result ${turn}.`);
  const turns = home.capture().turns();
  const ids = turns.map((turn) => turn.fingerprint.slice(0, 8));
  expect(home.run("show", ids[5])).toMatch(new RegExp(`before +${ids[4]} .*step 4.*\nafter +${ids[6]} .*step 6`));
  expect(home.run("show", ids[0])).not.toContain("before");
  expect(home.run("show", ids[11])).not.toContain("after");
  const outline = home.run("show", session.id, "--outline");
  expect(outline.match(/^\w{8}(?= .*step \d+ → Result)/gm)).toEqual(ids);
  expect(home.run("show", session.id).slice(0, outline.length)).toBe(outline);
});
