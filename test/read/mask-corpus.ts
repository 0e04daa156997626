// Reads fixtures/masking/. Values are drawn from a seed, so that nothing in the repository looks like a key.
// Run this file to print the figures of docs/masking.md: npx tsx test/recall/mask-corpus.ts [SEED]
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { maskSecrets } from "../../lib/read/secrets/find.js";

const LOWER = "abcdefghijklmnopqrstuvwxyz";
const UPPER = LOWER.toUpperCase();
const DIGITS = "0123456789";
const ALPHABETS: Record<string, string> = {
  digits: DIGITS,
  hex: `${DIGITS}abcdef`,
  lower: LOWER + DIGITS,
  upper: UPPER + DIGITS,
  letters: LOWER + UPPER,
  alnum: LOWER + UPPER + DIGITS,
  url: `${LOWER + UPPER + DIGITS}-_`,
  base64: `${LOWER + UPPER + DIGITS}+/`,
  symbols: `${LOWER + UPPER + DIGITS}!@#%^*`,
};
const WORDS = ["walrus", "marmalade", "tangerine", "bassoon", "glacier", "juniper"];

export interface Form {
  kind: string;
  /** `«hex:32»` stands for a value, `«=text»` for that text, and `⏎` for a line break. */
  form: string;
  /** A third of the forms, chosen by their hash, were not looked at until the rules had been tuned on the others. */
  isHeldBack: boolean;
}

export function readForms(name: "secrets" | "ordinary"): Form[] {
  const text = fs.readFileSync(path.join(__dirname, `../../fixtures/masking/${name}.txt`), "utf8");
  return text
    .split(/^== /m)
    .slice(1)
    .flatMap((section) => {
      const [kind = "", ...forms] = section.trimEnd().split("\n");
      return forms.map((form) => ({ kind, form, isHeldBack: bytesOf(form, 1).readUInt8() % 3 === 0 }));
    });
}

function bytesOf(seed: string, count: number): Buffer {
  return createHash("shake256", { outputLength: count }).update(seed).digest();
}

export function drawValue(shape: string, seed: string): string {
  const [name = "", length = "0"] = shape.split(":");
  const [first = 0, second = 0] = bytesOf(seed, 2);
  const word = WORDS[first % WORDS.length] as string;
  if (shape.startsWith("=")) return shape.slice(1);
  if (name === "word") return word;
  if (name === "uuid") return drawValue("hex:32", seed).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  if (name === "password") {
    const capitalised = word.charAt(0).toUpperCase() + word.slice(1);
    const styles = [
      `${word}${second}`,
      `${capitalised}2024!`,
      `${capitalised}_${second}x`,
      `${capitalised}-${second}-Go`,
    ];
    return [...styles, `x7${drawValue("alnum:10", seed)}`][second % 5] as string;
  }
  const alphabet = ALPHABETS[name] as string;
  return [...bytesOf(seed, Number(length))].map((byte) => alphabet[byte % alphabet.length]).join("");
}

export function fill(form: string, seed: string): { text: string; values: string[] } {
  const values: string[] = [];
  const text = form.replaceAll("⏎", "\n").replace(/«(.*?)»/g, (_, shape: string) => {
    values.push(drawValue(shape, `${seed} ${form} ${values.length}`));
    return values.at(-1) as string;
  });
  return { text, values };
}

/** Whether any six characters in a row of a secret are still there. */
export function leaks(form: string, seed: string, mask: (text: string) => string = maskSecrets): boolean {
  const { text, values } = fill(form, seed);
  const shown = mask(text);
  const pieces = values.flatMap((value) => [...value.slice(5)].map((_, at) => value.slice(at, at + 6)));
  return shown === text || pieces.some((piece) => shown.includes(piece) && !form.replace(/«.*?»/g, "").includes(piece));
}

export function isAltered(form: string, seed: string, mask: (text: string) => string = maskSecrets): boolean {
  const { text } = fill(form, seed);
  return mask(text) !== text;
}

const DRAWS = 100;

function report(seed: string): void {
  for (const [name, isWrong] of [
    ["secrets", leaks],
    ["ordinary", isAltered],
  ] as const) {
    for (const isHeldBack of [false, true]) {
      const forms = readForms(name).filter((it) => it.isHeldBack === isHeldBack);
      const draws = forms.flatMap(({ form }) =>
        Array.from({ length: DRAWS }, (_, draw) => isWrong(form, `${seed}${draw}`)),
      );
      const share = (100 * draws.filter(Boolean).length) / draws.length;
      console.log(
        `${name}, ${isHeldBack ? "held back" : "tuned on"}: ${forms.length} forms, ${share.toFixed(2)}% wrong`,
      );
    }
  }
}

if (process.argv[1] === __filename) report(process.argv[2] ?? "");
