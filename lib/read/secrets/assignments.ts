// A name, an operator and a value: settings files, source code, URLs, and labels in Markdown.

import { type Assignment, DECLARATION, isBareLiteral } from "./expressions.js";
import { kindOfName, NAME_FIELD, type NameKind, namesASecret, VALUE_FIELD } from "./names.js";
import { matchAt, type Span } from "./spans.js";
import { isPlainlySecret, isSecret, LONG_RANDOM } from "./values.js";

/** What closes a name in quotes, brackets or Markdown, and a type between the name and its `=`. */
const AFTER_NAME = String.raw`["'\x60*\])]*(?:\[\d*\]|[: ] ?&?(?:[Ss]tr(?:ing)?|SecretStr|\w+\[str\])\??(?= =))?`;
const OPERATOR = String.raw`[ \t]*(?:[=!]==?|=>|[:?]?=|[:<]-|\|\||\?\?|:(?!//))|(?<=[)\]]) or(?= ["'])|\((?=["'])`;
/** Kept small, as it runs on every text: a name before anything that an operator may begin with. */
const NAME = /(?<![\wñ.-])[\wñ.-]+(?=["'`*\])[(:=]|[ \t]+[:=!?|<"]| [Ss]tring =)/g;
const AFTER = new RegExp(String.raw`${AFTER_NAME}(${OPERATOR})(?:[*_]+(?=\s))?([ \t]*)`, "y");
const MAX_NAME_CHARACTERS = 100;
const QUOTED = /(?:[bfru@]|\*\*)?("""|["'`]|\*\*(?=[^*\s]))((?:\\.|(?!\1)[^\n]){1,8000})(\1)?/y;
/** A list of texts is judged by its first, and masked whole. */
const LIST = /(\[\s{0,40}["'])(([^"'\s]{1,500})(?:["'],\s{0,40}["'][^"'\s]{1,500}){0,100})/y;
/** Only the start of a bare value is judged, which keeps the work for each operator small. */
const BARE = /(?:[^\s"'`\\]|\\(?![nrt"'\\\s])|["'](?=\w{1,40}(?:\s|$))){1,120}/y;
const REST_OF_BARE = /[^\s"'`\\&;,]*/y;
/** A value that is long enough to be a secret under any name, soon after a name. */
const LONG_VALUE = new RegExp(String.raw`[^\w\n]{1,40}(?:or ["'])?[\w+/.~!@#$%^&*-]{${LONG_RANDOM}}`, "y");
/** YAML's block scalar, a code fence, or nothing, and then a line that holds one word. */
const NEXT_LINE =
  /(?:[|>][-+]?)?\s{0,3}\n(?:[ \t\d>+-]{0,40}```\w*\r?\n)?(?: {0,8}\d{1,8}[>\t])?[ \t+-]{0,40}(?=\S{1,200}[ \t\r]*(?:\n|$))/y;

/** The name that a `name` field gives, and how far after it the `value` field may come. */
const GIVEN_NAME = /["']?[:= ]{1,40}["']?([\w./:-]{1,100})/y;
const MAX_FIELD_DISTANCE = 240;
const SAME_DECLARATION = 50;

/** `API key` is one name. */
function wholeName(text: string, start: number, name: string): string {
  if (text[start - 1] !== " " || !/^keys?$/i.test(name)) return name;
  const word = /(?<![A-Za-z])([A-Za-z]+) $/.exec(text.slice(Math.max(0, start - 20), start))?.[1];
  return word && !DECLARATION.test(`${word} `) ? `${word} ${name}` : name;
}

function endOfWord(text: string, index: number): number {
  return index + (matchAt(REST_OF_BARE, text, index)?.[0].length ?? 0);
}

/** Whether the value has to look like a secret, because the name may only happen to stand before it. */
function isDoubtful({ name, operator, lead }: Assignment): boolean {
  if (operator === "(") return !/(?:^|\.)set[A-Z]/.test(name);
  // "All tests pass: ..." is a sentence.
  return /[=!]=/.test(operator) || (name === "pass" && /\w $/.test(lead) && operator.includes(":"));
}

function quotedSecret(text: string, match: RegExpExecArray, assignment: Assignment): Span | undefined {
  const { name, kind, operator } = assignment;
  const [whole, quote, value = "", closing = ""] = match;
  // The quote may be the one that closes a text, as in `"password=" + password`.
  if (/^[\s,)+;.\]]\W|^\s/.test(value) || (!closing && /\s/.test(value))) return undefined;
  if ((quote === "`" && /^[\w.]+\(|^(?:cat|echo) /.test(value)) || (kind === "neutral" && operator === "("))
    return undefined;
  if (!(isDoubtful(assignment) ? isPlainlySecret(name, value) : isSecret(name, value, kind))) return undefined;
  const end = match.index + whole.length - closing.length;
  return { start: end - value.length, end: closing ? end : endOfWord(text, end) };
}

function bareSecret(text: string, start: number, assignment: Assignment): Span | undefined {
  const { name, kind, operator, lead } = assignment;
  const isShellDefault = operator === ":-" && lead.endsWith("${");
  if (!isShellDefault && !/^\s*(?:[:?]?=|=>|:)\s*$/.test(operator)) return undefined;
  const word = matchAt(BARE, text, start)?.[0] ?? "";
  // A value ends where the next setting of a URL or a connection string begins, or at closing punctuation.
  const value = word.replace(
    isShellDefault ? /\}.*/ : /(?<=.)[&;,][\w.-]+=.*|^[&;,][\w.-]+=.*|(?:<\/|;\w+$).*|[,;)\]}.]+$/,
    "",
  );
  const end = start + value.length;
  const rest = /^.*/.exec(text.slice(end, end + 40))?.[0] ?? "";
  // With no space after a colon it is mostly a path or a scope.
  const mustLookSecret = operator === ":" || isDoubtful(assignment);
  if (!value || !(mustLookSecret ? isPlainlySecret(name, value) : isSecret(name, value, kind))) return undefined;
  if (!isShellDefault && !isBareLiteral(assignment, value, rest)) return undefined;
  return { start, end: value === word ? endOfWord(text, end) : end };
}

function secretAfter(text: string, start: number, assignment: Assignment): Span | undefined {
  const quoted = matchAt(QUOTED, text, start);
  if (quoted) return quotedSecret(text, quoted, assignment);
  const [list, opening = "", items = "", first = ""] = matchAt(LIST, text, start) ?? [];
  if (list) {
    const itemsStart = start + opening.length;
    return isPlainlySecret(assignment.name, first) ? { start: itemsStart, end: itemsStart + items.length } : undefined;
  }
  const gap = assignment.operator.includes(":") && matchAt(NEXT_LINE, text, start)?.[0];
  if (!gap) return bareSecret(text, start, assignment);
  const isBlockScalar = /^[|>]/.test(gap);
  return bareSecret(text, start + gap.length, { ...assignment, operator: isBlockScalar ? ": " : ":" });
}

/** What the name says in this place. */
function kindInPlace(name: string, operator: string): NameKind {
  const kind = kindOfName(name);
  // A test's verdict, and an environment variable, in which `_KEY` means nothing else.
  if (name === "PASS" && operator !== "=") return "neutral";
  return kind === "hint" && operator === "=" && /^[A-Z\d_]+_KEY$/.test(name) ? "token" : kind;
}

/** In "commit not found: 96d6…" the word before the colon is no name, and the value is a hash. */
function isHashInSentence({ kind, operator, lead }: Assignment, value: string): boolean {
  return kind === "neutral" && operator.includes(":") && /\w \(?$/.test(lead) && /[\da-f]{32}/.test(value);
}

export function* assignedSecrets(text: string): Generator<Span> {
  let given = { name: "", reach: 0 };
  for (let match = matchAt(NAME, text, 0); match; match = NAME.exec(text)) {
    const [written, end] = [match[0].slice(-MAX_NAME_CHARACTERS), NAME.lastIndex];
    // After a backslash, the name's first letter is an escape's. The decoded text is searched too.
    if (text[match.index - 1] === "\\" && "nrtu".includes(written.charAt(0))) continue;
    const isNamedApart = end < given.reach && VALUE_FIELD.test(written);
    const name = isNamedApart ? given.name : wholeName(text, match.index, written);
    if (isNamedApart) given.reach = 0;
    const givenName = NAME_FIELD.test(written) && matchAt(GIVEN_NAME, text, end)?.[1];
    if (givenName) given = { name: givenName, reach: end + MAX_FIELD_DISTANCE };
    if (!namesASecret(name) && !matchAt(LONG_VALUE, text, end)) continue;
    const [whole, sign, space = ""] = matchAt(AFTER, text, end) ?? [];
    if (!whole) continue;
    const [operator, lead] = [sign + space, text.slice(Math.max(0, match.index - 8), match.index)];
    const assignment = { name, kind: kindInPlace(name, operator), operator, lead };
    const span = secretAfter(text, end + whole.length, assignment);
    // A schema or a declaration gives the value later: `password: str = Field(default="x")`.
    if (!span && assignment.kind === "password" && !isNamedApart) given = { name, reach: end + SAME_DECLARATION };
    if (!span) continue;
    NAME.lastIndex = span.end;
    if (!isHashInSentence(assignment, text.slice(span.start, span.end))) yield span;
  }
}
