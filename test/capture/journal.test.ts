// Chats that Gemini CLI up to 0.46 rewrites whole at every message.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { snapshot } from "../support/files.js";
import { Home } from "../support/home.js";

const ID = "abcdef01-0000-4000-8000-000000000000";

class Chat {
  constructor(home) {
    Object.assign(this, { home, messages: [], cwd: home.path("shop") });
    home.write(".gemini/tmp/shop/.project_root", this.cwd);
    home.install("--harness", "gemini");
  }

  turn(request, output = "ok") {
    const [n, timestamp] = [randomBytes(8).toString("hex"), new Date().toISOString()];
    const toolCalls = [
      {
        id: `call${n}`,
        name: "run_shell_command",
        args: { command: `job ${request}` },
        status: "success",
        resultDisplay: output,
      },
    ];
    this.messages.push(
      { id: `u${n}`, timestamp, type: "user", content: request },
      { id: `c${n}`, timestamp, type: "gemini", model: "g", content: "Running it.", toolCalls },
      { id: `r${n}`, timestamp, type: "gemini", model: "g", content: `Did ${request}.` },
    );
    return this;
  }

  save(env) {
    const chat = { sessionId: ID, projectHash: "0", lastUpdated: new Date().toISOString(), messages: this.messages };
    this.text = JSON.stringify(chat, null, 2);
    this.file = this.home.write(".gemini/tmp/shop/chats/session-2026-01-01T00-00-abcdef01.json", this.text);
    const payload = { hook_event_name: "AfterAgent", session_id: ID, transcript_path: this.file, cwd: this.cwd };
    this.home.fire(payload, { harness: "gemini", env });
    return this;
  }
}

const archived = (home) => home.query("SELECT total(size) AS bytes FROM files")[0].bytes;

test.each([
  ["SQLite", {}],
  ["the fallback", { SESSION_RECORDER_STORE: "json" }],
])("through %s, the archive grows with the chat and not with its square", (_, env) => {
  const chat = new Chat(new Home());
  for (let n = 0; n < 12; n++) chat.turn(`step ${n}`, randomBytes(5000).toString("hex")).save(env);
  const { home } = chat;
  expect(home.turns().map(({ response, status }) => [response, status])).toEqual(
    Array.from({ length: 12 }, (_, n) => [`Did step ${n}.`, "complete"]),
  );
  expect(archived(home)).toBeLessThan(2.1 * chat.text.length);
  expect(home.json("grep", "-a", "Did step 3")).toMatchObject([
    { fingerprint: home.turns()[3].fingerprint, path: chat.file },
  ]);
  expect(home.run("doctor")).not.toContain("gave no turn");
  const [before, other] = [home.turns(), new Home()];
  fs.rmSync(chat.file);
  home.run("rebuild");
  home.run("backup", "copy.db");
  other.run("import", home.path("copy.db"));
  for (const it of [home, other]) {
    expect(it.turns()).toEqual(before);
    it.run("restore", ID, "--to", "out");
    expect(Object.values(snapshot(it.path("out")))).toEqual([chat.text]);
  }
  home.run("restore", ID);
  expect(home.read(chat.file)).toBe(chat.text);
});

test("a change to an earlier message stays in its own turn, and both versions can be found", () => {
  const chat = new Chat(new Home()).turn("one", "first output").turn("two").save();
  chat.messages[1].toolCalls[0].resultDisplay = "shortened";
  const { home } = chat.turn("three").save();
  expect(home.turns().map(({ commands, status, response }) => [commands, status, response])).toEqual(
    ["one", "two", "three"].map((name) => [[`job ${name}`], "complete", `Did ${name}.`]),
  );
  for (const text of ["first output", "shortened"])
    expect(home.json("grep", "-a", text)).toMatchObject([{ fingerprint: home.turns()[0].fingerprint }]);
  expect(home.json("show", home.turns()[0].fingerprint, "--full")[0].steps.map((step) => step.kind)).toEqual([
    "text",
    "tool",
    "text",
  ]);
});

test("a rewind keeps the turns that it dropped, and the chat as it was before", () => {
  const chat = new Chat(new Home()).turn("one").turn("two").save();
  const { home, text } = chat;
  chat.messages.length = 3;
  chat.turn("instead").save().turn("on").save();
  expect(home.stored()).toEqual(["one", "two", "instead", "on"]);
  home.run("restore", ID, "--to", "out");
  expect(Object.values(snapshot(home.path("out"))).sort()).toEqual([text, chat.text].sort());
});
