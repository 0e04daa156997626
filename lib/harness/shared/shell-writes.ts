// Files that a shell command writes from a here-document, through `cat` or `tee`.
import type { Call } from "../../model/events.js";
import type { FileOperation } from "../../model/file-operation.js";
import { pathIn, type ShellCommand, shellCommands } from "./shell-commands.js";

/** Spares nearly every command the loading of the parser, such as a commit with `$(cat <<EOF`. */
const MAY_WRITE = /\bcat\b[^\n]*>|>[^\n]*\bcat\b|\btee\b/;
const PREPARING = ["cd", "mkdir", "cat", "tee"];

/** `runsIn` is where the call's commands start, if that is known. */
export function withShellWrites(call: Call, runsIn: string | undefined): Call {
  const writes = (call.commands ?? []).flatMap((command, index) => {
    // A script puts values into `${…}` before the shell sees the command.
    const isTemplate = call.nested !== undefined && command.includes("${");
    return shellWrites(command, runsIn, isTemplate).map((it) => (index > 0 ? { ...it, comesFirst: undefined } : it));
  });
  return writes.length > 0 ? { ...call, operations: [...(call.operations ?? []), ...writes] } : call;
}

export function shellWrites(script: string, cwd: string | undefined, isTemplate = false): FileOperation[] {
  if (!script.includes("<<") || !MAY_WRITE.test(script)) return [];
  const commands = shellCommands(script, cwd);
  const firstOther = commands.findIndex(({ words }) => !PREPARING.includes(words[0] ?? ""));
  return commands.flatMap((command, index) => {
    const input = copiedInput(command);
    if (!input || command.isConditional) return [];
    return targetsOf(command).flatMap(({ file, isAppended }): FileOperation[] => {
      const path = pathIn(command, file);
      if (!path || path.startsWith("/dev/") || (isTemplate && path.includes("${"))) return [];
      const common = index < firstOther ? { path, comesFirst: true } : { path };
      if (!input.isExact || (isTemplate && input.text.includes("${")))
        return [{ ...common, kind: "unknown", hint: input.text }];
      return [{ ...common, kind: isAppended ? "append" : "write", content: input.text }];
    });
  });
}

function argumentsOf({ words }: ShellCommand): ShellCommand["words"] {
  return words.slice(words[0] === "sudo" ? 2 : 1);
}

function isTee({ words }: ShellCommand): boolean {
  return words[words[0] === "sudo" ? 1 : 0] === "tee";
}

/** The here-document that a command passes on unchanged. */
function copiedInput(command: ShellCommand): ShellCommand["input"] {
  const isCat = command.words[0] === "cat" && argumentsOf(command).every((word) => word === "-");
  if (!isCat && !isTee(command)) return undefined;
  const { input, pipedFrom } = command;
  return input ?? (pipedFrom && !pipedFrom.redirects.some((it) => it.isOutput) ? copiedInput(pipedFrom) : undefined);
}

function targetsOf(command: ShellCommand): { file: string | undefined; isAppended: boolean }[] {
  const words = isTee(command) ? argumentsOf(command) : [];
  const isAppended = words.some((word) => /^(?:-[ip]*a[ip]*|--append)$/.test(word ?? ""));
  const named = words.filter((word) => !word?.startsWith("-")).map((file) => ({ file, isAppended }));
  return [...named, ...command.redirects.filter((it) => it.isOutput)];
}
