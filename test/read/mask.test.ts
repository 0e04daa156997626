import { describe, expect, test } from "vitest";
import { masked, maskText } from "../../lib/read/mask.js";
import { stripControls } from "../../lib/util/controls.js";
import { Home } from "../support/home.js";
import { Transcript } from "../support/transcript.js";
import { fill, isAltered, leaks, readForms } from "./mask-corpus.js";

/** Made up, and joined here so that no scanner takes this file for a leak. */
const RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL";
const KEY = `sk-ant-api03-${RANDOM}`;
const BODY = `MIIEow${RANDOM}${RANDOM}`;
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

test.each([
  ...["sk-proj-", "sk-", "ghp_", "github_pat_", "glpat-", "xoxb-1234-", "AIza", "sk_live_", "npm_", "hf_"].map(
    (prefix) => [`use ${prefix}${RANDOM} now`, RANDOM],
  ),
  [`id AKIA${"IOSFODNN7EXAMPLE"}`, "IOSFODNN7"],
  [`aws_secret_access_key = /${RANDOM}+x`, RANDOM],
  [`eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${RANDOM}`, RANDOM],
  [`${pem("BEGIN")}\n${BODY}\n${BODY}\n${pem("END")}`, RANDOM],
  [`${pem("BEGIN")}\\n${BODY}\\n${pem("END")}`, RANDOM],
  [`1\t${pem("BEGIN")}\n2\t${BODY}\n3\t${BODY}`, RANDOM],
  ["postgres://app:hunter2@db:5432/shop", "hunter2"],
  ["redis://:p@ss@cache", "p@ss"],
  [`https://${RANDOM}@github.com/a/b`, RANDOM],
  ["https://x.test/a?access_token=abc123def&b=1", "abc123def"],
  ["DB_PASSWORD=hunter", "hunter"],
  ["export PGPASSWORD='two words'", "words"],
  ["DB_PASS=a;b,c", "b,c"],
  ["API_TOKEN=abcd", "abcd"],
  ['{"password": "abc"}', "abc"],
  ['{"password":"my secret pass"}', "secret"],
  ['"{\\"password\\": \\"hunter2\\"}"', "hunter2"],
  ["password: hunter", "hunter"],
  ["password = hunter", "hunter"],
  ["  POSTGRES_PASSWORD: postgres\n", ": postgres"],
  ["DB_PASSWORD=my.pass", "my.pass"],
  ["password=correct_horse", "horse"],
  ["password: S3cret(1)!", "S3cret"],
  ['const apiKey = "k9x2m4q7";', "k9x2m4q7"],
  ["Server=db;Password=hunter2;Port=1", "hunter2"],
  ["senha: abc123", "abc123"],
  ["the password is hunter2.", "hunter2"],
  ["mysql -u root -phunter shop", "hunter"],
  ["mysqldump -uroot -p'two words' shop", "words"],
  ["curl -s -u admin:hunter https://x.test", "hunter"],
  ['curl --user "admin:two words" https://x.test', "words"],
  ["psql --password hunter2", "hunter2"],
  ["sshpass -p hunter ssh box", "hunter"],
  ['curl -H "Authorization: Basic YWJjOmRlZg=="', "YWJj"],
  [`-H "X-Api-Key: ${RANDOM}"`, RANDOM],
  ["CREATE USER a IDENTIFIED BY 'hunter'", "hunter"],
  [`\x1b[1mDB_PASSWORD\x1b[0m=hunter2 sk-ant-\x1b[31m${RANDOM}`, /hunter2|aB3d/],
])("masks %j", (text, secret) => {
  expect(maskText(text)).toContain("[masked]");
  expect(maskText(text)).not.toMatch(secret);
});

test.each([
  "commit 3f9a12c4d5e6f708192a3b4c5d6e7f8091a2b3c4, session 839c2f93-589f-432e-b782-f540b711d2d6",
  "sha512-Zx9Kq3LmN8pR2sT6vW0yB4dF7hJ1kM5nQ9rU3wX7zA== toolu_01d3556c0b2654e8898c0872",
  "/home/dev/shop/src/auth/password-reset.ts:12:3 task-runner-configuration-loader-with-long-name",
  "const password = req.body.password;",
  "const token = await getToken();",
  "login(user, password=password)",
  "interface User { password: string; token?: string }",
  "connect({ password: dbPassword, secret: config.secret })",
  "self.password = hash_password(raw)",
  "password = os.environ['DB_PASSWORD']",
  'DB_PASSWORD=$DB_PASSWORD API_KEY="$(cat key)" SECRET=<your secret>',
  'if (password === "") return; max_tokens: 4096, input_tokens=120',
  "PWD=/home/dev/shop OLDPWD=/tmp",
  "mkdir -p src && git push -u origin main && docker run -p 8080:80 -u 1000:1000 app",
  "mysql -u root -p shop",
  "https://example.com:8080/a@b ssh://git@github.com/a/b http://localhost:3000/@vite/client",
  "--- PASS: TestLogin (0.01s) bypass=true",
  "Enter your password: then press Return. The password is required.",
  "Unexpected token: punc",
  `the file starts with ${pem("BEGIN")} and so on`,
])("leaves %j alone", (text) => {
  expect(maskText(text)).toBe(text);
});

