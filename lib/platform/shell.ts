const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

/** Text as one word of a POSIX shell command. */
export function shellWord(text: string): string {
  return PLAIN_WORD.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Text as one word of a PowerShell command, where typographic single quotes also end a string. */
function powerShellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}

/** A line to paste into this system's shell, which runs `commands` in `folder` until one fails. */
export function pasteableLine(folder: string | null, commands: string[][]): string {
  const word = process.platform === "win32" ? powerShellWord : shellWord;
  const enter = folder ? [["cd", folder.startsWith("-") ? `./${folder}` : folder]] : [];
  return [...enter, ...commands].map((command) => command.map(word).join(" ")).join(" && ");
}
