import fs from "node:fs";
import http from "node:http";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BROWSER, launchBrowser, startViewer } from "../support/browser.js";
import { Home } from "../support/home.js";
import { scenario } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";

const HOSTILE = `<script>window.pwned = 1</script><img src=x onerror="window.pwned = 1"> ![pixel](http://127.0.0.1:9/pixel.png)
[click](javascript:window.pwned=1) [data](data:text/html,x) [web](https://example.com/"onmouseover="window.pwned=1) </title></style> DB_PASSWORD=hunter2`;

let home: Home;
let url: URL;
let long: Transcript;
let hostile: Transcript;

beforeAll(async () => {
  home = new Home({ keep: true });
  for (const name of ["tools", "subagent-foreground"]) scenario("claude", name).copyTo(home);
  long = new Transcript(home, { cwd: "/long", at: 1.7e12 });
  for (let turn = 0; turn < 2000; turn++) long.turn(`request ${turn}`, `**reply** ${turn}`);
  hostile = new Transcript(home, { cwd: `/<b>p</b>` })
    .user(`gibbon ${HOSTILE}`)
    .edit("/<i>f</i>", "", HOSTILE)
    .tool(HOSTILE, { HOSTILE }, { output: HOSTILE })
    .say(HOSTILE);
  const harness = home.install().harnessProcess();
  home.fire(hostile.payload("Stop"), harness);
  await harness.kill();
  url = await startViewer(home);
});
afterAll(() => home.remove());

function statusOf(target, options) {
  return new Promise((resolve) =>
    http.request(target, options, (response) => resolve(response.resume().statusCode)).end(),
  );
}

test("the server is on loopback, and wants its token, its own host and GET", async () => {
  const api = `${url.origin}/api/sessions`;
  const statuses = [
    statusOf(url),
    statusOf(api + url.search),
    statusOf(url.origin),
    statusOf(api),
    statusOf(`${api}?token=wrong`),
  ];
  statuses.push(
    statusOf(url, { headers: { host: `rebound.test:${url.port}` } }),
    statusOf(url, { method: "POST" }),
    statusOf(`${url.origin}/api/constructor${url.search}`),
  );
  expect([url.hostname, ...(await Promise.all(statuses))]).toEqual([
    "127.0.0.1",
    200,
    200,
    403,
    403,
    403,
    403,
    405,
    404,
  ]);
});

describe.runIf(BROWSER)("in Chromium", () => {
  let browser: Browser;
  let page: Page;
  const requested = [];
  const errors = [];
  const open = (route = "") => page.goto(`${url.origin}/${url.search}#?${route}`);
  const texts = (selector) => expect.poll(() => page.locator(selector).allInnerTexts(), { timeout: 20_000 });

  beforeAll(async () => {
    browser = await launchBrowser();
    page = await browser.newPage();
    page.on("request", (request) => requested.push(request.url())).on("pageerror", (error) => errors.push(error));
  });
  afterAll(() => browser.close());

  async function expectInert() {
    await page.locator("details").evaluateAll((all) => all.map((details) => details.setAttribute("open", "")));
    await page.locator(".tool").first().waitFor();
    const links = await page.locator(".markdown a").evaluateAll((all) => all.map((link) => link.protocol));
    expect([
      await page.evaluate("window.pwned"),
      await page.locator("main :is(script, img, i, [onmouseover])").count(),
      links,
    ]).toEqual([undefined, 0, ["https:"]]);
    expect(await page.locator("main").textContent()).toMatch(/<script>window.pwned[\s\S]*\[masked\]/);
    expect(await page.content()).not.toContain("hunter2");
    expect([requested.filter((it) => !it.startsWith(url.origin) && !it.startsWith("file:")), errors]).toEqual([[], []]);
  }

  test("sessions are listed by project, with those that died marked", async () => {
    await open();
    await texts(".row .badge.died").toEqual(["died"]);
    await page.click(".projects >> text=shop");
    await texts(".row").toHaveLength(2);
  });

  test("search as you type leads, by keyboard, to the turn, its steps, its diff and the file's history", async () => {
    await open();
    await page.keyboard.press("/");
    await page.keyboard.type("documen");
    await texts(".row mark").toEqual(["documented"]);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await texts(".turn:focus > .request").toEqual(["Raise the tax rate to 23% and document it"]);
    await page.keyboard.press("o");
    await page.locator(".tool summary", { hasText: "Edit" }).first().click();
    await texts(".tool[open] .added").toEqual([expect.stringContaining("RATE = 0.23")]);
    await page.click(".files >> text=src/tax.js");
    await texts("main h1").toEqual(["src/tax.js"]);
    await texts(".turn > .request").toHaveLength(2);
  });

  test("a subagent's work is folded into its turn", async () => {
    await open(`id=${scenario("claude", "subagent-foreground").expected[0].session_id}`);
    await page.click(".work > summary");
    await page.click(".subagent > summary");
    await texts(".subagent .tool > summary b").toEqual(["Read", "Edit"]);
  });

  test("a session of 2,000 turns loads only what is near, and each turn has a link", async () => {
    await open(`id=${long.id}`);
    await texts(".markdown strong").toHaveLength(30);
    await page.keyboard.press("G");
    await texts(".turn:focus > .request").toEqual(["request 1999"]);
    await page.keyboard.press("k");
    await page.click(".turn:focus .meta a");
    await page.reload();
    await texts(".turn:focus > .request").toEqual(["request 1998"]);
  });

  test("activity has charts, and the theme follows the system until it is switched", async () => {
    await open("view=activity");
    await texts(".totals b").toEqual(expect.arrayContaining(["4"]));
    expect(await page.locator(".chart rect").count()).toBeGreaterThan(3);
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
    await page.keyboard.press("t");
    expect(await background()).toBe(light);
  });

  test("hostile text stays text, and browsing changes nothing", async () => {
    const before = fs.readFileSync(home.db);
    await open("query=gibbon");
    await page.click(".row");
    await page.locator(".turn").waitFor();
    await expectInert();
    expect(fs.readFileSync(home.db).equals(before)).toBe(true);
  });

  test("an HTML export is one stripControls file with the same rendering", async () => {
    await page.goto(`file://${home.write("export.html", home.run("export", hostile.id, "--format", "html"))}`);
    await expectInert();
    expect(await page.evaluate("getComputedStyle(document.querySelector('.request')).whiteSpace")).toBe("pre-wrap");
  });
});
