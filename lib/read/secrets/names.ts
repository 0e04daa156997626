// What a name, such as `DB_PASSWORD_PROD` or `commitSha`, says about the value under it.

/**
 * - `password`: any literal is a secret, even a plain word.
 * - `token`: the same, except that parsers have tokens too, so a short plain word is not.
 * - `hint`: the name has a telling word but may mean something else, so the value must look like a secret.
 * - `neutral`: only a long random value is a secret.
 * - `public`: a hash, an id or the like, whose value is never a secret.
 */
export type NameKind = "password" | "token" | "hint" | "neutral" | "public";

const setOf = (words: string): Set<string> => new Set(words.split(" "));

/** A name without one of these cannot be a password, a token or a hint. */
export const TELLING = /pass|pw|psk|senha|contrase|kennwort|secret|token|key|auth|cred|pat(?![a-z])|bearer|jwt|pepper/i;

/** In Kubernetes, XML, Terraform and cloud APIs, one field gives a name, and another holds its value. */
export const NAME_FIELD = /^-*(?:(?:parameter|option)?(?:name|key)|variable|field)$/i;
export const VALUE_FIELD = /^-*(?:(?:parameter)?value|default)$/i;

const PASSWORD_WORD =
  /(?:password|passwd|passphrase|passcode|passwort|secret)$|^(?:pwd?|psk|senha|contrase[nñ]a|kennwort|masterauth)$|^(?:db|pg|ssh|sql|mysql|smtp|ftp|require|(?:src|dest)?(?:store|key)|root|bind|admin|user|auth)?(?:pass|pwd?)$/;
const TOKEN_WORD = /token$|^(?:credentials?|creds|pepper|(?:api|access|secret|priv|private|auth|app|master)key)$/;
const HINT_WORDS = setOf("key keys auth authorization pat jwt bearer secrets tokens passwords");
/** Before `key`, these make it a secret one. */
const SECRET_KEYS = setOf(
  "api access private priv auth account master signing encryption license app role subscription jwt hmac shared",
);
/** Before `key` or `token`, these make it one that is looked up, counted or published. */
const PLAIN_KEYS = setOf(
  "public pub publishable site host cache sort partition foreign idempotency object row storage project issue map " +
    "page next continuation sync cancellation gpg routing query group lock translation",
);
/** After a telling word, these only say which secret it is. */
const QUALIFIERS = setOf(
  "prod production staging stage dev development test qa uat live local sandbox old new current previous backup " +
    "primary secondary admin root read write refresh access string str value plain raw base b hex key confirm confirmation",
);
/** After a telling word, these name something about the secret, as in `PASSWORD_FILE`. */
const PROPERTIES = setOf(
  "file filename path dir url uri endpoint name names type length len size count limit min max ttl timeout expiry " +
    "expires expiration at policy field label prompt placeholder message error regex pattern header prefix env var " +
    "ref stdin algorithm alg method mode format version provider usage store",
);
/** As a name's first word, these make it an action or a switch, as in `resetPassword`. */
const VERBS = setOf("is has no use ask get show hide reset forgot change update require invalid wrong missing with");
const PUBLIC_WORDS = setOf(
  "id ids uid uuid guid ulid oid cid sid xid identifier hash hashes hashed sha shasum md crc blake digest checksum sum " +
    "integrity etag fingerprint thumbprint nonce commit rev revision ref head parent tree blob version build trace " +
    "traceparent span cursor public pubkey cert certificate crt address arn",
);

/** `APIKey_2` has the words `api` and `key`. */
export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]?[a-zñ]+|[A-Z]+(?![a-z])/g) ?? []).map((word) => word.toLowerCase());
}

function kindOfWord(word: string, before: string): NameKind | undefined {
  if (PASSWORD_WORD.test(word) || (word === "key" && before === "secret")) return "password";
  if ((word === "key" || word === "token") && PLAIN_KEYS.has(before)) return "public";
  if (TOKEN_WORD.test(word) || (word === "key" && SECRET_KEYS.has(before))) return "token";
  return HINT_WORDS.has(word) ? "hint" : undefined;
}

function saysPublic(words: string[]): boolean {
  return words.some((word) => PUBLIC_WORDS.has(word) || /(?:hash|checksum|uuid|[a-z]{3}[^aeioulmprv]id)$/.test(word));
}

function judge(name: string): NameKind {
  // Two names of hashes that do not split into words: HTTP's, and that of Go's modules.
  if (/\b(?:ETag|h1)$/.test(name)) return "public";
  const words = wordsOf(name);
  const kinds = words.map((word, index) => kindOfWord(word, words[index - 1] ?? ""));
  const at = kinds.findLastIndex(Boolean);
  const kind = kinds[at];
  // Alone, `key` is the key of any map.
  if (!kind || /^[Kk]eys?\d*$/.test(name)) return saysPublic(words) ? "public" : "neutral";
  const after = words.slice(at + 1).filter((word) => !QUALIFIERS.has(word));
  // Vault's `secret_id` is the secret itself.
  if (words[at] === "secret" && after.join() === "id") return "hint";
  if (kind === "public" || saysPublic(after) || words.includes("hashed")) return "public";
  if (after.some((word) => PROPERTIES.has(word))) return "neutral";
  if (after.length > 0 || (at > 0 && VERBS.has(words[0] as string))) return "hint";
  return /_PAT$|^_auth$/.test(name) ? "token" : kind;
}

/** The same few names come again and again. The limit keeps a long-running server small. */
const MAX_REMEMBERED = 5000;
const remembered = new Map<string, NameKind>();

export function kindOfName(name: string): NameKind {
  const kind = remembered.get(name) ?? judge(name);
  if (remembered.size === MAX_REMEMBERED) remembered.clear();
  remembered.set(name, kind);
  return kind;
}

export function namesASecret(name: string): boolean {
  return TELLING.test(name) && !["neutral", "public"].includes(kindOfName(name));
}
