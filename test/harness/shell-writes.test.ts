import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { shellWrites, withShellWrites } from "../../lib/harness/shared/shell-writes.js";
import type { Call } from "../../lib/model/events.js";
import { operationsOf } from "../../lib/model/tool-use.js";
import { Home } from "../support/home.js";

test
  .skipIf(process.platform === "win32")
  .each([
    "cat > a <<'EOF'\n$HOME `x` \\$\nEOF",
    "cat <<EOF > a\n\\$HOME \\n 'q' \"q\" \\\\ $ one\\\nline\nEOF",
    'cat >a <<"END"\nEOF\nEND\ncat >> a <<\\END\nmore\nEND',
    "cat > a <<-EOF\n\tone\n\t\ttwo\tthree\n\tEOF",
    "mkdir -p 'd e' && cd 'd e' && cat > a <<EOF && echo done\nx\nEOF",
    "mkdir d; (cd d; cat > a <<EOF\ninner\nEOF\n)\ncat > a <<EOF\nouter\nEOF",
    "tee a b >/dev/null <<EOF\nx\nEOF\ncat <<EOF | tee -a a\ny\nEOF",
    "cat > a 2>/dev/null <<EOF\nEOF",
    "cat > a <<'OUTER'\ncat > b <<EOF\nx\nEOF\nOUTER",
  ])("a here-document gives the bytes that the shell writes: %j", (script) => {
  const folder = new Home().path("shell");
  fs.mkdirSync(folder);
  expect(spawnSync("bash", ["-c", script], { cwd: folder }).status).toBe(0);
  const replayed: Record<string, string> = {};
  for (const it of shellWrites(script, folder))
    if ("content" in it) replayed[it.path] = (it.kind === "append" ? (replayed[it.path] ?? "") : "") + it.content;
  const written = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => path.join(folder, name));
  const files = written.filter((file) => fs.statSync(file).isFile());
  expect(replayed).toEqual(Object.fromEntries(files.map((file) => [file, fs.readFileSync(file, "utf8")])));
});

test("text that the shell expands is a change of unknown content", () => {
  expect(shellWrites("cat > a <<EOF\n$(date)\nEOF", "/p")).toEqual([
    { kind: "unknown", path: "/p/a", hint: "$(date)\n" },
  ]);
});

test.each([
  'cat > "$OUT" <<EOF\nx\nEOF',
  "cat > ~/a <<EOF\nx\nEOF",
  "cd $(mktemp -d) && cat > a <<EOF\nx\nEOF",
  "[ -f a ] || cat > a <<EOF\nx\nEOF",
  "if false; then cat > a <<EOF\nx\nEOF\nfi",
  "cat <<EOF | sort > a\nx\nEOF",
  "cat -n > a <<EOF\nx\nEOF",
  "git commit -m \"$(cat <<'EOF'\ncat > a <<X\nX\nEOF\n)\"",
  "ssh host 'cat > a' <<EOF\nx\nEOF",
])("no write is claimed where its file or its running is in doubt: %j", (script) => {
  expect(shellWrites(script, "/p")).toEqual([]);
});

test("a write stands when a later part of its command fails, but not when the write itself may have", () => {
  const written = (command: string, output: string): string[] => {
    const call: Call = { kind: "call", id: "1", tool: "Bash", target: command, input: {}, commands: [command] };
    const result = { kind: "result", id: "1", outcome: "failed", output } as const;
    return operationsOf({ call: withShellWrites(call, "/p"), result }).map((it) => it.path);
  };
  const write = "cat > a <<EOF\nx\nEOF";
  expect(written(`${write}\nnpm test`, "1 test failed")).toEqual(["/p/a"]);
  expect(written(`${write}\nnpm test`, "bash: a: Permission denied")).toEqual([]);
  expect(written(`npm test && ${write}`, "1 test failed")).toEqual([]);
  expect(written(write, "")).toEqual([]);
});
