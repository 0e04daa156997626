import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseLines } from "../support/files.js";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

describe("in transcripts", () => {
  let home: Home;
  const sessions = {};
  const best = (query) => {
    const [hit] = home.attempt(["lookup", "-t", "--json", "--", query]).stdout.split("\n");
    return Object.keys(sessions).find((name) => hit.includes(sessions[name].id));
  };
  afterAll(() => home.remove());
  beforeAll(() => {
    home = new Home({ keep: true });
    const add = (name, days = 10) => {
      sessions[name] = new Transcript(home, { at: daysAgo(days) });
      return sessions[name];
    };
    add("portuguese").turn("Corrija a função de cálculo da promoção", "O papel do usuário foi corrigido.");
    add("cjk").turn("购物车的合计怎么算？请修复parseCart函数", "カートの合計を直しました。");
    add("decoy").turn("合并计划", "计算机");
    add("identifiers").turn("Rename getUserProfile", "And also load_tax_rates in the db.");
    add("tools")
      .user("Ship it")
      .edit("/p/src/main.ts", "", "")
      .tool("Bash", { command: "kubectl rollout" }, { output: "ECONNREFUSED 127.0.0.1:5432", failed: true })
      .say("No.");
    add("punctuation").turn(
      "I don't want a multi-agent a::b setup",
      "The build failure is mended, and Next.js was upgraded.",
    );
    add("old", 40).turn("Tune the cache size");
    add("yesterday", 1).turn("Look at the cache, among other things that take long to say");
    add("latest", 0).turn("Write the changelog");
    home.capture();
  });

  test.each([
    ["funcao de calculo", "portuguese"],
    ["onde mexemos nas PROMOÇÕES?", "portuguese"],
    ["quais papéis corrigimos", "portuguese"],
    ["user profile", "identifiers"],
    ["get_user_profile", "identifiers"],
    ["loadTaxRates", "identifiers"],
    ["getUserProf", "identifiers"],
    ["kubectl", "tools"],
    ["Error: connect ECONNREFUSED 127.0.0.1:5432", "tools"],
    ["why did it fail?", "punctuation"],
    ["when did we touch nextjs again?", "punctuation"],
    ["where is the new chanelog entry?", "latest"],
    ["cache size", "old"],
    ["the cache size yesterday", "yesterday"],
    ["o cache de ontem", "yesterday"],
  ])("%j finds its session", (query, name) => expect(best(query)).toBe(name));

  test.each([
    ["合计", "cjk"],
    ["カート", "cjk"],
    ["parseCart", "cjk"],
    ["车", "cjk"],
    ["db", "identifiers"],
  ])("%j is found, and only where it is", (query, name) => {
    expect(best(query)).toBe(name);
    expect(home.run("lookup", "-t", query, "--json").trim().split("\n")).toHaveLength(1);
  });

  test.each([
    ["don't", "punctuation"],
    ["src/main.ts", "tools"],
    ["multi-agent", "punctuation"],
    ["a::b", "punctuation"],
    ['"', undefined],
    ["NEAR(* NOT ^", undefined],
    ["🙂 %_\\", undefined],
  ])("%j is plain text", (query, name) => {
    expect(home.attempt(["lookup", "-t", query]).status).toBe(0);
    expect(best(query)).toBe(name);
  });

  test.each([
    ["where did we stop?", "latest"],
    ["o que eu estava fazendo", "latest"],
    ["what was I doing yesterday?", "yesterday"],
    ["ontem", "yesterday"],
  ])("%j has no topic, and returns the latest work", (query, name) => expect(best(query)).toBe(name));

  test("a hit is a turn with a score, a snippet and where the match is in it", () => {
    const [hit] = home.json("lookup", "-t", "calculo");
    expect(hit).toMatchObject({
      source: "transcripts",
      score: expect.any(Number),
      snippet: "Corrija a função de cálculo da promoção",
    });
    expect(hit.highlights.map(([start, end]) => hit.snippet.slice(start, end))).toEqual(["cálculo"]);
  });

  test("a query past the limit is a wrong call", () => {
    expect(home.attempt(["lookup", "-t", "x".repeat(10_001)])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("10,000"),
    });
  });
});

