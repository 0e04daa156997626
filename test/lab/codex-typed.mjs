// In the Codex lab: a goal, an answer to a question, and an import of two Claude Code sessions.
export default async function play(t) {
  const script = (input) => ({ name: "exec", input });
  const patch = JSON.stringify("*** Begin Patch\n*** Add File: import.js\n+x\n*** End Patch\n");
  await t.start("--no-daemon");

  t.mock.script("port the importer", [
    { calls: [script(`text(await tools.apply_patch(${patch}))`)] },
    { text: "Half way." },
    { hang: true },
  ]);
  await t.type("/goal port the importer");
  await t.until("the goal's second task", () => t.mock.hanging);
  t.keys("Escape");
  await t.sleep(1500);
  await t.type("/goal clear");
  await t.sleep(1500);

  await t.type("/plan");
  await t.sleep(1500);
  const options = ["SQLite", "Redis"].map((label) => ({ label, description: "a store" }));
  const questions = [{ id: "store", header: "Store", question: "Which store?", options }];
  t.mock.script("Pick a store", [{ calls: [{ name: "request_user_input", args: { questions } }] }, { text: "Noted." }]);
  await t.type("Pick a store");
  await t.see(/Which store/);
  for (const keys of [["Tab"], ["-l", "keep it in one file"], ["Enter"]]) {
    await t.sleep(1000);
    t.keys(...keys);
  }
  await t.see(/Noted/);

  await t.sh(
    "mkdir ~/.claude && cp -r --no-preserve=mode /mnt/src/fixtures/claude/{tools,multi-turn}/home/.claude/projects ~/.claude",
  );
  await t.type("/import");
  await t.see(/Import selected/);
  await t.sleep(1000);
  t.keys("Enter");
  await t.see(/Import finished/);
  await t.sh("session-recorder tail --harness codex --limit 99 --json >/mnt/out/turns.json");
}
