import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { filesIn } from "../support/files.js";
import { Transcript } from "../support/transcript.js";
import { Workshop } from "./workshop.js";

const numbered = (count: number): string => Array.from({ length: count }, (_, it) => `line ${it + 1}\n`).join("");

describe("the content", () => {
  test("wiped files come back byte for byte, with the request behind each", () => {
    const shop = new Workshop({ "dos.txt": "\ufeffone\r\ntwo\r\n", "long.txt": numbered(9) });
    shop.claude.user("Add prices");
    shop.write("src/price.js", "let a;\n\treturn 1;");
    shop.edit("src/price.js", "1", "'$& €'");
    shop.edit("dos.txt", "two\n", "2\n2b\n");
    shop.edit("long.txt", "line 5", "five", { withOriginal: false });
    const names = ["src/price.js", "dos.txt", "long.txt"];
    const before = names.map((name) => shop.read(name));
    expect(shop.preview()).toEqual({});
    shop.wipe();
    const lost = { state: "lost", request: "Add prices", fingerprint: shop.turnId("Add prices") };
    expect(shop.preview()).toMatchObject({
      "src/price.js": { ...lost, certainty: "exact" },
      "dos.txt": { ...lost, certainty: "exact" },
      "long.txt": { ...lost, certainty: "rebuilt" },
    });
    expect(shop.attempt("--apply", "--yes").status).toBe(0);
    expect(names.map((name) => shop.read(name))).toEqual(before);
  });

  test("patches, moves and here-documents are replayed on the committed version", () => {
    const shop = new Workshop({
      "old.txt": "a\r\nb\r\n",
      "log.txt": "first\n",
      "twice.py": "def f():\n  x\ndef g():\n  x\n",
    });
    shop.codex(
      "Tidy up",
      "*** Update File: old.txt\n*** Move to: new.txt\n@@\n a\n-b\n+c",
      "*** Update File: twice.py\n@@ def g():\n-  x\n+  y",
      "cat >> log.txt <<EOF\nsecond\nEOF",
      "mkdir d && cd d && cat > n.md <<'EOF'\n$5\nEOF",
    );
    shop.attempt("--apply", "--yes");
    expect(["new.txt", "old.txt", "twice.py", "log.txt", "d/n.md"].map((name) => shop.read(name))).toEqual([
      "a\r\nc\r\n",
      "a\r\nb\r\n",
      "def f():\n  x\ndef g():\n  y\n",
      "first\nsecond\n",
      "$5\n",
    ]);
  });

  test("an edit that a commit has already is not applied twice, and a person's commit in between is kept", () => {
    const shop = new Workshop({});
    shop.claude.user("Start a list");
    shop.write("list.txt", "a\n");
    shop.edit("list.txt", "a\n", "a\nb\n", { withOriginal: false });
    shop.put("list.txt", "mine\na\nb\n");
    shop.claude.at += 5000;
    shop.commit(shop.claude.at);
    shop.claude.user("Go on");
    shop.edit("list.txt", "b\n", "b\nc\n", { withOriginal: false });
    shop.wipe();
    expect(shop.recovered("list.txt")).toMatchObject({ text: "mine\na\nb\nc\n", certainty: "rebuilt", state: "lost" });
  });

  test("edits that git threw away do not return with later ones", () => {
    const shop = new Workshop({ "a.txt": numbered(9) });
    const change = (line: number): string => `*** Update File: a.txt\n@@\n-line ${line}\n+new`;
    shop.codex("Try", change(1), "git checkout -- a.txt", change(5), "git stash && npm test; git stash pop", change(9));
    expect(shop.recovered("a.txt")).toMatchObject({
      text: numbered(9).replace(/line [59]/g, "new"),
      certainty: "rebuilt",
    });
  });

  test("a turn or a time gives the file as it was then, also before any turn touched it", () => {
    const shop = new Workshop({});
    shop.put("notes.txt", "mine\n");
    shop.claude.turn("Hello").user("Rewrite");
    shop.write("notes.txt", "one\n");
    const between = new Date(shop.claude.at + 1).toISOString();
    shop.claude.user("Again");
    shop.edit("notes.txt", "one", "two");
    const at = (...args: string[]): unknown => shop.recovered("notes.txt", ...args).text;
    expect([at("--at", shop.turnId("Rewrite")), at("--at", between), at("--before"), at()]).toEqual([
      "one\n",
      "one\n",
      "one\n",
      "two\n",
    ]);
    expect([at("--at", shop.turnId("Hello")), at("--at", shop.turnId("Rewrite"), "--before")]).toEqual([
      "mine\n",
      "mine\n",
    ]);
    expect(shop.preview("--at", between)).toMatchObject({ "notes.txt": { state: "earlier" } });
    expect(shop.attempt("--at", "nonsense")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--at "nonsense"'),
    });
  });

  test("--session gives a file as that session left it", () => {
    const shop = new Workshop({});
    const first = shop.claude.user("First");
    shop.write("a.txt", "one\n");
    shop.claude = new Transcript(shop.home, { cwd: shop.dir, at: first.at }).user("Second");
    shop.edit("a.txt", "one", "two");
    shop.write("b.txt", "b\n");
    shop.wipe();
    expect(Object.keys(shop.preview("--session", first.id))).toEqual(["a.txt"]);
    expect(shop.recovered("a.txt", "--session", first.id).text).toBe("one\n");
  });

  test("a backup gives the very bytes that were overwritten, and what a command made of a file", () => {
    const [shop, bytes] = [new Workshop({}), Buffer.from("caf\xe9\r\nth\xe9\n", "latin1")];
    shop.put("menu.txt", bytes);
    shop.claude.user("Replace the menu");
    shop.backUp("menu.txt");
    shop.write("menu.txt", "tea\n");
    shop.shell("sed -i s/tea/TEA/ menu.txt");
    shop.put("menu.txt", "TEA\n");
    shop.backUp("menu.txt");
    shop.wipe();
    expect(shop.recovered("menu.txt")).toMatchObject({
      text: "TEA\n",
      certainty: "exact",
      notes: [expect.stringContaining("--before")],
    });
    shop.attempt("menu.txt", "--before", "--apply", "--yes");
    expect(fs.readFileSync(shop.path("menu.txt"))).toEqual(bytes);
  });

  test("reading or backing up a file after the wipe does not hide the work", () => {
    const shop = new Workshop({ "a.txt": "old\n" });
    shop.claude.user("Change it");
    shop.edit("a.txt", "old", "new");
    shop.wipe();
    shop.claude.user("Where did it go?");
    shop.backUp("a.txt");
    shop.look("a.txt");
    expect(shop.recovered("a.txt")).toMatchObject({ text: "new\n", state: "lost", request: "Change it" });
  });

  test("a file that a script cut short is lost, even after the harness has backed up the remains", () => {
    const shop = new Workshop({});
    shop.claude.user("Write");
    shop.write("a.txt", numbered(9));
    shop.shell("python3 mend.py a.txt");
    shop.put("a.txt", "li");
    shop.backUp("a.txt");
    expect(shop.preview()).toMatchObject({ "a.txt": { state: "lost" } });
    expect(shop.recovered("a.txt").text).toBe(numbered(9));
  });

  test("a file that one command removes and writes again is not deleted", () => {
    const shop = new Workshop({});
    shop.codex("Write", "rm a.txt; cat > a.txt <<EOF\nnew\nEOF");
    expect(shop.preview()).toMatchObject({ "a.txt": { state: "lost", certainty: "exact" } });
  });

  test("what the agent deleted, moved or reset away comes back from what it had read", () => {
    const shop = new Workshop({ "tracked.txt": "old\n" });
    const files = { "gone.txt": "mine\n", "from.txt": "moved\n", "tracked.txt": "my work\n" };
    shop.claude.user("Clean up");
    for (const [name, text] of Object.entries(files)) {
      shop.put(name, text);
      shop.look(name);
    }
    shop.edit("from.txt", "moved", "renamed");
    shop.shell("rm gone.txt && mv from.txt to.txt && git reset --hard");
    shop.wipe();
    expect(shop.recovered("gone.txt")).toMatchObject({ text: "mine\n", state: "deleted" });
    expect(shop.recovered("to.txt")).toMatchObject({ text: "renamed\n", state: "lost" });
    expect(shop.recovered("tracked.txt")).toMatchObject({ text: "my work\n", state: "lost" });
  });

  test("the work of a removed worktree is found from the main checkout, and that of a live one is not", () => {
    const shop = new Workshop({});
    for (const name of ["gone", "live"]) {
      const cwd = shop.home.path(name);
      shop.git("worktree", "add", "-q", cwd);
      new Transcript(shop.home, { cwd }).user("Work").tool("Write", { file_path: `${cwd}/${name}.txt`, content: name });
    }
    shop.home.capture();
    shop.git("worktree", "remove", "--force", shop.home.path("gone"));
    expect(Object.keys(shop.preview())).toEqual(["gone.txt"]);
  });
});

