// Reads, without running it, the JavaScript through which current models call every other tool.
import jsTokens from "js-tokens";

const IGNORED = ["WhiteSpace", "LineTerminatorSequence", "SingleLineComment", "MultiLineComment"];
const ESCAPE = /\\(?:u\{([0-9a-f]{1,5})\}|u([0-9a-f]{4})|x([0-9a-f]{2})|(\r?\n|[\s\S]))/gi;
const ESCAPED: Record<string, string> = {
  n: "\n",
  t: "\t",
  r: "\r",
  b: "\b",
  f: "\f",
  v: "\v",
  0: "\0",
  "\n": "",
  "\r\n": "",
};
const SHELL_TOOL = /^(?:exec_command|shell_command|shell)$/;

export interface Script {
  /** The tools that it calls, in order. */
  tools: string[];
  /** A command that is put together at run time keeps its `${…}`. */
  commands: string[];
  /** The folders that the commands are told to run in. */
  folders: string[];
  patches: string[];
  /** The running processes that it writes to or waits for. */
  processes: string[];
}

/** A script's code with each string replaced by `§` and its number, so that patterns see only code. */
interface Outline {
  code: string;
  strings: string[];
}

function unescaped(literal: string): string {
  return literal.replace(ESCAPE, (_, long, short, byte, other: string) =>
    other === undefined ? String.fromCodePoint(Number.parseInt(long ?? short ?? byte, 16)) : (ESCAPED[other] ?? other),
  );
}

function outline(source: string): Outline {
  const [words, strings]: [string[], string[]] = [[], []];
  let [depth, template] = [0, ""];
  for (const { type, value } of jsTokens(source)) {
    if (type === "TemplateHead") depth++;
    if (type === "TemplateTail") depth--;
    const isString = type === "StringLiteral" || type === "NoSubstitutionTemplate" || type === "TemplateTail";
    if (depth > 0) template += value;
    else if (isString) {
      const [literal, isRaw] = [(template + value).slice(1, -1), words.slice(-3).join("") === "String.raw"];
      if (isRaw) words.length -= 3;
      // A quoted key reads like a bare one.
      words.push(/^(?:cmd|command|workdir|session_id)$/.test(literal) ? literal : `§${strings.length}`);
      strings.push(isRaw ? literal : unescaped(literal));
      template = "";
    } else if (!IGNORED.includes(type)) words.push(type === "RegularExpressionLiteral" ? "/" : value);
  }
  return { code: ` ${words.join(" ")} `, strings };
}

/** The strings that an expression may stand for: a literal, a constant, or a variable that runs through a list. */
function valuesOf(expression: string, { code, strings }: Outline): string[] {
  const textsIn = (part: string): string[] => [...part.matchAll(/§(\d+)/g)].map(([, at]) => strings[Number(at)] ?? "");
  if (/^§\d+(?: \+ §\d+)*$/.test(expression)) return [textsIn(expression).join("")];
  if (!/^\w+$/.test(expression)) return [];
  const constant = new RegExp(` (?:const|let|var) ${expression} = (§\\d+(?: \\+ §\\d+)*) (?![.+])`).exec(code)?.[1];
  if (constant) return valuesOf(constant, { code, strings });
  const binding = `(\\[ [\\w ,]*\\b${expression}\\b[\\w ,]*\\]|${expression})`;
  const [, mapped, parameter] = new RegExp(`(\\w+) \\. map \\( (?:async )?(?:\\( )?${binding} `).exec(code) ?? [];
  const [, variable, iterated] = new RegExp(`for \\( (?:const|let) ${binding} of (\\w+) \\)`).exec(code) ?? [];
  const [list, pattern] = mapped ? [mapped, parameter] : [iterated, variable];
  const items = list && new RegExp(` ${list} = \\[ ((?:§\\d+ |, |\\[ [^[\\]]*\\] )*)\\]`).exec(code)?.[1];
  if (!items || !pattern?.startsWith("[")) return textsIn(items || "");
  const column = pattern.slice(2, -2).split(" , ").indexOf(expression);
  return [...items.matchAll(/\[ ([^\]]*) \]/g)].flatMap(([, row = ""]) => textsIn(row.split(" , ")[column] ?? ""));
}

export function readScript(source: string): Script {
  const outlined = outline(source);
  const script: Script = { tools: [], commands: [], folders: [], patches: [], processes: [] };
  for (const [, tool = "", argument = ""] of outlined.code.matchAll(/ tools \. (\w+) \((?= (\{[^}]*\}|[^)]*\)))/g)) {
    const field = (name: string): string => {
      const [, key = "", value] = new RegExp(`[{,] (${name}) (?:: ([^,}]*) )?[,}]`).exec(argument) ?? [];
      return value ?? key;
    };
    script.tools.push(tool);
    if (tool === "apply_patch") script.patches.push(...valuesOf(argument.slice(0, -2), outlined));
    else if (tool === "write_stdin") script.processes.push(field("session_id"));
    else if (SHELL_TOOL.test(tool)) {
      script.commands.push(...valuesOf(field("cmd|command"), outlined));
      script.folders.push(...valuesOf(field("workdir"), outlined));
    }
  }
  return script;
}