describe("in curated memory", () => {
  test("a default lookup never returns a turn, whatever the settings, and points to the flag", () => {
    const home = new Home();
    const session = new Transcript(home).turn("the narwhal decision");
    home.configure({ memoryPaths: ["~/.claude/projects", session.file] });
    expect(home.capture().attempt(["lookup", "narwhal"])).toMatchObject({
      status: 0,
      stdout: "",
      stderr: expect.stringContaining("--source transcripts"),
    });
    home.write("STATE.md", "# Now\nA narwhal.");
    expect(home.json("lookup", "narwhal", "-t", "--source", "memory").map((hit) => hit.source)).toEqual([
      "memory",
      "transcripts",
    ]);
  });

  test("memory is found wherever it sits, by section, with path and line", () => {
    const home = new Home();
    const memory = [
      "shop/.pd/STATE.md",
      "shop/docs/Decisions/001.md",
      "shop/sessions-log.md",
      "shop/api/AGENTS.md",
      "shop/CLAUDE.md",
      "shop/extra/notes.txt",
    ];
    memory.push(`.claude/projects/${home.path("shop").replace(/[^A-Za-z0-9]/g, "-")}/memory/MEMORY.md`);
    for (const file of [...memory, "shop/README.md", "shop/node_modules/x/AGENTS.md"])
      home.write(file, "# Title\nIntro\n\n## Queue\n```\n# code\n```\nWe chose redis.\n");
    home.configure({ memoryPaths: ["extra"] });
    const hits = home.json("lookup", "why redis?", "--project", "shop");
    expect(hits.map((hit) => hit.path).sort()).toEqual(memory.map((file) => home.path(file)).sort());
    expect(hits[0]).toMatchObject({ line: 4, heading: "Title › Queue" });
  });

  test.each([
    ["UTF-8 with a mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
    ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["Windows-1252", (text) => Buffer.from(text, "latin1")],
  ])("a file saved as %s reads the same", (_, save) => {
    const home = new Home();
    home.write("decisions.md", save("# Preço\n\n## Promoção\nA função fica.\n"));
    expect(home.json("lookup", "funcao")).toMatchObject([
      { line: 3, heading: "Preço › Promoção", snippet: "A função fica." },
    ]);
    expect(fs.existsSync(home.store)).toBe(false);
  });

  test("a file that is too large or cannot be read is skipped, and named", () => {
    const home = new Home();
    home.write("STATE.md", "# State\nWe dropped redis.");
    home.write("data/decisions.json", "x".repeat(17 * 2 ** 20));
    fs.symlinkSync("AGENTS.md", home.path("AGENTS.md"));
    const { status, stdout, stderr } = home.attempt(["lookup", "redis"]);
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining("We dropped redis.") });
    expect(stderr).toMatch(/Skipped \S*AGENTS\.md, which cannot be read.*\nSkipped \S*decisions\.json, which is over/);
  });

  test("in a project too large to walk, the current folder and those above it are searched, and the cut is told", () => {
    const home = new Home();
    home.write("mono/.git/HEAD", "ref: refs/heads/main\n");
    for (let count = 0; count < 20_001; count++) fs.mkdirSync(home.path(`mono/p${count}`));
    const memory = ["mono/p9/api/docs/decisions/1.md", "mono/p9/AGENTS.md", "mono/STATE.md"];
    for (const file of memory) home.write(file, "We chose kafka.");
    const from = (folder) => home.attempt(["lookup", "kafka", "--json"], { cwd: home.path(folder) });
    const paths = parseLines(from("mono/p9/api").stdout).map((hit) => hit.path);
    expect(paths.sort()).toEqual(memory.map((file) => home.path(file)).sort());
    expect(from("mono").stderr).toMatch(/over 20,000 folders.*memoryPaths/);
  });

  test("a lookup from a subfolder finds the whole project's memory once, with no note", () => {
    const home = new Home();
    home.write("shop/.git/HEAD", "ref: refs/heads/main\n");
    const memory = ["shop/STATE.md", "shop/api/AGENTS.md", "shop/web/AGENTS.md"];
    for (const file of [...memory, "shop/api/node_modules/x/AGENTS.md"]) home.write(file, "We chose kafka.");
    for (const folder of ["shop/api", "shop/api/node_modules/x"]) {
      const { stdout, stderr } = home.attempt(["lookup", "kafka", "--json"], { cwd: home.path(folder) });
      const paths = parseLines(stdout).map((hit) => hit.path);
      expect({ paths: paths.sort(), stderr }).toEqual({ paths: memory.map((file) => home.path(file)), stderr: "" });
    }
  });

  test("a private key is not split between two sections", () => {
    const home = new Home();
    const edge = (word) => `-----${word} PGP PRIVATE KEY BLOCK-----`;
    const body = "lQdGBF9aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL";
    home.write("STATE.md", `${"word ".repeat(500)}\n${edge("BEGIN")}\n\n${body}\n${edge("END")}\nIt signs releases.`);
    expect(home.run("lookup", "releases", "--json")).toContain("[masked]");
    expect(home.run("lookup", "releases", "--json")).not.toContain(body);
  });

  test("a question with no topic gives the state, then the newest log entry", () => {
    const home = new Home();
    home.write("STATE.md", "# State\nHalfway.");
    home.write("sessions-log.md", "## 2026-03-02\nNewer.\n## 2026-03-01\nOlder.");
    expect(home.json("lookup", "where did we stop?").map((hit) => hit.snippet)).toEqual([
      "Halfway.",
      "Newer.",
      "Older.",
    ]);
  });
});
