// A turn's events, read again, tell the same story as the turn.
import fc from "fast-check";
import { expect, test } from "vitest";
import { rebuildSessions } from "../../lib/capture/rebuild.js";
import { applyEvents, emptyDraft } from "../../lib/derive/draft.js";
import { changedPaths } from "../../lib/model/file-operation.js";
import { commandsOf, operationsOf } from "../../lib/model/tool-use.js";
import { toolUsesOf } from "../../lib/read/events.js";
import { Recordings } from "../../lib/read/recordings.js";
import { sessionsIn } from "../../lib/store/queries.js";
import { Home } from "../support/home.js";
import { backfillInProcess, fireInProcess, inScratchHome } from "../support/in-process.js";
import { SCENARIOS } from "../support/scenarios.js";
import { Transcript } from "../support/transcript.js";

const sorted = (items) => [...new Set(items)].sort();

function expectAgreement(db) {
  const recordings = new Recordings(db).revealed();
  const turns = [...recordings.latestTurns({}, 1000)];
  for (const turn of turns) {
    const runs = recordings.rawEvents.runsOf(turn.fingerprint);
    const uses = runs.flatMap(toolUsesOf);
    const typed = recordings.events(turn.fingerprint).filter(({ event }) => event.kind === "request");
    expect({
      request: typed[0]?.event.text ?? "",
      files: sorted(uses.flatMap(operationsOf).flatMap(changedPaths)),
      commands: sorted(uses.filter((use) => use.result?.outcome !== "refused").flatMap(commandsOf)),
    }).toEqual({ request: turn.request, files: sorted(turn.files), commands: sorted(turn.commands) });
    expect(uses.filter(({ call, at }) => !call.id || !at)).toEqual([]);
    for (const run of runs) {
      const [once, twice] = [emptyDraft(0), emptyDraft(0)];
      applyEvents(once, run.events());
      for (const event of run.events()) applyEvents(twice, [event, event]);
      expect(twice).toEqual(once);
    }
  }
  return turns.length;
}

test.each(SCENARIOS)("$harness $name: events agree with their turns, and count once", (scenario) =>
  inScratchHome(async (dir) => {
    scenario.copyTo({ dir });
    expect(await backfillInProcess(expectAgreement)).toBe(scenario.expected.length);
  }),
);

const MOVES = {
  ask: (session, n) => session.user(`request ${n}`),
  edit: (session, n) => session.edit(`/p/${n}.js`, "a", "b"),
  fail: (session, n) => session.edit(`/p/${n}.js`, "a", "b", { failed: true }),
  say: (session, n) => session.say(`reply ${n}`),
  call: (session, n) => session.call("Bash", { command: `job ${n}` }),
  background(session, n, tasks) {
    session.tool("Bash", { command: `serve ${n}` }, { details: { backgroundTaskId: `b${n}` } }).say("Started.");
    tasks.push([`b${n}`, session.callId]);
  },
  notify(session, _n, tasks) {
    const [task, call] = tasks.shift() ?? [];
    if (task)
      session.user(
        `<task-notification><task-id>${task}</task-id><tool-use-id>${call}</tool-use-id><status>completed</status></task-notification>`,
      );
  },
};

test("so they do where work returns to an earlier turn, and wherever hooks cut the file", async () => {
  const moves = fc.array(fc.record({ move: fc.constantFrom(...Object.keys(MOVES)), fires: fc.boolean() }), {
    minLength: 8,
    maxLength: 24,
  });
  const property = fc.asyncProperty(moves, (plan) =>
    inScratchHome(async (dir) => {
      const [session, tasks] = [new Transcript({ dir, path: Home.prototype.path }).user("first"), []];
      for (const [n, { move, fires }] of plan.entries()) {
        MOVES[move](session, n, tasks);
        if (fires) await fireInProcess("claude", session.payload("Stop"));
      }
      expect(await backfillInProcess(expectAgreement)).toBeGreaterThan(0);
    }),
  );
  await fc.assert(property, { seed: 13, numRuns: 40 });
});

test("deriving turns never changes the archive", () =>
  inScratchHome(async (dir) => {
    const session = new Transcript({ dir, path: Home.prototype.path }).user("one", { promptId: "p1" });
    await fireInProcess("claude", session.payload("Stop", { prompt_id: "p1", last_assistant_message: "Done." }));
    const observed = (db) => db.all("SELECT * FROM observations WHERE kind = 'outcome'");
    const before = await backfillInProcess(observed);
    session.say("Done.");
    const after = await backfillInProcess((db) => {
      const chunks = db.all("SELECT * FROM chunks");
      rebuildSessions(db, sessionsIn(db, {}));
      expect(db.all("SELECT * FROM chunks")).toEqual(chunks);
      return observed(db);
    });
    expect([before.length, after]).toEqual([1, before]);
  }));