const SEED = process.env.SEED ?? "masking";
const inJson = (text) => JSON.stringify({ output: `first line\n${text}` });
const inDiff = (marks) => (text) => text.replace(/^/gm, marks);

describe.each([
  ["as it stands", (text) => text],
  ["between other lines", (text) => `Voilà — 完了:\n\n${text}\n\nThat is all.`],
  ["with CRLF", (text) => `${text}\n`.replaceAll("\n", "\r\n")],
  ["in JSON", inJson],
  ["in JSON in JSON", (text) => inJson(inJson(text))],
  ["with line numbers", (text) => text.replace(/^/gm, "    12→")],
  ["in a diff", inDiff("+")],
  ["in a diff of a diff", inDiff("--")],
])("the corpus %s", (_, wrap) => {
  const mask = (text) => (maskText(wrap(text)) === wrap(text) ? text : maskText(wrap(text)));
  /** A random value now and then reads like words, so a form is judged by the most of five draws. */
  const failing = (name, isWrong) =>
    readForms(name)
      .map(({ form }) => form)
      .filter((form) => [1, 2, 3, 4, 5].filter((draw) => isWrong(form, SEED + draw, mask)).length > 2);

  test("shows no secret", () => expect(failing("secrets", leaks)).toEqual([]));
  test("keeps ordinary text", () => expect(failing("ordinary", isAltered)).toEqual([]));
});

test.each([
  ["DB_PASSWORD_PROD=x\nPORT=1", "DB_PASSWORD_PROD=[masked]\nPORT=1"],
  ["**Password:** hunter2 — é 🙂", "**Password:** [masked] — é 🙂"],
  ['{"a":"é\\u00e9\\nmysql -phunter\\nls"}', '{"a":"é\\u00e9\\nmysql -p[masked]\\nls"}'],
  ["https://x.test/?token=abc123def&page=2", "https://x.test/?token=[masked]&page=2"],
  ["| bob | admin |\n| password | `hunter2` |", "| bob | admin |\n| password | `[masked]` |"],
])("only the secret in %j is hidden", (text, expected) => expect(maskText(text)).toBe(expected));

test("masking what is masked changes nothing", () => {
  const once = readForms("secrets").map(({ form }) => maskText(fill(form, SEED).text));
  expect(once.map(maskText)).toEqual(once);
});

test.each(["curl mysql ", "password=$a(", "value:", "a=", "-eyJ", "\\", " ", "| a ", "://a:", `${pem("BEGIN")}\n`])(
  "a secret is found after a great many %j",
  (piece) => {
    const text = `${piece.repeat(300_000 / piece.length)}\n\nDB_PASSWORD=hunter2`;
    expect(maskText(text).slice(-20)).toBe("DB_PASSWORD=[masked]");
  },
);

describe("structured data", () => {
  const HIDDEN = "[masked]";
  test.each([
    [{ password: "x" }, { password: HIDDEN }],
    [{ db: { apiKey: "abc", pin_password: 123456 } }, { db: { apiKey: HIDDEN, pin_password: HIDDEN } }],
    [{ password: { value: "x" } }, { password: { value: HIDDEN } }],
    [{ env: { MAILER: RANDOM } }, { env: { MAILER: HIDDEN } }],
    [{ headers: { Authorization: "Basic abc" } }, { headers: { Authorization: HIDDEN } }],
    [
      { value: "x", name: "DB_PASSWORD" },
      { value: HIDDEN, name: "DB_PASSWORD" },
    ],
    [
      ["DB_PASSWORD", "x"],
      ["DB_PASSWORD", HIDDEN],
    ],
    [
      ["tool", "--password", "two words", "-v"],
      ["tool", "--password", HIDDEN, "-v"],
    ],
    [
      ["mysql", "-u", "root", "-px", "shop"],
      ["mysql", "-u", "root", `-p${HIDDEN}`, "shop"],
    ],
    [{ content: "#!/bin/sh\nmysql -px shop" }, { content: `#!/bin/sh\nmysql -p${HIDDEN} shop` }],
  ])("%j is masked by its keys and neighbours", (value, expected) => expect(masked(value)).toEqual(expected));

  test.each([
    [{ fingerprint: "3f9a12c4d5e6f708192a3b4c", session_id: RANDOM, key: RANDOM, path: RANDOM, branch: RANDOM }],
    [{ output: "3f9a12c4d5e6f708192a3b4c5d6e7f8091a2b3c4", request: RANDOM, commands: ["mysql", "mkdir -p a"] }],
    [{ password: "$DB_PASSWORD", max_tokens: 4096, secret: true, token: null }],
    [{ name: "DB_HOST", value: "db" }],
    [["username", "password", "email"]],
  ])("%j stays", (value) => expect(masked(value)).toEqual(value));
});

