// Puts recorded text into Markdown so that it cannot close the construct around it.

function longestRun(text: string, least: number): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), least);
}

export function quoted(text: string): string {
  return text.replace(/^/gm, "> ").replace(/^> $/gm, ">");
}

export function fenced(text: string, language = ""): string {
  const fence = "`".repeat(longestRun(text, 2) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function codeSpan(text: string): string {
  const ticks = "`".repeat(longestRun(text, 0) + 1);
  const padding = ticks.length > 1 ? " " : "";
  return ticks + padding + text.replace(/\s*\n\s*/g, " ") + padding + ticks;
}

export function paragraphs(...blocks: (string | false | null | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}
