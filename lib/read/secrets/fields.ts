// Secrets in structured data, where the name is a key or a neighbour and no part of the text.
import { isObject, type Json } from "../../util/json.js";
import { secretsOfLongFlags, secretsOfPrograms } from "./flags.js";
import { kindOfName, NAME_FIELD, namesASecret, VALUE_FIELD } from "./names.js";
import { secretsInOperands } from "./operands.js";
import { hideSpans, MASK, type Span } from "./spans.js";
import { isSecret } from "./values.js";

/** The recorder's own fields, which say nothing of their text: an `output` may well be a commit's hash alone. */
const OWN_FIELDS = new Set(
  (
    "request followups response summary title text input output target assignment diff commands last_words " +
    "last_commands undelivered branch model tool tools project cwd path files files_read reads writes key"
  ).split(" "),
);

/** The key, or for the `value` of `{name: "DB_PASSWORD", value: "x"}` the name beside it. */
function nameOf(key: string, object: Json, outerName: string): string {
  if (!VALUE_FIELD.test(key)) return key;
  const beside = Object.entries(object).find(([other]) => NAME_FIELD.test(other));
  if (typeof beside?.[1] === "string") return beside[1];
  return namesASecret(outerName) ? outerName : key;
}

function isSecretField(name: string, value: string): boolean {
  if (OWN_FIELDS.has(name)) return false;
  if (/^(?:(?:proxy-)?authorization|(?:set-)?cookie)$/i.test(name))
    return isSecret(name, value.replace(/^\w+ /, ""), "password");
  // A field holds data and never code, so even a short word under `token` is the token.
  const kind = kindOfName(name);
  return isSecret(name, value, kind === "token" ? "password" : kind);
}

/** Reads a list as a command line, so that `["--password", "x"]` is known for what it is. */
function maskArguments(items: unknown[]): unknown[] {
  if (!items.some((item) => typeof item === "string" && /^--?[A-Za-z]/.test(item))) return items;
  // Each item becomes one word of the same length.
  const words = items.map((item) => String(isObject(item) ? "" : item).replace(/[\s"'`;|&<>\\]/g, "_"));
  const line = ` ${words.join(" ")}`;
  const spans = [...secretsOfPrograms(line), ...secretsOfLongFlags(line), ...secretsInOperands(line)].sort(
    (a, b) => b.start - a.start,
  );
  let next = 1;
  return items.map((item, index) => {
    const start = next;
    next += (words[index] as string).length + 1;
    const own: Span[] = [];
    for (let span = spans.at(-1); span && span.start < next; span = spans.at(-1)) {
      own.push({ start: span.start - start, end: span.end - start });
      spans.pop();
    }
    return own.length > 0 ? hideSpans(String(item), own) : item;
  });
}

/** A copy of plain data without its secrets. `maskText` gets every text that is not a secret as a whole. */
export function maskFields(value: unknown, maskText: (text: string) => string, name = "text"): unknown {
  if (typeof value === "string") return isSecretField(name, value) ? MASK : maskText(value);
  if (typeof value === "number") return value >= 1000 && kindOfName(name) === "password" ? MASK : value;
  if (Array.isArray(value)) {
    const isPair = value.length === 2 && typeof value[0] === "string" && /^[A-Z]+[_-][\w-]+$/.test(value[0]);
    return maskArguments(value).map((item, index) => maskFields(item, maskText, isPair && index ? value[0] : name));
  }
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, maskFields(item, maskText, nameOf(key, value, name))]),
  );
}
