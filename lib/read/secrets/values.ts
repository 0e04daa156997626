// Whether a value is a secret, given what its name says.
import { kindOfName, type NameKind, TELLING, wordsOf } from "./names.js";
import { looksRandom } from "./randomness.js";

/** How many letters and digits make a random value long enough to be a secret under any name. */
export const LONG_RANDOM = 20;
/** The same for hexadecimal, of which shorter runs are short hashes and database ids. */
const LONG_HEX = 32;
/** The same under a name that has a telling word. */
const SHORT_RANDOM = 12;

/** A shell's, a template's or a format string's way to say that the value is elsewhere. */
const REFERENCE =
  /^\\?(?:\$[{(]|\$env:|\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*\d?|\d|[@*])(?:$|->|[[/$\\\s:.])|[#%]?\{[{%\s]|[#%]?\{[\w.:[\]'"()]*\}$|%\(|%(?:[A-Z_\d]+|[A-Za-z_]{1,20})%$|%[sqvdrw](?!\w)|[`"']? ?\+ ?[A-Za-z_][\w.]{0,30} ?\+ ?[`"']?$|<%|<[A-Za-z][\w .:/|-]*(?:>|$)|(?:op|vault|env|file|arn|secretref):\S)/;
const PLACEHOLDER =
  /\[masked\]|^\W*(?:redacted|masked|hidden|placeholder|todo|tbd)\W*$|^(?:your|insert|replace|paste)[-_ ][a-z_ -]+$|[-_ ]here$|^[\w-]{0,12}(?:\*{3,}|x{4,}|\.{3}|·+)$|^x{3}$|^[^a-z\dªÀ-ÿ]{0,7}$|^(\w)\1{7,}$/i;
/** The rest of a `sed` script, as in `s/password=//p`, a regular expression, or a form's rules. */
const PATTERN =
  /^(?:[/|#]{2}[gipI]{0,3}$|\\?\(?(?:\.[*+]|\[[\^\\]|\[(?:a-z|A-Z|0-9)|\\[sSwd]|\?[:P<])|\/?\\\d|(?:required|nullable|sometimes)\|)/;
const PATH = /^(?:~|\.{1,2}|[A-Z]:)?[/\\][\w.@ -]+(?:[/\\][\w.@ -]*)*$/;
const FILE_NAME =
  /^[\w./@-]+\.(?:[cm]?[jt]sx?|jsonl?|ya?ml|toml|md|txt|go|py|rs|rb|sh|pem|key|p\d+|png|jpe?g|css|html|log|gz|zip)(?::\d+)*$/;
const URL = /^[a-z][a-z+]*:\/\//;
const VERSION = /^(?:[\^~]|[<>=]=?\s?|v|workspace:|npm:\S+@)?\d+\.(?:\d+|x)(?:\.(?:\d+|x)(?:[-+][\w.+-]+)?)?(?:$| )/;
/** Words with a digit in them that are not passwords. */
const TECHNICAL_TERM =
  /^(?:[a-z-]*(?:sha|md|aes|rsa|[ehr]s|utf|base|argon|pbkdf|oauth|ed|x|u?int|float|ipv|http|tls)-?\d+(?:id|array|-[a-z\d]+)?|\d+(?:[a-z]{1,5}|-[a-z]+))$/i;
/** Ids and hashes that say so themselves, a trace, a way to name commits, a ULID, and the starts of images, PDFs and WebAssembly in base64. */
const SAYS_IT_IS_PUBLIC =
  /^(?:sha\d+-|(?:(?:srv)?toolu|msg|req|resp|call|fc|rs|ws|run|asst|thread|chatcmpl|file|user|org|acct|cus|sub|price|prod|evt|ch|in|pm|pk_live|pk_test)[_-]|00-[\da-f]{32}-|[\da-f]{7,}(?:\.\.|[~^])|[\w./-]+@[\da-f]{40}$|0[0-7][\dA-HJKMNP-TV-Z]{24}$|iVBOR|\/9j\/|R0lGOD|UklGR|JVBER|AGFzbQ|AAAA[BCE]\w{3}[a-z])/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** What a form or a translation file holds under a name such as `password`. */
const CAPTION =
  /^[A-Z][a-zß-ÿ]*(?: .*)? (?:[Pp]ass(?:word|phrase|e)|[Ss]enha|[Ss]ecret)s?\b|^(?:Password|Passwort|Senha|Contraseña|Secret)(?:$|[ :])|^[A-Z][a-zß-ÿ]+ .*[a-zß-ÿ][.:?]\s*$|^[A-Z][a-zß-ÿ]+(?: [a-zß-ÿ\d]+){4}/;

/** Whether a value stands in for a secret, or is a pattern for one. */
export function isStandIn(value: string): boolean {
  return REFERENCE.test(value) || PLACEHOLDER.test(value) || PATTERN.test(value);
}

/** Base64 may begin with a slash too, but not with a folder's name. */
function isLocation(value: string): boolean {
  if (URL.test(value) || FILE_NAME.test(value)) return true;
  return PATH.test(value) && (/^(?:[.~]|\/(?:[a-z]{3,}|Users)\/)/.test(value) || !looksRandom(value, LONG_RANDOM));
}

/** `RESET_PASSWORD = "auth/resetPassword"` and `apiKey: "OPENAI_API_KEY"` name a thing, and hold nothing. */
function isOnlyAName(name: string, value: string): boolean {
  if (!/^[A-Za-z_./:-]+$/.test(value) || !TELLING.test(value)) return false;
  const [own, held] = [wordsOf(name.replace(/.*\./, "")), wordsOf(value.replace(/.*[./:]/, ""))];
  return (own.length > 1 && held.join("") === own.join("")) || /^[A-Z]+(?:_[A-Z]+)+$/.test(value);
}

/** Letters with digits or symbols among them. Keys of maps, such as `user_12` or `cache.v2`, have those too. */
function looksLikeAPassword(name: string, value: string): boolean {
  if (value.length < 6 || /\s/.test(value) || !/[a-z]/i.test(value) || TECHNICAL_TERM.test(value)) return false;
  if (looksRandom(value, SHORT_RANDOM)) return true;
  if (/^[\w.+-]+@[\w-]+\.[a-z.]+$|[(){}<>[\]/]/.test(value)) return false;
  if (/\w[!@#$%^&*]\w|\d[!@#$%^&*]/.test(value)) return true;
  if (!/\d/.test(value) || /^(?:[A-Z]?[a-z]+)+V\d/.test(value)) return false;
  return /pass|pw|senha/i.test(name) || (/[a-z]{3}\d|\d[a-z]{3}|[a-z]\d+[a-z]/i.test(value) && !/[_:.-]/.test(value));
}

/** Names that say nothing of other values, but make a hexadecimal one a hash: "expected: 5a7b…". */
const NAMES_A_HASH =
  /^(?:expected|actual|got|want|merged|base|before|after|from|to|old|new|main|master|left|right|current|previous|latest|local|remote|source|target|container|image|layer|object|checkpoint|content|stdout|result|pattern|query)$/;

function isLongRandom(name: string, value: string): boolean {
  if (value.length < LONG_RANDOM || !/^[\w+/.~!@#$%^&*-]+=*$/.test(value)) return false;
  if (SAYS_IT_IS_PUBLIC.test(value) || UUID.test(value)) return false;
  // A number with an exponent, encoded text, a member's name, and a version pinned by its hash.
  if (/^[\d.]+e[-+]?\d+$|(?:%[\dA-F]{2}.{0,8}){5}|^[A-Za-z]+(?:\.[A-Za-z]+)+$|\+sha\d/.test(value)) return false;
  const isHex = /^(?:[a-z]+[_-]|0x)?[\dA-Fa-f]+$/.test(value);
  if (isHex && NAMES_A_HASH.test(wordsOf(name).at(-1) ?? "")) return false;
  return looksRandom(value, isHex ? LONG_HEX : LONG_RANDOM) && /[A-Za-z\d]{7}/.test(value);
}

/** Judges a literal: a value that is known not to be an expression. Its place may know better than its name's kind. */
export function isSecret(name: string, value: string, kind: NameKind = kindOfName(name)): boolean {
  if (kind === "public" || (kind === "neutral" && !isLongRandom(name, value))) return false;
  if (isStandIn(value) || isLocation(value) || VERSION.test(value) || isOnlyAName(name, value)) return false;
  // The shell's working folder.
  if (/^pwd$/i.test(name) && /^(?:[/~]|[A-Z]:)/.test(value)) return false;
  switch (kind) {
    case "password":
      return !CAPTION.test(value) && !/^(?:\d{1,2}|true|false)$/.test(value);
    case "token":
      if (/\s/.test(value)) return false;
      if (name === name.toUpperCase()) return value.length >= 4;
      if (value.length >= LONG_RANDOM || looksRandom(value, SHORT_RANDOM)) return true;
      return value.length >= 6 && /\d/.test(value) && !TECHNICAL_TERM.test(value);
    case "hint":
      return looksLikeAPassword(name, value);
    default:
      return true;
  }
}

/** For a place where a name is as often followed by something else, such as a sentence or a table. */
export function isPlainlySecret(name: string, value: string): boolean {
  if (/^[a-z]+=[^=]/.test(value)) return false;
  const kind = kindOfName(name);
  if (kind === "password") return isSecret(name, value, "hint");
  return kind === "token" || kind === "hint"
    ? looksRandom(value, SHORT_RANDOM) && isSecret(name, value, "hint")
    : isSecret(name, value);
}
