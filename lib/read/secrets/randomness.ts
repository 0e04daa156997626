// Tells what a machine drew at random from what a person wrote, such as words, identifiers and paths.

/** For each letter from a to z, those that often follow it. They make up 95% of the pairs in English and in code. */
const USUAL_NEXT_LETTERS = (
  "bcdgiklmnprstuvy aeilorsu acehiklortu aeiosu acdefglmnpqrstvwxy aefilou aeghinorsu aeiot abcdefglmnoprstvz aeosu " +
  "eis adeilostuy abeimopsu acdefgiknostuv abcdgiklmnoprstuvw aeiloprstu u acdegiklmnorstuvy acehiopstu acehilorstuy " +
  "abcegilmnprst aei aehinor eipt p e"
).split(" ");

/** Of neighbouring characters, about 20% are an unusual pair in an identifier, and 65% to 80% in a random text. */
const RANDOM_SHARE = 0.48;
/** The start of a long value says as much as all of it. */
const SAMPLE_CHARACTERS = 200;

const isDigit = (character: string): boolean => character <= "9";

function isUnusualPair(first: string, second: string): boolean {
  if (isDigit(first) || isDigit(second)) return isDigit(first) !== isDigit(second);
  if (first >= "a" && second < "a") return true;
  // An alphabet, as an encoder spells it out.
  if (second.charCodeAt(0) === first.charCodeAt(0) + 1) return false;
  return !USUAL_NEXT_LETTERS[first.toLowerCase().charCodeAt(0) - 97]?.includes(second.toLowerCase());
}

/** Whether a value has at least `shortest` letters and digits, in an order that no person would choose. */
export function looksRandom(value: string, shortest: number): boolean {
  if (value.length < shortest) return false;
  const runs = value.slice(0, SAMPLE_CHARACTERS).match(/[A-Za-z0-9]+/g) ?? [];
  const characters = runs.join("");
  if (characters.length < shortest) return false;
  // Hexadecimal has too few letters to be judged by its pairs.
  const hex = (characters.match(/[0-9a-f]{12,}|[0-9A-F]{12,}/g) ?? []).filter((run) => /\d\D|\D\d/.test(run));
  if (hex.join("").length >= 0.75 * characters.length) return true;
  let unusual = 0;
  for (const run of runs) {
    for (let at = 1; at < run.length; at++) if (isUnusualPair(run.charAt(at - 1), run.charAt(at))) unusual++;
  }
  return unusual > 0 && unusual >= RANDOM_SHARE * (characters.length - runs.length);
}
