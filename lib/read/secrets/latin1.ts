// V8 compiles a pattern once for texts in Latin-1 and again for all others, and compiling is most of what masking
// costs a short command. So the patterns see a copy in Latin-1, in which every character keeps its place.

const BEYOND_LATIN_1 = /[\u0100-\uffff]/g;
const LOOK_ALIKES: Record<string, string> = {
  "“": '"',
  "”": '"',
  "‘": "'",
  "’": "'",
  "：": ":",
  "│": "|",
  "–": "-",
  "—": "-",
  "→": ">",
  "…": "·",
  "•": "·",
};
const [ANY_LETTER, ANY_SYMBOL] = ["ª", "¤"];

function standIn(character: string): string {
  const isSymbol = (character >= "\u2000" && character < "\u3040") || character >= "\ud800";
  return LOOK_ALIKES[character] ?? (isSymbol ? ANY_SYMBOL : ANY_LETTER);
}

export function inLatin1(text: string): string {
  return Buffer.from(text.replace(BEYOND_LATIN_1, standIn), "latin1").toString("latin1");
}