test("no output holds a secret, even where a cut falls inside it, except show --reveal", () => {
  const home = new Home();
  const session = new Transcript(home, { cwd: home.dir });
  for (const length of [0, 70, 85, 100, 115, 250]) {
    session
      .user(`${"deploy ".repeat(50).slice(0, length)} ${KEY} and DB_PASSWORD=hunter2`)
      .say(`${"done ".repeat(length / 5)}with ${KEY}`);
  }
  session.user("deploy again").edit(home.path(".env"), "", `API=${KEY}`).tool("Login", { password: "hunter2" });
  session
    .tool("Bash", { command: `curl -u me:hunter2 x` }, { output: `${"x ".repeat(290)}${KEY}`, failed: true })
    .call("Write", { file_path: "/k", content: KEY });
  home.write("STATE.md", `# Deploy\n${KEY}`);
  home.capture();
  const commands = [
    ["tail"],
    ["sessions"],
    ["show", session.id, "--full", "--diff"],
    ["lookup", "deploy", "--source", "memory,transcripts"],
    ["rescue"],
  ];
  commands.push(["grep", RANDOM.slice(4, 20)], ["grep", "hunter2"], ["blame", ".env", "--diff"]);
  const outputs = [
    ...commands,
    ...commands.map((it) => [...it, "--json"]),
    ["export", session.id, "--full"],
    ["export", session.id, "--format", "html"],
  ];
  for (const command of outputs) {
    const output = home.run(...command);
    expect(output, command.join(" ")).toContain("[masked]");
    expect(output, command.join(" ")).not.toMatch(/aB3d|E6gH|hunter/);
  }
  expect(home.run("show", session.id, "--reveal")).toContain(`${KEY} and DB_PASSWORD=hunter2`);
  expect(home.json("tail")[0].session_id).toBe(session.id);
});

test("a summary that cuts a secret off from what gives it away still hides it", () => {
  const home = new Home();
  new Transcript(home).turn(`${"word ".repeat(19)}postgres://app:hunter2hunter2hunter2hunter2@db/shop`);
  home.capture();
  expect(home.json("tail")[0].summary).toContain("postgres://app:[masked]");
});

test("terminal codes in recorded text never reach the terminal", () => {
  const hostile = "a\x1b[2J\x1b]0;title\x07\x1b]52;c;eA==\x1b\\\x9b31m\u202e\x08\rb";
  expect(stripControls(hostile)).toBe("a\nb");
  const home = new Home();
  const session = new Transcript(home, { cwd: `/p${hostile}`, common: { gitBranch: hostile } });
  session
    .user(`gecko ${hostile}`)
    .edit(`/f${hostile}`, "", hostile)
    .tool(hostile, {}, { output: hostile })
    .say(hostile);
  home.capture();
  const listings = [["tail"], ["sessions"], ["lookup", "-t", "gecko"], ["grep", "gecko"], ["rescue"], ["stats"]].map(
    (it) => [...it, "-a"],
  );
  const commands = [
    ...listings,
    ["show", session.id, "--full", "--reveal"],
    ["blame", `/f${hostile}`, "--diff"],
    ["restore", session.id],
  ];
  for (const command of [
    ...commands,
    ...commands.map((it) => [...it, "--json"]),
    ["export", session.id, "--full"],
    ["forget", session.id],
  ]) {
    const { stdout, stderr } = home.attempt(command);
    expect(stdout, command[0]).not.toBe("");
    expect(
      [..."\x1b\x9b\x07\x08\r\u202e"].filter((code) => (stdout + stderr).includes(code)),
      command[0],
    ).toEqual([]);
  }
});

test("grep hides a value that only its key or its neighbours give away", () => {
  const home = new Home();
  const session = new Transcript(home);
  const inputs = [{ name: "DB_PASSWORD", value: RANDOM }, { args: ["--password", RANDOM] }, { MAILER: RANDOM }];
  for (const input of inputs) session.user("go").tool("Call", input).say("Done.");
  const snippets = home
    .capture()
    .json("grep", RANDOM.slice(0, 8))
    .map((hit) => hit.snippet);
  expect(snippets).toEqual(inputs.map(() => "[masked]"));
});
