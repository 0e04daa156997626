// Passwords on a command line that have a place and no flag, as in `echo X | sudo -S`.
import { NO_SECRET } from "./flags.js";
import { namesASecret } from "./names.js";
import { finderOf, type Rule } from "./rules.js";
import { isPlainlySecret, isSecret } from "./values.js";

const WORD = String.raw`[^\s;|&]{1,200} `;
const SECRET = String.raw`["']?(?<secret>(?<=")[^"\n]{1,200}|(?<=')[^'\n]{1,200}|[^\s"'\x60;|&<>\\-][^\s"'\x60;|&\\]{0,200})`;
const READS_A_PASSWORD = [
  ...["sudo -S", "sudo -kS", "password-stdin", "token-stdin", "passphrase-fd", "--with-token", "passwd", "kinit"],
  ...["cryptsetup", "secret put", "secret set", "secret create", "vercel env add"],
];

function rule(clues: string[], pattern: string, accepts?: Rule["accepts"]): Rule {
  return { clues, pattern: new RegExp(pattern, "g"), accepts };
}

export const secretsInOperands = finderOf([
  rule(
    ["htpasswd"],
    String.raw`\bhtpasswd (?:-\w{0,4}(?:nb|bn|n\wb|b\wn)\w{0,3} |-\w{0,3}b\w{0,3} ${WORD})${WORD}${SECRET}`,
  ),
  rule(
    ["rabbitmqctl", "net user"],
    String.raw`\b(?:rabbitmqctl (?:add_user|change_password)|net user) ${WORD}(?!/)${SECRET}`,
  ),
  // Only its first flag is its own: a later `-p` is the port of `ssh`.
  rule(["sshpass"], `sshpass["',]{0,2} ["']?-p(?:["'],)? ?${SECRET}`),
  rule(["redis-cli"], `redis-cli (?:${WORD}){0,6}?(?:AUTH|auth) ${SECRET}`),
  rule(["openssl passwd"], `openssl passwd (?:-salt ${WORD}|-[156] |-apr1 ){0,2}${SECRET}`),
  rule(["mysqladmin"], `mysqladmin (?:${WORD}){0,6}?password ${SECRET}`),
  rule(["vault login"], `vault login ${SECRET}`, (_, value) => isPlainlySecret("token", value)),
  rule(["securestring"], `ConvertTo-SecureString(?: -String)? ${SECRET}`),
  rule([" pass:"], ` -pass(?:in|out|word)? pass:${SECRET}`),
  rule(
    ["config set", "configure set", "git config", "secret set", "secrets set", "--name "],
    String.raw`(?:\b(?:config(?:ure)?(?: set| --global| --local)?|secrets? set)|--name) (?<name>[^\s;|&]{1,200}) (?:(?:--body|--value|--secret-string|-b) )?${SECRET}`,
    (name, value) => namesASecret(name) && isSecret(name, value) && !NO_SECRET.test(value),
  ),
  rule(
    READS_A_PASSWORD.map((it) => it.toLowerCase()),
    String.raw`\b(?:echo(?: -[ne])?|printf(?: ["']?%s(?:\\n)?["']?)?) ${SECRET}(?=["']? ?\|[^\n|;&]{0,200}?(?:${READS_A_PASSWORD.join("|")}))`,
  ),
  rule(["<<<"], String.raw`(?:${READS_A_PASSWORD.join("|")})[^\n<]{0,100}<<< ?${SECRET}`),
]);
