/** The longest token that a cut drops whole. Text without spaces, such as Chinese, is cut at the limit. */
const LONGEST_TOKEN = 200;

export function oneLine(text: string): string {
  // A lone space is left unmatched, which makes this several times quicker on prose.
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

/**
 * At most `limit` characters, ending in "…" if any were dropped. It never leaves half of an ASCII token, because
 * half a key would no longer be recognised and masked.
 */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  let end = limit - 1;
  while (end > 0 && limit - end < LONGEST_TOKEN && isTokenCharacter(text.charCodeAt(end))) end--;
  if (end === 0 || limit - end >= LONGEST_TOKEN) end = limit - 1;
  const kept = text.slice(0, end).replace(/[\ud800-\udbff]$/, "");
  return `${kept.trimEnd()}…`;
}

function isTokenCharacter(code: number): boolean {
  return code > 0x20 && code < 0x7f;
}

/** "1 turn", "1,286 turns". `Intl` would do this too, but takes 9 ms to start. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A pattern that matches `text` literally. */
export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
