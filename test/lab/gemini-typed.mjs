// In the Gemini CLI lab: one typed answer, and one that is picked.
export default async function play(t) {
  const options = ["Fast", "Safe"].map((label) => ({ label, description: "a mode" }));
  const questions = [
    { header: "Store", question: "Which store?", type: "text" },
    { header: "Mode", question: "Which mode?", type: "choice", options },
  ];
  await t.start();
  t.mock.script("Pick a store", [{ calls: [{ name: "ask_user", args: { questions } }] }, { text: "Noted." }]);
  await t.type("Pick a store");
  await t.see(/Which store/);
  for (const keys of [["-l", "keep it in one file"], ["Enter"], ["Enter"], ["Enter"]]) {
    await t.sleep(1200);
    t.keys(...keys);
  }
  await t.see(/Noted/);
  await t.quit();
  await t.sh("session-recorder tail --json >/mnt/out/turns.json");
}
