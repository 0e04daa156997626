// Secrets that are known by their place: in a URL, a header, a login file, SQL, XML, a call or a sentence.
import { kindOfName } from "./names.js";
import { looksRandom } from "./randomness.js";
import { finderOf, type Rule } from "./rules.js";
import { isPlainlySecret, isSecret } from "./values.js";

const PASSWORD_OR_KEY = ["password", "passwd", "passphrase", "senha", "secret", "token", "key"];
/** One of those words, and then one of these texts. */
const followedBy = (...ends: string[]): string[] => PASSWORD_OR_KEY.flatMap((word) => ends.map((end) => word + end));

const IN_ADDRESSES: Rule[] = [
  {
    clues: ["@"],
    pattern: /:\/\/[^\s:/"'<>]{0,128}:(?<secret>[^\s/"'<>]{1,256}|(?!\d+\/)[^\s@"'<>]{1,64})(?=@[\w[$])/g,
  },
  { clues: ["@"], pattern: /:\/\/(?<secret>[\w-]{20,256})(?=@\w)/g },
  // Go's MySQL driver, Oracle's clients, and a URL without its scheme.
  { clues: ["@tcp(", "@unix("], pattern: /\w:(?<secret>[^\s"'`:]{1,100})(?=@(?:tcp|unix)\()/g },
  {
    clues: ["sqlplus", "jdbc:oracle", "pdp ", "connect "],
    pattern:
      /\b(?:(?:sqlplus|expdp|impdp|connect) (?:-\w+ )?|jdbc:oracle:\w+:)\w{1,64}\/(?<secret>[^\s@"'/]{1,100})(?=@)/gi,
  },
  {
    clues: ["@"],
    pattern: /(?<![^\s"'`=])[\w.-]{1,64}:(?<secret>[^\s"'`/:]{1,100})(?=@[\w.-]{1,100}:\d{2,5}\b)/g,
  },
  {
    clues: ["hooks", "webhook.", "telegram"],
    pattern:
      /(?:hooks\.(?:slack|zapier)\.com\/\w+\/|discord(?:app)?\.com\/api\/webhooks\/|webhook\.office\.com\/\w+\/|telegram\.org\/bot)(?<secret>[\w/@:-]{16,})/g,
  },
  {
    clues: ["sig=", "signature=", "key="],
    pattern: /[?&](?:sig|signature|x-amz-signature|key)=(?<secret>[\w%.+/=-]{20,})/gi,
  },
];

const IN_HEADERS: Rule[] = [
  {
    clues: ["authorization"],
    pattern:
      /authorization["'\]]{0,2}\s{0,4}(?:[:=,]|=>)\s{0,4}["'`]?(?:bearer|basic|token|bot|api-?key|key|ssws|splunk) {1,4}(?!token=)(?<secret>[\w.~+/=-][\w.~+/=:!@#%&*-]{5,})/gi,
  },
  {
    clues: ["bearer "],
    pattern: /\bBearer (?<secret>[\w.~+/=-]{16,})/g,
    accepts: (_, value) => /\d/.test(value) || looksRandom(value, 16),
  },
  { clues: ["cookie"], pattern: /\bcookie["']?: {0,2}["']?(?<secret>[\w.-]{1,64}=(?![$%{])[^\n"'\\]{12,})/gi },
];

const IN_LOGIN_FILES: Rule[] = [
  // .netrc, .pgpass, and settings that put a space between a name and its value.
  {
    clues: ["machine ", "default login"],
    pattern:
      /\b(?:machine \S{1,100}|default)[\s\d>+-]{1,24}(?:login \S{1,100}[\s\d>+-]{1,24})?password (?<secret>\S+)/g,
  },
  {
    clues: [":543", ":643", ":*:"],
    pattern:
      /(?<![^\s"'>+-])(?<!\w-)(?:[a-z\d][\w.-]{0,100}|\*):(?:[56]43\d|\*):(?:[a-z][\w-]{0,63}|\*):[a-z][\w.-]{0,63}:(?<secret>[^\s"']+)/gi,
  },
  {
    clues: ["requirepass", "masterauth", "env ", "#define ", "setx ", "set -"],
    pattern:
      /\b(?:(?:ENV|define|setx|setenv|set -[gUx]{1,3}) +(?=[A-Z])|(?=requirepass|masterauth))(?<name>\w{1,100}) +["']?(?<secret>[^\s"'=]+)/g,
    accepts: isSecret,
  },
];

const IN_CODE: Rule[] = [
  {
    clues: ["identified "],
    pattern:
      /\bidentified(?: with \w{1,32})? by ["']?(?<secret>(?<=')[^'\n]{1,200}(?=')|(?<=by ")[^"\s]{1,200}(?=")|[^\s"';]{1,200}(?=;))/gi,
  },
  {
    clues: ["password '", "password('", "set password for"],
    pattern:
      /\b(?:PASSWORD(?: FOR \S{1,100} =)?|(?:with|encrypted|login) password)[ (]'(?<secret>[^'\s][^'\n]{0,200})(?=')/g,
  },
  {
    clues: ["</"],
    pattern: /<(?<name>[\w:.-]{1,100})(?: [^<>]{0,100})?>(?:<!\[CDATA\[)?(?<secret>[^<\s]{1,4000}?)(?=(?:\]\]>)?<\/)/g,
    accepts: isSecret,
  },
  {
    clues: ["</key>", "</name>", 'name="'],
    pattern:
      /(?:<(?:key|name)>|name=")(?<name>[\w.-]{1,100})(?:<\/\w{3,4}>[\s\d>+-]{0,60}<(?:string|value)|")>(?<secret>[^<\s]+)(?=<)/g,
    accepts: isSecret,
  },
  // A setting and its value or default, as two arguments. Lists of names look the same, hence the two rules.
  {
    clues: ['("', "('", "( '", '( "', "(\n"],
    pattern:
      /\(\s{0,12}["'](?<name>[\w.:-]{1,100})["'],\s{0,12}(?:default ?[=:] ?)?["'](?<secret>[^"'\n]{1,2000})(?=["']\s{0,12}\))/g,
    accepts: (name, value) => (/^[A-Z\d_]+$|^X-|[.:]/.test(name) ? isSecret : isPlainlySecret)(name, value),
  },
  {
    clues: followedBy('",', "',"),
    pattern: /["']#?(?<name>[\w.:-]{1,100})["'], ?(?=["'][^"'\s]{6,200}["'])["'](?<secret>[^"'\s]+)/g,
    accepts: (name, value) => kindOfName(name) !== "neutral" && isPlainlySecret(name, value),
  },
  {
    clues: ["auth(", "auth=(", "auth = (", "credential(", "credentials(", ".login(", "getconnection("],
    pattern:
      /(?:auth ?= ?|BasicAuth|DigestAuth|Credentials?|\.login|getConnection)\((?:[^,()\n]{1,200}, ?)?["'][^"'\n]{1,100}["'], ?["'](?<secret>[^"'\n]{1,200})(?=["']\))/g,
  },
  {
    clues: ["jwt.", "createhmac"],
    pattern:
      /(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\((?:\{[^{}]{0,200}\}|[^,(){}]{1,100}), ?["'](?<secret>[^"'\n]{1,200})/g,
  },
];

const IN_SENTENCES: Rule[] = [
  // "the password is x", "password for bob: x", "with token x".
  {
    clues: followedBy(" ", "` ", "** ", "\t"),
    pattern:
      /\b(?<name>(?:[\w-]{0,40}[_-])?(?:pass(?:word|wd|phrase)|senha|secret|token|key))(?![`*]{0,2}:)[`*]{0,2}(?: (?:for|of|on|do|da|de) [^\n:=,]{1,60}?(?= is | é |:)| \([^()\n]{1,40}\))?(?: (?:is now|is|was|to|é|era|para|-|->|>))?:?\*{0,2}[ \t]{1,20}(?:["'`]|\*\*)?(?=[^\s"'`]{0,30}[^a-z\s"'`]|[a-z]{12})(?<secret>[^\s"'`]{4,200}?)(?=(?:\*\*)?[.,;:)]{0,2}(?:[\s"'`]|\\n|$))/gi,
    accepts: (name, value) => isPlainlySecret(/^key$/i.test(name) ? "a key" : name, value),
  },
  {
    clues: ["login:", "login*", "credentials:", "credentials*"],
    pattern: /\b(?:login|credentials)\*{0,2}:\*{0,2} `?[\w.@+-]{1,64}`? ?\/ ?`?(?<secret>[^\s`"'\\]{4,200})/gi,
    accepts: (_, value) => isPlainlySecret("password", value),
  },
];

export const secretsInContext = finderOf([
  ...IN_ADDRESSES,
  ...IN_HEADERS,
  ...IN_LOGIN_FILES,
  ...IN_CODE,
  ...IN_SENTENCES,
]);
