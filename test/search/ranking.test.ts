import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { Recordings } from "../../lib/read/recordings.js";
import { lookup } from "../../lib/search/lookup.js";
import { WEIGHTS, type Weights } from "../../lib/search/ranked/weights.js";
import { Db } from "../../lib/store/db.js";
import { Home } from "../support/home.js";
import { daysAgo, Transcript } from "../support/transcript.js";

type Fill = (session: Transcript) => unknown;

interface Case {
  behaviour: string;
  question: string;
  /** It is yesterday's. The other is today's, and so wins a tie. */
  right: Fill;
  other: Fill;
}

const LOG = "2027-01-01 INFO worker idle\n".repeat(20);

const CASES: Record<keyof Weights, Case> = {
  asked: {
    behaviour: "the person's own words count for more than a log that they pasted",
    question: "webhook",
    right: (it) => it.turn(`The webhook is down\n${LOG}`),
    other: (it) => it.turn(`Why\n${LOG}webhook`),
  },
  seenDiscount: {
    behaviour: "a reply counts for more than a command",
    question: "webhook",
    right: (it) => it.turn("Go on", "The webhook is up."),
    other: (it) => it.user("Go on").tool("Bash", { command: "ls webhook" }).say("It is up."),
  },
  bestTurn: {
    behaviour: "words in one turn count for more than the same words all over a session",
    question: "coupon invoice",
    right: (it) => it.turn("coupon", "a b c d e f g h i j invoice").turn("one").turn("two"),
    other: (it) => it.turn("coupon", "a b c d e f g h i j").turn("one").turn("two", "invoice"),
  },
  turnBefore: {
    behaviour: "a turn is read together with the one that it answers",
    question: "coupon invoice",
    right: (it) => it.turn("one").turn("coupon").turn("invoice"),
    other: (it) => it.turn("coupon").turn("one").turn("invoice"),
  },
  pairs: {
    behaviour: "words side by side count for more than words in one sentence",
    question: "shadow branch",
    right: (it) => it.turn("the red shadow branch"),
    other: (it) => it.turn("shadow the red branch"),
  },
  nearby: {
    behaviour: "words in one sentence count for more than words far apart",
    question: "shadow branch",
    right: (it) => it.turn("shadow a b c branch d e f g h i j"),
    other: (it) => it.turn("shadow a b c d e f g h i j branch"),
  },
  vagueDiscount: {
    behaviour: "a word that names something counts for more than a vague one",
    question: "that webhook thing",
    right: (it) => it.turn("webhook"),
    other: (it) => it.turn("a thing", "Done"),
  },
  synonyms: {
    behaviour: "an everyday word finds the technical one",
    question: "scrub the reports",
    right: (it) => it.turn("redact the reports"),
    other: (it) => it.turn("print the reports"),
  },
  wordForms: {
    behaviour: "an irregular form finds its word",
    question: "who broke the parser",
    right: (it) => it.turn("break the parser"),
    other: (it) => it.turn("lint the parser"),
  },
  translations: {
    behaviour: "a Portuguese question finds an English session",
    question: "quando mudamos a senha do redis",
    right: (it) => it.turn("change the redis password"),
    other: (it) => it.turn("restart redis"),
  },
  typos: {
    behaviour: "a word with two letters swapped finds the word that was meant",
    question: "stale brnaches",
    right: (it) => it.turn("prune stale branches"),
    other: (it) => it.turn("prune stale tags"),
  },
  period: {
    behaviour: "of two equal matches, the one in the named period comes first",
    question: "the webhook yesterday",
    right: (it) => it.turn("mend the webhook"),
    other: (it) => it.turn("mend the webhook"),
  },
};

test.each(Object.keys(WEIGHTS).map((signal) => ({ signal, ...CASES[signal] })))(
  "$behaviour, thanks to $signal",
  async ({ signal, question, right, other }) => {
    const home = new Home();
    const sessions = [new Transcript(home, { at: daysAgo(1) }), new Transcript(home, { at: daysAgo(0) })];
    right(sessions[0]);
    other(sessions[1]);
    const db = new Db(new Sqlite(home.capture().db));
    onTestFinished(() => db.close());
    const first = async (weights: Weights) => {
      const request = { query: question, sources: ["transcripts"], scope: {}, limit: 1, weights } as const;
      return (await lookup(request, async () => new Recordings(db))).hits[0];
    };
    expect(await first(WEIGHTS)).toMatchObject({ session_id: sessions[0].id });
    expect(await first({ ...WEIGHTS, [signal]: 0 })).toMatchObject({ session_id: sessions[1].id });
  },
);
