// Finds secrets in text. Every pattern is anchored on a literal and bounded, so the time is linear.

const MASK = "[masked]";

/** Credentials that announce themselves by their shape. */
const PROVIDER_KEY = new RegExp(
  `(?:(?<![A-Za-z0-9])|(?<=\\\\[nt]))(?:${[
    "sk-(?:ant|proj|svcacct|admin|or|lf)-[\\w-]{16,}",
    "sk-[A-Za-z0-9]{20,}[\\w-]*",
    "(?:gh[pousr]|hf|gsk|r8|npm|whsec|sbp|ntn|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|[sr]k_(?:live|test|prod))_[A-Za-z0-9]{16,}",
    "(?:github_pat_|gl(?:pat|rt|dt|ptt)-|GOCSPX-|pypi-AgE|sb_secret_|dckr_pat_|sntry[su]_|figd_|ATATT3|tskey-|hv[sb]\\.|ya29\\.)[\\w=-]{16,}",
    "(?:xai|pplx|tvly)-[A-Za-z0-9]{24,}",
    "x(?:ox[abeoprs]|app)-\\d[A-Za-z0-9-]{9,}",
    "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\\b",
    "AIza[\\w-]{30,}",
    "SG\\.[\\w-]{16,40}\\.[\\w-]{16,}",
    "(?:dapi|SK|key-)[0-9a-f]{32}\\b",
    "AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    "\\d{8,10}:AA[\\w-]{30,}",
    "(?<![_-])eyJ[\\w-]{8,}\\.eyJ[\\w-]{4,}\\.[\\w-]*",
  ].join("|")})`,
  "g",
);

/** With its END line, all between. Cut short, the lines of base64 that follow, behind line numbers or diff marks. */
const PRIVATE_KEY =
  /(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:(?:(?!-----)[\s\S]){16,20000}(?=-----END )|(?:(?:\\[nr]|[\s\d→|>-]){1,24}[A-Za-z+/][A-Za-z0-9+/=]{15,})+(?:\s[A-Za-z0-9+/=]+…?$)?)/g;

const QUOTED = String.raw`"[^"\n]{1,200}"|'[^'\n]{1,200}'`;
const ARGUMENT = String.raw`${QUOTED}|[^\s"'\x60;|&<-][^\s"'\x60;|&]{0,200}`;
const SAME_COMMAND = String.raw`\b(?:\\\n|[^\n;|&]){0,400}?`;
const CURL_USER = String.raw`\bcurl${SAME_COMMAND} (?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])`;

/**
 * Each pattern has two groups: what leads up to a secret, and the secret. It runs only on text that holds one of its
 * clues, because compiling them all takes longer than the rest of a short command.
 */
