import fs from "node:fs";
import path from "node:path";

export const ROOT = path.join(__dirname, "../..");
export const BIN = path.join(ROOT, "dist/session-recorder.cjs");
export const SHARED = path.join(ROOT, "../shared");

export const parseLines = (text) =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

export function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

/** Every file below a folder, relative to it. */
export function filesIn(folder) {
  if (!fs.existsSync(folder)) return [];
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.filter((name) => fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false })?.isFile()).sort();
}

/** The content of every file below a folder, by name. */
export function snapshot(folder) {
  return Object.fromEntries(filesIn(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), "latin1")]));
}

/** A seeded generator of numbers in [0, 1). */
export function seeded(seed) {
  let state = (Math.imul(seed, 2654435761) ^ 0x9e3779b9) >>> 0 || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** The registered command of one event, and the harness's settings file that holds it. */
export const SETTINGS = {
  claude: ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
};

export function hookCommandIn(home, harness, event) {
  const groups = JSON.parse(fs.readFileSync(path.join(home, SETTINGS[harness]), "utf8")).hooks?.[event] ?? [];
  return groups.flatMap((group) => group.hooks).find((hook) => hook.command.includes("runtime"))?.command;
}

export function cleanEnvironment(home) {
  return { HOME: home, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, LANG: "C.UTF-8", TZ: "UTC" };
}
