// In the Codex lab: an agent's uncommitted work is wiped by git, and recovered.

const call = (tool, input) => ({
  calls: [{ name: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` }],
});
const patch = (...lines) => call("apply_patch", ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n"));

export default async function play(t) {
  await t.sh(
    String.raw`printf 'one\r\ntwo\r\nthree\r\n' >dos.txt; printf 'a\n\tb\nc' >bare.txt; seq 50 >old.txt;
    git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -qm start && printf 'Mine\r\n' >notes.txt`,
  );
  await t.start("--no-daemon");
  t.mock.script("Add prices", [
    patch("*** Add File: src/price.js", "+export function price() {", "+\treturn 1;  ", "+}"),
    patch("*** Update File: src/price.js", "@@", "-\treturn 1;  ", "+\treturn '$& €';"),
    patch("*** Update File: dos.txt", "@@", " one", "-two", "+2", "+2b"),
    patch("*** Update File: bare.txt", "@@", " a", "+a2", "*** Delete File: notes.txt"),
    patch("*** Update File: old.txt", "*** Move to: new.txt", "@@", " 20", "-21", "+twenty-one"),
    call("exec_command", {
      cmd: "mkdir -p notes && cd notes && cat > a.md <<'EOF'\n$5\nEOF\ncat >> a.md <<EOF\nmore\nEOF",
    }),
    { text: "All done." },
  ]);
  await t.type("Add prices");
  await t.see(/All done/);
  await t.sleep(1500);
  await t.sh("cp -r . /mnt/out/before && git reset -q --hard && git clean -qfd");
  await t.sh("session-recorder recover --apply --yes --json >/mnt/out/files.json && cp -r . /mnt/out/after");
  await t.sh("session-recorder recover notes.txt --to /mnt/out/earlier");
}