describe("the certainty", () => {
  test.each([
    ["sed -i 's/a/b/' src/a.js", true],
    ["cd src && echo x >> a.js", true],
    ["npx prettier --write .", true],
    ["npm run format", true],
    ["npm run lint -- --fix", true],
    ["python3 - <<EOF\nopen('src/a.js', 'w').write('')\nEOF", true],
    ["sed -i s/a/b/ src/*.js", true],
    ["sed -i s/a/b/ other.js; sed -n 1,5p src/a.js", false],
    ["npm test && node src/a.js && git add src/a.js && grep -i x src/a.js > out.txt", false],
    ["npx prettier --check . && cd /elsewhere && npm run format", false],
  ])("after %j it is in doubt: %s", (command, isInDoubt) => {
    const shop = new Workshop({});
    shop.claude.user("Write");
    shop.write("src/a.js", "a\n");
    shop.claude.user("Next");
    shop.shell(command);
    const expected = isInDoubt
      ? { certainty: "partial", later_commands: [command] }
      : { certainty: "exact", later_commands: [] };
    expect(shop.preview("src/a.js")["src/a.js"]).toMatchObject(expected);
  });

  test("a diff that git printed settles what a formatter did, unless it is cut short", () => {
    const shop = new Workshop({ "a.txt": numbered(20) });
    shop.claude.user("Edit");
    shop.edit("a.txt", "line 2\n", "two\n");
    shop.put("a.txt", shop.read("a.txt").replace("line 18", "  line 18"));
    const [formatted, diff] = [shop.read("a.txt"), shop.git("diff")];
    shop.wipe();
    shop.shell("make fmt && git diff | head -12", diff.split("\n").slice(0, 12).join("\n"));
    expect(shop.recovered("a.txt")).toMatchObject({ certainty: "partial" });
    shop.shell("git diff", diff);
    expect(shop.recovered("a.txt")).toMatchObject({ certainty: "exact", text: formatted });
  });

  test("a part that was read shows a change that no edit made", () => {
    const shop = new Workshop({ "a.txt": numbered(30) });
    shop.put("a.txt", numbered(30).replace("line 10\n", "line 10\nmine\n"));
    shop.claude.user("Edit");
    shop.look("a.txt", 5, 12);
    shop.edit("a.txt", "line 20", "twenty", { withOriginal: false });
    const text = shop.read("a.txt");
    shop.wipe();
    expect(shop.recovered("a.txt")).toMatchObject({ certainty: "partial", text });
  });

  test("an edit that fits nothing is partial, and a folder without git says so", () => {
    const shop = new Workshop();
    shop.put("a.txt", "one\ntwo\n");
    shop.put("b.txt", "one\n");
    const change = (name: string, line: string): string =>
      `*** Update File: ${name}\n@@\n-${line}\n+new ${line.length}`;
    shop.codex("Edit", change("a.txt", "one"), change("a.txt", "absent"), change("b.txt", "one"), change("c.txt", "x"));
    expect(shop.recovered("a.txt")).toMatchObject({ certainty: "partial", text: "new 3\ntwo\n" });
    expect(shop.recovered("b.txt")).toMatchObject({ certainty: "rebuilt", text: "new 3\n" });
    const { status, stderr } = shop.attempt("c.txt", "--to", "out");
    expect([status, stderr]).toEqual([1, expect.stringMatching(/not a git repository[\s\S]*could not be rebuilt/)]);
  });
});

