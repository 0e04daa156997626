// Prepares text for SQLite's tokenizer, which splits only at spaces and punctuation. Queries go the same way.

/** Thai, Lao, Myanmar, Khmer, Chinese, Japanese and Korean: no spaces, or endings glued to words. */
export const UNSPACED = "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u2e80-\\ud7af\\uf900-\\ufaff";

const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "g");
const NEEDS_NORMALIZING = /[\u0300-\u036f\u1100-\u11ff\u3099\u309a\ufb00-\ufb06\uff00-\uffef]/;
const CASE_CHANGE = /[a-z0-9](?=[A-Z])|[A-Z](?=[A-Z][a-z]{2})/g;
/** Longer runs are hashes and base64. */
const MIXED_CASE_WORD = /(?<![A-Za-z0-9])[A-Za-z][a-z0-9]{0,30}[A-Z][A-Za-z0-9]{0,50}(?![A-Za-z0-9])/g;

function camelCaseParts(word: string): string {
  return word.replace(CASE_CHANGE, "$& ");
}

/** Gives each unspaced character a token of its own, and follows each camelCase word with its parts. */
export function indexText(text: string): string {
  const normal = NEEDS_NORMALIZING.test(text) ? text.normalize("NFKC") : text;
  return normal.replace(UNSPACED_CHARACTER, " $& ").replace(MIXED_CASE_WORD, (word) => {
    const parts = camelCaseParts(word);
    return parts === word ? word : `${word} ${parts}`;
  });
}
