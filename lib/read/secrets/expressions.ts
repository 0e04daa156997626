// Tells a secret that has no quotes from source code: `password: hunter` against `password: userInput`.
import { type NameKind, TELLING, wordsOf } from "./names.js";
import { looksRandom } from "./randomness.js";

const KEYWORD =
  /^(?:true|false|null|nil|none|undefined|yes|no|on|off|required|optional|empty|unset|set|str|string|text|int|integer|number|bool|boolean|any|unknown|bytes|await|new|async|function|typeof|varchar|read|write|inherit|include|omit|![01])[?!.:;)\]]{0,3}$/i;
/** A call, an index, a member, a list, an object or a regular expression. */
const EXPRESSION =
  /^[!(@:[{&*]?(?:[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:!|\?\.)?[([<{]|[A-Za-z_$][A-Za-z_$]*\d?(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)+[!?)\]}:]*$)|^\/?[([{|^]/;
/** The last word of a type's or a variable's name. */
const CODE_WORD =
  /^(?:str|string|type|field|array|buffer|schema|input|value|val|arg|args|data|text|param|raw|env|var|hash|hashed|result)$/;
export const DECLARATION = /\b(?:const|let|var|val|local) $/;

export interface Assignment {
  name: string;
  kind: NameKind;
  /** With the spaces on both sides. */
  operator: string;
  /** What stands before the name, on its line. */
  lead: string;
}

/** `rest` is what follows the value on its line. */
export function isBareLiteral({ name, operator, lead }: Assignment, value: string, rest: string): boolean {
  if (KEYWORD.test(value) || /^[>=,;]/.test(value)) return false;
  if (operator === "=" && name === name.toUpperCase()) return !/^(?:process\.env|os\.|[a-z_.]+[([])/.test(value);
  if (/^[&*!]'?[A-Za-z_-]+(?:\d[A-Z][A-Za-z]+)?$/.test(value) && !isRandomWord(value)) return false;
  if (EXPRESSION.test(value)) return /\d.*[!#$%*]$/.test(value) || (!/[.([<{]$/.test(value) && isRandomWord(value));
  if (!/^[A-Za-z_$]\w*\W?$/.test(value) || isRandomWord(value)) return true;
  // What is left is one word, which may be a variable's name.
  if (/^(?:self|this)\./.test(name) || DECLARATION.test(lead) || operator.includes(":=")) return false;
  if (/\d/.test(value)) return !/^(?:Uint\d+Array|[a-z]+\d*(?:[A-Z]\w*)?(?:Token|Key|Secret|Password)\d?)$/.test(value);
  if (/^[,;)}\]]/.test(rest) && !(operator === "=" && rest.startsWith(";"))) return false;
  const words = wordsOf(value);
  const endsTheLine = /^\s*(?:#|\\n|$)|^["']\s*(?:[,}\]]|$)/.test(rest);
  if (TELLING.test(value)) return endsTheLine && words.length === 1 && !name.includes(".") && value !== name;
  if (operator === "=") return true;
  return endsTheLine && !CODE_WORD.test(words.at(-1) ?? "") && (words.length === 1 || operator.includes(":"));
}

function isRandomWord(value: string): boolean {
  return looksRandom(value, 14);
}