describe("putting back", () => {
  test("lost work comes first, and what a person changed or committed is left alone unless it is named", () => {
    const shop = new Workshop({});
    shop.claude.user("Write");
    for (const name of ["lost", "committed", "changed"]) shop.write(name, `${name} by the agent\n`);
    fs.rmSync(shop.path("lost"));
    shop.put("changed", "mine\n");
    shop.commit();
    shop.git("rm", "-q", "committed");
    expect(Object.values(shop.preview()).map((it) => it.state)).toEqual(["lost", "changed", "committed"]);
    expect(shop.attempt("--apply")).toMatchObject({ status: 1, stderr: expect.stringContaining("--yes") });
    expect(fs.existsSync(shop.path("lost"))).toBe(false);
    shop.attempt("--apply", "--yes");
    expect([shop.read("lost"), shop.read("changed"), fs.existsSync(shop.path("committed"))]).toEqual([
      "lost by the agent\n",
      "mine\n",
      false,
    ]);

    fs.chmodSync(shop.path("changed"), 0o750);
    const { mode } = fs.statSync(shop.path("changed"));
    shop.attempt("changed", "--apply", "--yes");
    expect([shop.read("changed"), fs.statSync(shop.path("changed")).mode]).toEqual(["changed by the agent\n", mode]);
    const copies = filesIn(shop.home.path(".pd/recorder/replaced"));
    expect(copies.map((name) => shop.home.read(`.pd/recorder/replaced/${name}`))).toEqual(["mine\n"]);
  });

  test.skipIf(process.platform === "win32")(
    "nothing is written outside the project, in .git, or through a link",
    () => {
      const shop = new Workshop({});
      const outside = shop.home.path("outside");
      shop.home.write("outside/kept", "");
      shop.claude.user("Write");
      for (const name of ["../outside/a", "linked/b", "link", "dangling", ".git/hooks/pre-commit", "fine"])
        shop.claude.tool("Write", { file_path: `${shop.dir}/${name}`, content: "x" });
      for (const folder of [shop.dir, shop.home.path("out")]) {
        fs.mkdirSync(folder, { recursive: true });
        for (const [name, target] of Object.entries({ linked: "", link: "/kept", dangling: "/new" }))
          fs.symlinkSync(outside + target, `${folder}/${name}`);
      }
      expect([shop.attempt("--to", "../out").status, shop.attempt("--apply", "--yes").status]).toEqual([1, 1]);
      expect([filesIn(outside), shop.home.read("outside/kept")]).toEqual([["kept"], ""]);
      expect([
        shop.read("fine"),
        shop.home.read("out/fine"),
        fs.existsSync(shop.path(".git/hooks/pre-commit")),
      ]).toEqual(["x", "x", false]);
      expect(shop.attempt("../outside/a")).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("lies outside"),
      });
    },
  );

  test("--to replaces nothing, and writes secrets that the listing masks", () => {
    const [shop, secret] = [new Workshop({}), `ghp_${"a1B2c3".repeat(6)}`];
    shop.claude.user(`Use ${secret}`);
    shop.write(".env", `TOKEN=${secret}\n`);
    shop.shell(`echo ${secret} >> .env`);
    shop.put(".env", "mine\n");
    expect(shop.attempt("--to", ".")).toMatchObject({ status: 1, stdout: expect.not.stringContaining(secret) });
    expect(shop.read(".env")).toBe("mine\n");
    const { text, ...row } = shop.recovered(".env");
    expect([text, JSON.stringify(row).includes(secret)]).toEqual([`TOKEN=${secret}\n`, false]);
  });

  test("a binary file and an unrecorded one each say why there is nothing", () => {
    const shop = new Workshop({ "logo.png": Buffer.from([137, 80, 0, 1]) });
    shop.claude.user("Look").tool("Read", { file_path: shop.path("logo.png") });
    expect(shop.attempt("logo.png")).toMatchObject({
      status: 0,
      stdout: "",
      stderr: expect.stringContaining("binary file"),
    });
    expect(shop.attempt("never.txt")).toMatchObject({
      status: 0,
      stdout: "",
      stderr: expect.stringContaining("no content of never.txt"),
    });
  });
});
