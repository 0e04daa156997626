// Passwords that follow a flag, on a command line or in a list of arguments such as `["mysql", "-pX"]`.
import { kindOfName, namesASecret } from "./names.js";
import { matchAt, type Span } from "./spans.js";
import { isPlainlySecret, isSecret, isStandIn, LONG_RANDOM } from "./values.js";

/** How a program takes a password. */
interface Program {
  /** The password follows this flag, with or without a space. */
  flag: RegExp;
  /** After a space comes something else: `mysql -p shop` asks for the password. */
  isAttached?: boolean;
  /** What stands between the user and the password in the flag's value. */
  separator?: RegExp;
}

const KINDS: [names: string, Program][] = [
  // `find . -name mysql -print` has no password.
  [
    "mysql|mysqldump|mysqladmin|mysqlimport|mysqlcheck|mysqlshow|mysqlsh|mariadb|mariadb-dump|mycli|7z|7za|rar|unrar",
    { flag: /^-p(?!(?:rint0?|rune|ath|erm)$)/, isAttached: true },
  ],
  ["mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|twine", { flag: /^-p/ }],
  ["docker login|podman login|skopeo login|oras login|registry login|az login|oc login|cf login", { flag: /^-p/ }],
  ["redis-cli|valkey-cli", { flag: /^-a/ }],
  ["sqlcmd|bcp|isql|osql|tsql|mosquitto_pub|mosquitto_sub|ipmitool|zip|unzip", { flag: /^-P/ }],
  ["ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|add-generic-password|add-internet-password", { flag: /^-w/ }],
  ["ssh-keygen", { flag: /^-[NP]/ }],
  ["openssl", { flag: /^-k$/ }],
  ["curl", { flag: /^(?:-[sSfLkvi]{0,4}[uU]|--(?:proxy-)?user(?:=|$))/, separator: /:/ }],
  ["http|https|xh", { flag: /^(?:-a|--auth(?:=|$))/, separator: /:/ }],
  ["smbclient|rpcclient|lftp", { flag: /^-[uU]/, separator: /[%,]/ }],
];
const PROGRAMS = new Map(KINDS.flatMap(([names, program]) => names.split("|").map((name) => [name, program] as const)));

const PROGRAM = new RegExp(String.raw`\b(?:${[...PROGRAMS.keys()].join("|")})(?=(?:\.exe)?[ \t"'])`, "g");
/** A word or a flag, the end of a command, or a quoted argument, inside which a `;` or `|` ends nothing. */
const PART = /[\w.-]+=?|(?<![\\,])\n|\\n|[;|&]| (?=("[^"\n]*"|'[^'\n]*'))/g;
const ENDS = ["\n", "\\n", ";", "|", "&"];
const LONG_FLAG = /(?:^|[\s"'])(-[\w-]{3,60})(?=[\s"'])/g;
/** Between two arguments of a JSON list, a YAML list or a shell's line. */
const GAP = /["'],\s{0,20}|["']?\r?\n[ \t\d>+-]{0,40}- |[ \t]{1,8}(?:\\\n\s{0,20})?/y;
const ARGUMENT =
  /(["'])((?:(?!\1)[^\n]){1,400})\1|(?:[^\s"'`;|&<>\\-]|\\(?=[^\w\s"']))(?:[^\s"'`;|&\\]|\\(?=[^\w\s"'])){0,400}/y;
/** What follows a flag's name in a sentence, in a help text, or where the flag takes no secret. */
export const NO_SECRET =
  /^(?:authentication|flags?|options?|arguments?|parameter|value|string|and|or|to|is|in|on|if|for|with|the|as|was|from|[A-Z_]+|\[.*|\(.*|\d+:\d+|(?:id|src|type)=.*)[.,:]?$/;

function argumentAt(text: string, index: number): (Span & { value: string }) | undefined {
  const match = matchAt(ARGUMENT, text, index);
  if (!match) return undefined;
  const value = match[2] ?? match[0];
  const start = index + (match[1] ? 1 : 0);
  return { start, end: start + value.length, value };
}

function argumentAfter(text: string, index: number): ReturnType<typeof argumentAt> {
  const gap = matchAt(GAP, text, index)?.[0];
  return gap ? argumentAt(text, index + gap.length) : undefined;
}

function passwordOfProgram(text: string, at: number, flag: string, program: Program): Span | undefined {
  const own = program.flag.exec(flag)?.[0];
  if (!own) return undefined;
  const spaced = argumentAfter(text, at + own.length);
  const argument = spaced ?? argumentAt(text, at + own.length);
  if (!argument || (spaced && program.isAttached)) return undefined;
  const userLength = program.separator ? argument.value.search(program.separator) + 1 : 0;
  if (program.separator && userLength === 0) return undefined;
  const password = argument.value.slice(userLength);
  // In `curl -u KEY:`, the user is the secret.
  if (!password) return isPlainlySecret("token", argument.value.slice(0, -1)) ? argument : undefined;
  if (isStandIn(password) || /^\d+:\d+$/.test(password)) return undefined;
  return { start: argument.start + userLength, end: argument.end };
}

/** `mysql -pX`: a short flag means a password only to some programs. Each command is read once, from its program on. */
export function secretsOfPrograms(text: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.includes("-") && matchAt(PROGRAM, text, 0); start; ) {
    // The first name may be only a container's or a host's, as in `docker exec mongo mysql`.
    const programs = new Set([PROGRAMS.get(start[0]) as Program]);
    let quotedUpTo = 0;
    let match = matchAt(PART, text, PROGRAM.lastIndex);
    for (; match && !(ENDS.includes(match[0]) && match.index >= quotedUpTo); match = PART.exec(text)) {
      const { 0: part, 1: quoted, index } = match;
      if (index >= quotedUpTo && quoted) quotedUpTo = index + quoted.length;
      const named = PROGRAMS.get(part);
      if (named) programs.add(named);
      if (!part.startsWith("-") || !" \t\"'".includes(text.charAt(index - 1))) continue;
      for (const program of programs) {
        const span = passwordOfProgram(text, index, part, program);
        if (span) spans.push(span);
      }
    }
    start = match && matchAt(PROGRAM, text, match.index);
  }
  return spans;
}

/** `--db-password x`, for any program. With `=`, it is an assignment. */
export function secretsOfLongFlags(text: string): Span[] {
  const spans: Span[] = [];
  for (let match = matchAt(LONG_FLAG, text, 0); match; match = LONG_FLAG.exec(text)) {
    const flag = match[1] as string;
    const argument = argumentAfter(text, LONG_FLAG.lastIndex);
    if (!argument || (argument.value.length < LONG_RANDOM && !namesASecret(flag))) continue;
    const kind = kindOfName(flag);
    if (isSecret(flag, argument.value, kind === "token" ? "password" : kind) && !NO_SECRET.test(argument.value))
      spans.push(argument);
  }
  return spans;
}
