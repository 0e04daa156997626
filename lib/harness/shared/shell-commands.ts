// Reads a shell script, without running it, as the list of simple commands in it.
import type { AndOr, Command, Redirection, SyntaxNode, Word, WordPart } from "unbash";
import { isAbsoluteAnywhere } from "../../platform/files.js";
import { absolutePath } from "./common.js";

const TESTS = ["test", "[", "grep", "rg", "which", "command", "cmp", "diff"];
const WRITING = [">", ">|", ">>", "&>", "&>>"];

export interface ShellCommand {
  /** The program, then its arguments. A word that the shell expands is undefined. */
  words: (string | undefined)[];
  /** The same words as they were written. */
  written: string[];
  /** Undefined after a `cd` whose target is not spelled out. */
  cwd: string | undefined;
  /** The files that it is redirected to, as they were written. `isOutput`: standard output ends up there. */
  redirects: { file: string | undefined; written: string; isAppended: boolean; isOutput: boolean }[];
  /** The here-document on its standard input. It is not exact where the shell expands something in it. */
  input?: { text: string; isExact: boolean };
  /** The command whose output it reads through a pipe. */
  pipedFrom?: ShellCommand;
  /** It runs only under some condition, in a loop, or in the background. */
  isConditional: boolean;
}

/** What one shell process knows. A subshell gets a copy. */
interface Shell {
  cwd: string | undefined;
}

/** In the order that they are written. None for a script that does not parse. */
export function shellCommands(script: string, cwd: string | undefined): ShellCommand[] {
  const { parse, forEachChild }: typeof import("unbash") = require("unbash");
  const found: ShellCommand[] = [];
  const visit = (node: SyntaxNode, shell: Shell, isConditional: boolean): void => {
    const descend = (inner: Shell, isDoubtful: boolean): void =>
      forEachChild(node, (child) => visit(child, inner, isDoubtful));
    switch (node.type) {
      case "Command": {
        descend({ ...shell }, true);
        const command = simpleCommand(node, shell.cwd, isConditional);
        found.push(command);
        shell.cwd = folderAfter(command);
        break;
      }
      case "Redirected":
        visit(node.command, shell, isConditional);
        found.push({ words: [], written: [], cwd: shell.cwd, redirects: filesIn(node.redirects), isConditional });
        break;
      case "Pipeline":
        for (const [index, part] of node.commands.entries()) {
          const pipedFrom = node.commands[index - 1]?.type === "Command" ? found.at(-1) : undefined;
          visit(part, node.commands.length > 1 ? { ...shell } : shell, isConditional);
          if (pipedFrom && part.type === "Command") Object.assign(found.at(-1) ?? {}, { pipedFrom });
        }
        break;
      case "AndOr": {
        const certain = certainLength(node);
        for (const [index, part] of node.commands.entries()) visit(part, shell, isConditional || index >= certain);
        break;
      }
      case "Statement":
        descend(node.background ? { ...shell } : shell, isConditional || node.background === true);
        break;
      case "Subshell":
        descend({ ...shell }, isConditional);
        break;
      default:
        descend(shell, isConditional || !["Script", "CompoundList", "BraceGroup"].includes(node.type));
    }
  };
  const tree = parse(script);
  if (!tree.errors?.length) visit(tree, { cwd }, false);
  return found;
}

/** The path that a word of `command` names, if that can be told. */
export function pathIn({ cwd }: ShellCommand, word: string | undefined): string | undefined {
  return word && (cwd || isAbsoluteAnywhere(word)) ? absolutePath(word, cwd ?? "") : undefined;
}

/** How many commands of a chain run whenever all goes well: those up to a test or to an `||`. */
function certainLength({ commands, operators }: AndOr): number {
  const last = commands.findIndex(
    (it, index) =>
      operators[index] === "||" ||
      (it.type === "Command" ? TESTS.includes(it.name?.value ?? "") : it.type !== "Subshell"),
  );
  return last < 0 ? commands.length : last + 1;
}

function folderAfter(command: ShellCommand): string | undefined {
  const [program, ...rest] = command.words;
  if (program !== "cd" && program !== "pushd" && program !== "popd") return command.cwd;
  const isPlain = rest.length === 1 && !/^[-+]/.test(rest[0] ?? "") && !command.isConditional;
  return isPlain ? pathIn(command, rest[0]) : undefined;
}

function simpleCommand(node: Command, cwd: string | undefined, isConditional: boolean): ShellCommand {
  const words = node.name ? [node.name, ...node.args] : [];
  return {
    words: words.map((word) => (word.type === "Word" ? literal(word) : undefined)),
    written: words.map((word) => word.text),
    cwd,
    redirects: filesIn(node.redirects),
    input: hereDocument(node.redirects),
    isConditional,
  };
}

function literal(word: Word): string | undefined {
  return word.text.startsWith("~") || !(word.parts ?? []).every(isLiteral) ? undefined : word.value;
}

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isLiteral);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

function isOn({ descriptor }: Redirection, number: number, byDefault: boolean): boolean {
  return descriptor ? descriptor.type === "FileDescriptor" && descriptor.value === number : byDefault;
}

function filesIn(redirects: readonly Redirection[]): ShellCommand["redirects"] {
  const output = redirects.findLast((it) => isOn(it, 1, !it.operator.startsWith("<")));
  return redirects.flatMap((it) => {
    if (it.type !== "Redirect" || !it.target || !WRITING.includes(it.operator)) return [];
    const isAppended = it.operator.endsWith(">>");
    return { file: literal(it.target), written: it.target.text, isAppended, isOutput: it === output };
  });
}

function hereDocument(redirects: readonly Redirection[]): ShellCommand["input"] {
  const input = redirects.findLast((it) => isOn(it, 0, it.operator.startsWith("<")));
  if (input?.type !== "HereDoc" || !input.closing) return undefined;
  const body = input.operator === "<<-" ? input.body.text.replace(/(?<=^|\n)\t+/g, "") : input.body.text;
  if (input.delimiter?.quoted) return { text: body, isExact: true };
  const text = body.replace(/\\([$`\\])|\\\n/g, "$1");
  return { text, isExact: (input.body.parts ?? []).every(isLiteral) };
}
