// Gemini CLI: no work and no typed word goes missing.
import { createHash, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { Home } from "../support/home.js";

let clock = Date.now() - 3_600_000;
function message(type, content, more) {
  clock += 1000;
  return { id: randomUUID(), timestamp: new Date(clock).toISOString(), type, content, ...more };
}
const said = (text) => message("user", [{ text }]);
const replied = (text, ...toolCalls) => message("gemini", text, { model: "m", toolCalls });
const tool = (name, args, output = "") => ({
  id: randomUUID(),
  name,
  args,
  status: "success",
  result: [{ functionResponse: { response: { output } } }],
});

function recorded(...records) {
  const home = new Home();
  home.write(".gemini/tmp/p/.project_root", "/p");
  const lines = [{ sessionId: randomUUID(), projectHash: "x" }, ...records].map(
    (record) => `${JSON.stringify(record)}\n`,
  );
  home.write(".gemini/tmp/p/chats/session-2026-01-01T00-00-abcdef01.jsonl", lines.join(""));
  return home.capture();
}

test("messages that only a list holds are read, and those that it repeats or copies are not", () => {
  const [first, second] = [
    [said("one"), replied("First.")],
    [said("two"), replied("Second.")],
  ];
  const compressed = [said("<state_snapshot>so far</state_snapshot>"), said("two"), replied("Second.")];
  const lists = [first, [...first, ...second], [...first, ...second], compressed, [...compressed, said("three")]];
  expect(recorded(...lists.map((messages) => ({ $set: { messages } }))).requests()).toEqual(["one", "two", "three"]);
});

test("a typed answer and feedback on a plan are follow-ups, and a picked answer is found", () => {
  const questions = [
    { question: "Which store?", type: "text" },
    { question: "Mode?", options: [{ label: "Narwhal" }] },
  ];
  const asked = tool("ask_user", { questions }, '{"answers":{"0":"a plain file","1":"Narwhal"}}');
  const plan = tool("exit_plan_mode", {}, "Plan rejected. User feedback: too big\n\nThe plan is stored at: /p/plan.md");
  expect(recorded(said("one"), replied("", asked, plan)).json("lookup", "-t", "-a", "narwhal")).toMatchObject([
    { followups: ["a plain file", "too big"] },
  ]);
});

test("inlined files are not part of a request, work without one is a turn, and git names the branch", () => {
  const commit = tool("run_shell_command", { command: "git commit -m x" }, "Output: [tax 8e4c21c] x");
  const home = recorded(replied("", commit), said("explain @a.ts\n--- Content from referenced files ---\nlet a;"));
  expect(home.turns()).toMatchObject([
    { request: "", commands: ["git commit -m x"], branch: "tax" },
    { request: "explain @a.ts", branch: "tax" },
  ]);
});

test("a chat that names its folder only by a hash is found from that folder, and stays there", () => {
  const home = new Home();
  const projectHash = createHash("sha256").update("/srv/shop").digest("hex");
  const messages = [said("one"), replied("Done.", tool("write_file", { file_path: "a.ts" }))];
  home.write(
    `.gemini/tmp/${projectHash}/chats/session-2026-01-01T00-00-abcdef01.json`,
    JSON.stringify({ sessionId: "s", projectHash, messages }),
  );
  expect(home.capture().json("tail", "--project", "/srv/other")).toEqual([]);
  expect(home.json("tail", "--project", "/srv/shop")).toMatchObject([{ files: ["/srv/shop/a.ts"] }]);
  home.run("rebuild");
  expect(home.turns()).toMatchObject([{ project: "/srv/shop" }]);
});
