// What a recorded shell command may have done to a file. Commands are only ever read.
import path from "node:path";
import { pathIn, type ShellCommand, shellCommands } from "../../harness/shared/shell-commands.js";
import { shellWrites } from "../../harness/shared/shell-writes.js";
import { relativeTo } from "../../model/project.js";
import { escapePattern } from "../../util/text.js";

/**
 * - `rewrites`: it may have changed the content. `discards`: git threw the changes away.
 * - `stashes` and `unstashes`: git put them aside or back. `prints`: git printed them as a diff.
 * - `removes`: it deleted or moved this file by name. `sweeps`: it deleted it among others.
 */
export type Effect = "rewrites" | "discards" | "stashes" | "unstashes" | "prints" | "removes" | "sweeps";

/** A file as its session spelled it, and the root of the checkout that holds it. */
export interface Target {
  file: string;
  root: string;
}

export interface ShellEffect {
  effect: Effect;
  /** Where the file was moved to. */
  movedTo?: string;
  /** The file that was moved or copied onto it. */
  source?: string;
}

/** Programs that change no file that they are given. */
const READING =
  /^(?:cat|head|tail|less|wc|nl|[ef]?grep|rg|ag|ls|tree|stat|file|diff|cmp|echo|printf|test|\[|cd|mkdir|touch|chmod|jq|cut|tr|uniq|od|xxd|\w+sum|which|realpath|dirname|basename|du|gh|open|code|tsc|mypy|pytest|jest|vitest|shellcheck|git)$/;
const INTERPRETER = /^(?:python[\d.]*|node|ruby|perl|php|deno|bun|bash|sh|zsh|pwsh)$/;
const WRITES_IN_CODE = /write|dump\(|\bsed -i|open\([^)]*["'][wa]b?\+?["']|>/i;
/** Programs, subcommands and task names that reformat or mend whatever they find. */
const FORMATTING = /^(?:[\w-]+:)?(?:fmt|format|fix|tidy)(?::(?!check)[\w-]+)?$|^(?:black|isort|rustfmt|pre-commit)$/;
const IN_PLACE = /^(?:--(?:write|fix|in-?place|apply|auto-?correct)\b.*)$/;
const IN_PLACE_FLAGS: [RegExp, RegExp][] = [
  [/^(?:g?sed|perl|ruby|yq|clang-format|yapf|autopep8)$/, /^-[a-zA-Z0-9]*i/],
  [/^(?:gofmt|gofumpt|goimports|shfmt|prettier)$/, /^-[a-z]*w[a-z]*$/],
];
const WRAPPERS = /^(?:sudo|env|time|command|npx|bunx|uvx|xargs)$/;
/** A command that has none of these, nor the file's name, is not worth parsing. */
const MAY_REACH_ANY_FILE = new RegExp(
  [
    /(?:^|[\n;&|(]|\b(?:do|then|git|xargs|sudo))\s*(?:rm|mv|patch|perl)\s/,
    /\bgit\s(?:.*\s)?(?:reset|checkout|restore|clean|stash|apply|diff)\b/,
    /fmt|[\s:](?:fix|format|tidy)(?![\w-])|\b(?:black|isort|pre-commit)\b/,
    /\s-(?:[a-zA-Z]?[wi]|-write|-fix|-in-?place|-apply|-auto-?correct)\b/,
  ]
    .map((it) => it.source)
    .join("|"),
);

/** Keeps each command's parse, since a project's files all ask about the same commands. */
export class ShellEffects {
  private readonly parsed = new Map<string, ShellCommand[]>();
  private readonly isSweeping = new Map<string, boolean>();

  /** `cwd` is where the script started. Where that is not known, a relative path may start anywhere. */
  on(target: Target, script: string, cwd: string | undefined): ShellEffect[] {
    const { file } = target;
    const isSweeping = this.isSweeping.get(script) ?? MAY_REACH_ANY_FILE.test(script);
    this.isSweeping.set(script, isSweeping);
    if (!isSweeping && !script.includes(path.win32.basename(file))) return [];
    const key = `${cwd}\0${script}`;
    const commands = this.parsed.get(key) ?? shellCommands(script, cwd).map(unwrapped);
    this.parsed.set(key, commands);
    const isRedirected = (command: ShellCommand): boolean =>
      command.redirects.some((it) => reach(command, it.file, it.written, file) === "named");
    const writes = commands.filter(
      (it) =>
        (it.input ?? it.pipedFrom?.input) && (isRedirected(it) || (it.words[0] === "tee" && effectOf(it, target))),
    );
    const replayed = writes.length > 0 ? shellWrites(script, cwd).filter((it) => it.path === file) : [];
    // Here-documents are steps of their own, and one that writes the whole file ends whatever came before it.
    const first = replayed[0]?.kind === "write" ? commands.indexOf(writes[0] as ShellCommand) : 0;
    const effects = commands.slice(first).flatMap((command): ShellEffect | [] => {
      if (replayed.length === writes.length && writes.includes(command)) return [];
      return isRedirected(command) ? { effect: "rewrites" } : (effectOf(command, target) ?? []);
    });
    return commands.some(printsOtherVersions) ? effects.filter((it) => it.effect !== "prints") : effects;
  }
}

/** Whether it may print a diff that does not end at the file on disk. */
function printsOtherVersions({ written }: ShellCommand): boolean {
  if (written[0] !== "git" && written[0] !== "gh") return false;
  const diff = written.indexOf("diff");
  if (diff < 0) return written.some((word) => /^(?:show|-p|--patch|format-patch)$/.test(word));
  const options = written.slice(diff + 1, written.includes("--") ? written.indexOf("--") : undefined);
  if (options.some((word) => /^--(?:stat|name-only|name-status|check)$/.test(word))) return false;
  const revisions = options.filter((word) => !/^-|\.[a-z]\w*$|\/$/i.test(word));
  return (
    written[0] === "gh" ||
    revisions.length > 1 ||
    options.some((word) => /^(?:--cached|--staged|--no-index|-R)$|\w\.\.|\.\.\w/.test(word))
  );
}

function unwrapped(command: ShellCommand): ShellCommand {
  const start = command.written.findIndex((word) => !WRAPPERS.test(word) && !/^-|^\w+=/.test(word));
  return { ...command, words: command.words.slice(start), written: command.written.slice(start) };
}

/** Whether a word names the file, or a folder or a pattern that takes it in. */
function reach(
  command: ShellCommand,
  word: string | undefined,
  written: string,
  file: string,
): "named" | "among" | undefined {
  const slashed = file.replaceAll("\\", "/");
  if (word === undefined) {
    const pattern = escapePattern(written.replace(/["']|^\.\//g, "")).replace(
      /(?:\\\*)+|\\\$(?:\w+|\\\{.*?\\\})|^~/g,
      ".*",
    );
    if (!/\w|^\*/.test(written.replace(/\$\w+|\$\{.*?\}/g, ""))) return undefined;
    const folder = /^[$~/"]/.test(written) ? "" : `${escapePattern(command.cwd ?? "")}/`;
    return new RegExp(`${folder}${pattern}(?:/|$)`).test(slashed) ? "among" : undefined;
  }
  const name = word.replace(/^\.\/(?=.)|(?<=.)\/(?:\.\.\.)?$/g, "");
  const target = pathIn(command, name);
  if (target ? target === file : slashed.endsWith(`/${name}`)) return "named";
  return (target ? relativeTo(target, file) : name === "." || slashed.includes(`/${name}/`)) ? "among" : undefined;
}

/** Whether a command that names no file may be working in the checkout. */
function runsIn({ cwd }: Pick<ShellCommand, "cwd">, root: string): boolean {
  return cwd === undefined || relativeTo(root, cwd) !== undefined;
}

function effectOf(command: ShellCommand, target: Target): ShellEffect | undefined {
  const [{ words, written }, { file, root }] = [command, target];
  const program = path.posix.basename(written[0] ?? "");
  const operands = written.flatMap((word, index) => (index > 0 && !word.startsWith("-") ? index : []));
  const reaches = operands.map((index) => reach(command, words[index], written[index] ?? "", file));
  const [isNamed, isReached] = [reaches.includes("named"), reaches.some(Boolean)];
  const rewritesIf = (condition: boolean): ShellEffect | undefined => (condition ? { effect: "rewrites" } : undefined);
  if (program === "git") return gitEffect(command, target);
  if (program === "rm" || program === "unlink")
    return isReached ? { effect: isNamed ? "removes" : "sweeps" } : undefined;
  if (program === "mv" || program === "cp")
    return transfer(
      program,
      operands.map((it) => pathIn(command, words[it])),
      file,
    );
  if (READING.test(program) || written.some((word) => /^--(?:check|dry-run|diff)$/.test(word))) return undefined;
  const namesOthers = operands.some(
    (it) => /^[\w./-]*(?:\/[\w-]*|\w\.\w+)$/.test(words[it] ?? "") && !/^s\W/.test(words[it] ?? ""),
  );
  const flag = IN_PLACE_FLAGS.find(([name]) => name.test(program))?.[1];
  const isInPlace = written.some((word) => IN_PLACE.test(word) || flag?.test(word));
  if (isInPlace || (!flag && written.slice(0, 4).some((word) => FORMATTING.test(word))))
    return rewritesIf(isReached || (!namesOthers && runsIn(command, root)));
  if (INTERPRETER.test(program)) {
    const code =
      command.input?.text ?? (written.some((word) => /^-\w*[ce]$/.test(word)) ? written.join(" ") : undefined);
    if (code !== undefined) return rewritesIf(code.includes(path.win32.basename(file)) && WRITES_IN_CODE.test(code));
    return rewritesIf(reaches.slice(1).includes("named"));
  }
  return rewritesIf(
    program === "patch" || (isNamed && !flag && !/^(?:awk|find|go|cargo)$/.test(program) && !words.includes("test")),
  );
}

/** `mv` and `cp`, whose last path is a file or a folder. */
function transfer(program: string, paths: (string | undefined)[], file: string): ShellEffect | undefined {
  const [sources, target] = [paths.slice(0, -1), paths.at(-1)];
  const inTarget = (source: string): string => path.join(target ?? "", path.basename(source));
  const source = sources.find((it) => it && (target === file || inTarget(it) === file));
  if (source || target === file) return { effect: "rewrites", source };
  if (program === "cp" || !sources.some((it) => it && relativeTo(it, file) !== undefined)) return undefined;
  if (!target || !sources.includes(file)) return { effect: "removes" };
  const isFolder = sources.length > 1 || target.endsWith("/") || (!path.extname(target) && path.extname(file));
  return { effect: "removes", movedTo: isFolder ? inTarget(file) : target };
}

function gitEffect(whole: ShellCommand, target: Target): ShellEffect | undefined {
  const { words, written } = whole;
  const at = written.findIndex(
    (word, index) => index > 0 && !word.startsWith("-") && !/^-[cC]$/.test(written[index - 1] ?? ""),
  );
  const folder = written.slice(0, at).indexOf("-C");
  const cwd = folder < 0 ? whole.cwd : pathIn(whole, words[folder + 1]);
  const command = { ...whole, cwd, words: words.slice(at), written: written.slice(at) };
  if (at < 0 || !runsIn(command, target.root)) return undefined;
  const [action, ...rest] = command.written;
  const isReached = rest.some((word, index) => reach(command, command.words[index + 1], word, target.file));
  const has = (pattern: RegExp): boolean => rest.some((word) => pattern.test(word));
  const when = (condition: boolean, effect: Effect): ShellEffect | undefined => (condition ? { effect } : undefined);
  switch (action) {
    case "diff":
      return when(!has(/^--(?:stat|name-only|name-status|check)$/) && (isReached || !has(/^--$/)), "prints");
    case "mv":
    case "rm":
      return has(/^--cached$/) ? undefined : effectOf(command, target);
    case "reset":
      return when(has(/^--hard$/), "discards");
    case "checkout":
    case "restore":
      return when(
        (isReached || has(/^(?:-f|--force)$/)) && (!has(/^(?:--staged|-S)$/) || has(/^(?:--worktree|-W)$/)),
        "discards",
      );
    case "clean":
      return when(!has(/^-\w*n|^--dry-run/) && (isReached || !has(/^[^-]/)), "sweeps");
    case "stash":
      if (has(/^(?:pop|apply)$/)) return { effect: "unstashes" };
      return when(!has(/^(?:list|show|drop|clear)$/) && (isReached || !has(/^--$/)), "stashes");
    default:
      return when(action === "apply" && !has(/^--(?:check|stat|cached)$/), "rewrites");
  }
}
