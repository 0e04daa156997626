// In the Claude Code lab: an agent's uncommitted work is wiped by git, and recovered.

const file = (name) => `/home/dev/shop/${name}`;
const use = (tool, input) => ({ tools: [[tool, input]] });
const read = (name) => use("Read", { file_path: file(name) });
const write = (name, content) => use("Write", { file_path: file(name), content });
const edit = (name, old_string, new_string) => use("Edit", { file_path: file(name), old_string, new_string });

export default {
  files: {
    "dos.txt": "one\r\ntwo\r\nthree\r\n",
    "marked.cs": "\ufeffclass A {\r\n\tint a;\r\n}",
    "big.txt": Array.from({ length: 1500 }, (_, line) => `\tline ${line} of a long file\n`).join(""),
  },
  replies: [
    [
      "Add prices",
      write("src/price.js", "export function price() {\n\treturn 1;  \n}"),
      edit("src/price.js", "return 1;", "return '$& €';"),
      read("dos.txt"),
      edit("dos.txt", "two\n", "2\n2b\n"),
      read("marked.cs"),
      edit("marked.cs", "int a;", "int a;\n\tint b;"),
      read("big.txt"),
      edit("big.txt", "\tline 700 of a long file", ""),
      read("notes.txt"),
      write("notes.txt", "The agent's notes\n"),
      use("Bash", { command: "mkdir docs && cd docs && cat > a.md <<'EOF'\n$5\nEOF\ncat >> a.md <<EOF\nmore\nEOF" }),
      "Done.",
    ],
    [
      "Raise the rate",
      read("src/tax.js"),
      edit("src/tax.js", "0.2", "0.23"),
      use("Bash", { command: "sed -i s/RATE/TAX/ /home/dev/shop/src/tax.js" }),
      "Raised.",
    ],
    ["Thanks", "Welcome."],
  ],
  steps: [
    ["sh", "git add -A && git commit -qm start && printf 'My own notes\\r\\n' >notes.txt"],
    ["start"],
    ["ask", "Add prices"],
    ["ask", "Raise the rate"],
    ["ask", "Thanks"],
    ["exit"],
    ["sh", "cp -r . /mnt/out/before && git reset -q --hard && git clean -qfd && rm -r ~/.claude/file-history"],
    ["sh", "session-recorder recover --apply --yes --json >/mnt/out/files.json && cp -r . /mnt/out/after"],
    ["sh", "session-recorder recover notes.txt --before --to /mnt/out/earlier"],
  ],
};
