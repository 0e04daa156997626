import { expect, test } from "vitest";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

function writeHistory(home, entries) {
  home.write(
    ".claude/history.jsonl",
    entries.map((entry) => `${JSON.stringify({ project: home.dir, pastedContents: {}, ...entry })}\n`).join(""),
  );
}

test("prompts of sessions that were deleted before the install come back as prompt-only turns", () => {
  const home = new Home();
  const kept = new Transcript(home).turn("kept");
  writeHistory(home, [
    {
      display: "lost [Pasted text #1 +2 lines]",
      pastedContents: { 1: { content: "walrus" } },
      sessionId: "gone",
      timestamp: daysAgo(90),
    },
    { display: "/exit", sessionId: "gone", timestamp: daysAgo(89) },
    { display: "from before session ids", timestamp: daysAgo(80) },
    { display: "kept", sessionId: kept.id, timestamp: kept.at },
    { display: "kept", timestamp: kept.at - 1000 },
  ]);
  const expected = [
    ["lost walrus", true],
    ["from before session ids", true],
    ["kept", false],
  ];
  const turns = () => home.turns().map((turn) => [turn.request, turn.prompt_only]);
  home.install();
  expect(turns()).toEqual(expected);
  home.capture().run("rebuild");
  expect(turns()).toEqual(expected);
  expect(home.json("lookup", "-t", "walrus")).toMatchObject([{ session_id: "gone" }]);
  expect(home.attempt(["restore", "gone"]).stderr).toContain("only its prompts");
});

test("a transcript that turns up later replaces its recovered prompts", () => {
  const home = new Home();
  const session = new Transcript(home);
  writeHistory(home, [{ display: "late", sessionId: session.id, timestamp: session.at }]);
  expect(home.capture().turns()).toMatchObject([{ prompt_only: true }]);
  session.turn("late");
  expect(home.capture().turns()).toMatchObject([{ request: "late", prompt_only: false }]);
});

test("the history does not bring back what was forgotten, with or without a session id", () => {
  const home = new Home();
  const session = new Transcript(home).turn("the secret plan");
  writeHistory(home, [
    { display: "the secret plan", sessionId: session.id, timestamp: session.at },
    { display: "the secret plan", timestamp: session.at - 1500 },
  ]);
  home.capture().run("forget", session.id, "--yes");
  session.delete();
  expect(home.capture().turns()).toEqual([]);
});
