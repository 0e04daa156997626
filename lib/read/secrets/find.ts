// Finds and hides the secrets in a text. docs/masking.md says what counts as one.
//
// Any recorded text may be hostile, so each finder takes linear time: a pattern is bounded, or cannot fail once begun.
import { assignedSecrets } from "./assignments.js";
import { secretsInContext } from "./contexts.js";
import { inEscapedText, unescaped } from "./escapes.js";
import { secretsOfLongFlags, secretsOfPrograms } from "./flags.js";
import { inLatin1 } from "./latin1.js";
import { secretsInOperands } from "./operands.js";
import { privateKeys, providerKeys } from "./shapes.js";
import { hideSpans, type Span } from "./spans.js";
import { secretsInTables } from "./tables.js";

const FINDERS = [
  providerKeys,
  privateKeys,
  assignedSecrets,
  secretsInContext,
  secretsOfPrograms,
  secretsOfLongFlags,
  secretsInOperands,
  secretsInTables,
];
/** The shortest text that can hold a secret, as in `pw=x`. */
const SHORTEST = 4;
/** Most of a turn's texts are a path, an id, a time or a tool's name, in which nothing gives a secret a name. */
const ONE_WORD = /^(?:\/[\w./-]+|[\w-]+|[\d:.TZ-]+)$/;
/** Each level is one more search of the whole text. */
const ESCAPE_LEVELS = 4;

/** A backslash may or may not begin an escape, so the text is searched both as it stands and decoded. */
function findSecrets(text: string, levels: number): Span[] {
  const spans = FINDERS.flatMap((find) => [...find(text)]);
  const decoded = levels > 0 && text.includes("\\") ? inLatin1(unescaped(text)) : text;
  return decoded === text ? spans : spans.concat(inEscapedText(text, findSecrets(decoded, levels - 1)));
}

export function maskSecrets(text: string): string {
  if (text.length < SHORTEST) return text;
  const spans = ONE_WORD.test(text) ? [...providerKeys(text)] : findSecrets(inLatin1(text), ESCAPE_LEVELS);
  return spans.length > 0 ? hideSpans(text, spans) : text;
}