const IN_CONTEXT: [clues: string[], pattern: RegExp][] = [
  [["@"], /(:\/\/[^\s:/@"'<>]{0,128}:)([^\s/"'<>]{1,256}|(?!\d+\/)[^\s@"'<>]{1,64})(?=@[\w[$])/g],
  [["@"], /(:\/\/)([\w-]{20,256})(?=@\w)/g],
  [["hooks"], /(hooks\.slack\.com\/\w+\/|discord(?:app)?\.com\/api\/webhooks\/)([\w/-]{16,})/g],
  [["sig", "key="], /([?&](?:sig|signature|x-amz-signature|key)=)([\w%.+/=-]{20,})/gi],
  [
    ["authorization"],
    /(authorization\\?["']?\s{0,4}[:=,]\s{0,4}\\?["']?(?:bearer|basic|token|bot|apikey) {1,4})([\w.~+/=-]{6,})/gi,
  ],
  [["bearer "], /(\bBearer )((?=[A-Za-z._~+/=-]{0,64}\d)[\w.~+/=-]{16,})/g],
  [["cookie:"], /(\b(?:set-)?cookie: {0,2})([\w.-]{1,64}=[^\n"']{12,})/gi],
  [["mysql", "mariadb"], new RegExp(String.raw`(\b(?:mysql\w{0,8}|mariadb)${SAME_COMMAND} -p)(${ARGUMENT})`, "g")],
  [
    ["sshpass", " login", "mongo"],
    new RegExp(
      String.raw`(\b(?:sshpass(?= -p)|(?:docker|podman|az) login|mongo(?:sh|dump|restore)?(?= -))${SAME_COMMAND} -p ?)(${ARGUMENT})`,
      "g",
    ),
  ],
  [["redis-cli"], new RegExp(String.raw`(\bredis-cli${SAME_COMMAND} -a )(${ARGUMENT})`, "g")],
  [["curl"], new RegExp(String.raw`(${CURL_USER}\\?["'][^\s:"']{0,128}:)([^"'\n\\]{1,200})`, "g")],
  [["curl"], new RegExp(String.raw`(${CURL_USER}[^\s:"']{0,128}:)(${ARGUMENT})`, "g")],
  [
    [" --"],
    new RegExp(
      String.raw`( --(?:[a-z]{1,12}-)?(?:password|passwd|passphrase|token|secret|api-key) )(?!(?:flag|option|argument|and|or|to|is|for)\b)(${ARGUMENT})`,
      "g",
    ),
  ],
  [
    ["identified", "password '"],
    /(\b(?:IDENTIFIED(?: WITH \w{1,32})? BY|identified by|PASSWORD|with password) )('[^'\n]{1,200}')/g,
  ],
  [["</"], /(<(?:password|passphrase|secret|apikey|token)>)([^<\s]{1,200})(?=<\/)/gi],
  [
    ["password ", "passphrase ", "senha ", "key is", "key was", "token is", "token was"],
    /(\b(?:password|passphrase|senha|api key|token) (?:is|é|era|was):? )(["'`]?(?=[^\s\d]{0,64}\d|\w{1,64}[!@#$%*]\w)[^\s,]{4,200}?)(?=[.,]?(?:\s|$))/gi,
  ],
];

const PASSWORD_WORD = "pass(?:word|wd|phrase)?|pwd|senha|secret";
const KEY_WORD =
  "token|credentials?|_auth|(?:api|access|secret|private|auth|account|master|signing|encryption|license|app|service_role)[_-]?key(?:_base)?";
/** A name that ends in one of those words, an assignment, and a value with or without quotes. */
const ASSIGNMENT = new RegExp(
  String.raw`(${PASSWORD_WORD}|${KEY_WORD})(\\?["']?\]?[ \t]{0,20}(?::[ \t]?(?:str|string)[ \t]=|=>|:=|[:=])[ \t]{0,20})` +
    String.raw`(?:(\\?["'\x60])((?:(?!\3)(?:\\.|[^\n])){1,2000})|([^\s"'\x60&;,\\=>][^\s"'\x60\\]{0,2000}))`,
  "gi",
);
const IS_PASSWORD = new RegExp(`^(?:${PASSWORD_WORD})$`, "i");
const NAMES_A_SECRET = /pass|pwd|senha|secret|token|key|credential/i;
/** What a form or a translation file holds under such a name. */
const IS_A_CAPTION = /^(?:[A-Z][a-z]* (?:.* )?(?:[Pp]assword|[Ss]enha)\b|(?:Password|Senha)(?:$|[ :]))/;
const PLACEHOLDER = /^["']?(?:\$[{(]|\$[A-Z_]+\b|\$[a-z_]+["']?$|\{|%[\w(]+[%)]|%s|<[a-z]|\[masked\]|[*x.…•]+["']?$)/;
const NOT_A_VALUE =
  /^(?:true|false|null|nil|none|undefined|yes|no|required|optional|str|string|text|int|number|bool|boolean|any|unknown|bytes|await|new|varchar)\b/i;
const CODE =
  /^[!(@:[{]?(?:[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*[([<]|[A-Za-z_$][A-Za-z_$]*(?:\??\.[A-Za-z_$][\w$]*)+[!)\]}:]*$)|^[([{|]/;
const PATH = /^(?:~|\.{1,2})?\/[a-z_.][\w.-]*(?:\/[\w.@ -]*)*$/;

interface Assignment {
  /** The whole name, such as `DB_PASSWORD`, and the word that ends it. */
  name: string;
  word: string;
  operator: string;
  value: string;
  /** What follows on the same line. */
  rest: string;
}

/** `bypass` and `compass` are no passwords, and `PASS:` reports a test. */
function namesASecret({ name, word, operator }: Assignment): boolean {
  if (/^(?:old)?pwd$/i.test(name) && name === name.toUpperCase()) return false;
  if (word.toLowerCase() !== "pass") return true;
  return (
    /[_.-]pass$/i.test(name) ||
    /[a-z]Pass$|^(?:DB|PG)PASS$/.test(name) ||
    (name === word && (operator === "=" || /^\\?["']/.test(operator)))
  );
}

function isSecretLiteral({ word, value, name }: Assignment): boolean {
  if (PLACEHOLDER.test(value) || PATH.test(value) || !value.trim()) return false;
  if (IS_PASSWORD.test(word)) return !/^[\s,)+;]/.test(value) && !IS_A_CAPTION.test(value);
  // Parsers have tokens too, so a short plain word under such a name is taken for code, except in a variable's name.
  return (
    !/\s/.test(value) &&
    (name === name.toUpperCase() ? value.length >= 4 : value.length >= 20 || (value.length >= 6 && /\d/.test(value)))
  );
}

/** Without quotes, a value in source code is an expression. In a shell, a URL, YAML or INI it is the secret itself. */
function isSecretBareValue(assignment: Assignment): boolean {
  const { name, operator, value, rest } = assignment;
  if (NOT_A_VALUE.test(value) || !isSecretLiteral(assignment)) return false;
  const isEnvironmentVariable = name === name.toUpperCase() && operator === "=";
  if (isEnvironmentVariable) return !/^(?:process\.env|os\.|[a-z_.]+\()/.test(value);
  if (CODE.test(value)) return /\d.*[!#$%*]$/.test(value);
  if (!/^[A-Za-z_$]+\W?$/.test(value)) return true;
  // What is left is one plain word, which may be a variable's name.
  if (/^[,)]/.test(rest)) return false;
  const endsTheLine = /^\s*(?:#|\\n|$)/.test(rest);
  const isCompound = /[a-z][A-Z]|_/.test(value);
  if (NAMES_A_SECRET.test(value)) return endsTheLine && !isCompound && (operator.includes(":") || value !== name);
  return operator === "=" || (endsTheLine && !isCompound);
}

function maskAssignments(text: string): string {
  let masked = "";
  let copiedUpTo = 0;
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const [, word = "", operator = "", quote = "", quoted, bare = ""] = match;
    const start = match.index + word.length + operator.length + quote.length;
    const prefix = /[\w.-]*$/.exec(text.slice(Math.max(0, match.index - 40), match.index))?.[0] ?? "";
    // A bare value ends where the next setting of a URL or a connection string begins, or at closing punctuation.
    const value = quoted ?? bare.replace(/[&;,][\w ]+=.*|[,;)\]}]+$/, "");
    const rest = /^.*/.exec(text.slice(start + value.length, start + value.length + 40))?.[0] ?? "";
    const assignment = { name: prefix.replace(/^n(?=[A-Z]{2})/, "") + word, word, operator, value, rest };
    if (
      namesASecret(assignment) &&
      (quoted === undefined ? isSecretBareValue(assignment) : isSecretLiteral(assignment))
    ) {
      masked += text.slice(copiedUpTo, start) + MASK;
      copiedUpTo = start + value.length;
    }
    ASSIGNMENT.lastIndex = Math.max(start, copiedUpTo);
  }
  return masked + text.slice(copiedUpTo);
}

/** The shortest text that can hold a secret, as in `pwd=x`. */
const SHORTEST = 5;

export function maskSecrets(text: string): string {
  if (text.length < SHORTEST) return text;
  const lower = text.toLowerCase();
  let masked = (text.includes("PRIVATE KEY") ? text.replace(PRIVATE_KEY, `$1${MASK}`) : text).replace(
    PROVIDER_KEY,
    MASK,
  );
  for (const [clues, pattern] of IN_CONTEXT) {
    if (!clues.some((clue) => lower.includes(clue))) continue;
    masked = masked.replace(pattern, (whole: string, lead: string, secret: string) =>
      PLACEHOLDER.test(secret) ? whole : lead + MASK,
    );
  }
  return maskAssignments(masked);
}
