// Makes histories of any size for each harness, by repeating a fixture's turns with ids, words and code from a seed.
import fs from "node:fs";
import path from "node:path";
import { filesIn, ROOT, seeded, write } from "./files.js";

const DAY_MS = 86_400_000;
const PROJECTS = 20;
const OUTPUT_CHARACTERS = 45_000;
const VOCABULARY = 3000;
const CODE_LINES = 30_000;
const CODE_SHAPES = [
  "const _ = await _(_, { _: _ });",
  "if (!_._) return undefined;",
  'import { _ } from "./_.js";',
  "export function _(_: string, _: number): void {",
  "for (const _ of _._) _.push(_);",
  "// _ _ _ _ _ _ _.",
  "return _;",
  "}",
];
const ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(?:msg|toolu|call)_[0-9a-f]{16,}|\b\d{13}(?=_\d)/g;

/** `header` counts the lines that a file has once. `output` is a text that only tool results hold. */
const TEMPLATES = {
  claude: { fixture: "tools", header: 0, output: "export const RATE = 0.23;" },
  codex: { fixture: "edits-shell", header: 1, output: "export function total(items) {\\n  return" },
  gemini: { fixture: "edits-shell", header: 2, output: "export function total(items) {\\n  return" },
};

const textOf = (folder, pattern) =>
  filesIn(folder)
    .filter((name) => pattern.test(name))
    .map((name) => fs.readFileSync(path.join(folder, name), "utf8"))
    .join("\n");

export class HistoryWriter {
  constructor(home, harness, seed) {
    Object.assign(this, { home, harness, random: seeded(seed), template: TEMPLATES[harness] });
    const fixture = path.join(ROOT, "fixtures", harness, this.template.fixture);
    const expected = JSON.parse(fs.readFileSync(path.join(fixture, "expected.json"), "utf8"));
    const lines = textOf(path.join(fixture, "home"), /[0-9a-f]{8}\.jsonl$/).split(/(?<=\n)/);
    this.header = lines.slice(0, this.template.header).join("");
    this.body = lines.slice(this.template.header).join("");
    this.templateId = expected[0].session_id;
    this.spoken = expected.flatMap((turn) => [turn.request, turn.response]);
    this.turnsPerRound = expected.length;
    this.vocabulary = Array.from({ length: VOCABULARY }, (_, rank) =>
      this.invent(1 + Math.floor(Math.log10(rank + 9))),
    );
    this.code = Array.from({ length: CODE_LINES }, () => this.codeLine()).join("\n");
  }

  /** As in any language, a word is about as rare as its rank is high. */
  word() {
    return this.vocabulary[Math.floor(VOCABULARY ** this.random()) - 1];
  }

  codeLine() {
    const name = () => this.word() + (this.random() < 0.3 ? this.word().replace(/^./, (it) => it.toUpperCase()) : "");
    return "  ".repeat(this.random() * 4) + this.pick(CODE_SHAPES).replaceAll("_", name);
  }

  pick(list) {
    return list[Math.floor(this.random() * list.length)];
  }

  hex(length) {
    return Array.from({ length }, () => Math.floor(this.random() * 16).toString(16)).join("");
  }

  uuid() {
    return [8, 4, 4, 4, 12].map((length) => this.hex(length)).join("-");
  }

  invent(syllables) {
    return Array.from({ length: syllables }, () => this.pick("bdfgklmnprtvz") + this.pick("aiou")).join("");
  }

  prose(words) {
    const word = (_, index) => (this.random() < 0.02 ? this.invent(3) : this.word()) + (index % 14 === 13 ? "." : "");
    return Array.from({ length: words }, word).join(" ");
  }

  /** Starts a session's file, and returns what is needed to add to it. */
  start(time = Date.now() - this.random() * 90 * DAY_MS - DAY_MS) {
    const [id, slug] = [this.uuid(), `project-${Math.floor(this.random() * PROJECTS)}`];
    const cwd = `/home/dev/code/${slug}`;
    const stamp = new Date(time).toISOString().slice(0, 19).replaceAll(":", "-");
    const name = {
      claude: `.claude/projects/-home-dev-code-${slug}/${id}.jsonl`,
      codex: `.codex/sessions/${stamp.slice(0, 10).replaceAll("-", "/")}/rollout-${stamp}-${id}.jsonl`,
      gemini: `.gemini/tmp/${slug}/chats/session-${stamp.slice(0, 16)}-${id.slice(0, 8)}.jsonl`,
    }[this.harness];
    if (this.harness === "gemini") write(path.join(this.home, ".gemini/tmp", slug, ".project_root"), cwd);
    const session = {
      session_id: id,
      cwd,
      time,
      file: path.join(this.home, name),
      word: `zq${this.invent(5)}x`,
      turns: 0,
    };
    write(session.file, this.localize(this.header, session));
    return session;
  }

  localize(text, session) {
    const ids = new Map([[this.templateId, session.session_id]]);
    const fresh = (old) =>
      ids.get(old) ?? ids.set(old, old.includes("-") ? this.uuid() : old.replace(/[0-9a-f]+$/, this.hex(24))).get(old);
    const tick = () => {
      session.time += 500;
      return new Date(session.time).toISOString();
    };
    return text
      .replace(ID, fresh)
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, tick)
      .replaceAll("/home/dev/shop", session.cwd);
  }

  /** Appends the fixture's turns once. The first request of a session holds its marker word. Returns the bytes added. */
  append(session, outputCharacters = OUTPUT_CHARACTERS) {
    let text = this.localize(this.body, session);
    for (const [index, old] of this.spoken.entries()) {
      const marker = index === 0 && session.turns === 0 ? ` ${session.word}` : "";
      session.reply = this.prose(index % 2 === 0 ? 25 : 200) + marker;
      text = text.replaceAll(JSON.stringify(old), JSON.stringify(session.reply));
    }
    const pieces = text.split(this.template.output);
    const padding = () => {
      const start = Math.floor(this.random() * (this.code.length - outputCharacters));
      return JSON.stringify(
        this.code.slice(start, start + outputCharacters / (pieces.length - 1)).toWellFormed(),
      ).slice(1, -1);
    };
    text = pieces.reduce((all, piece) => all + this.template.output + padding() + piece);
    fs.appendFileSync(session.file, text);
    session.turns += this.turnsPerRound;
    return Buffer.byteLength(text);
  }

  /** Returns the sessions. Their lengths vary as real ones do: most are short, a few very long. */
  fill(bytes, outputCharacters = OUTPUT_CHARACTERS) {
    const sessions = [];
    for (let written = 0; written < bytes; ) {
      const session = this.start();
      for (let rounds = Math.ceil(2 / (0.02 + this.random())); rounds > 0 && written < bytes; rounds--)
        written += this.append(session, outputCharacters);
      fs.utimesSync(session.file, new Date(session.time), new Date(session.time));
      sessions.push(session);
    }
    return sessions;
  }
}
