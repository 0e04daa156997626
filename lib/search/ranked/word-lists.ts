// Reads the compact notation of the word lists. Their words are lower case, without accents.

export function wordSet(words: string): Set<string> {
  return new Set(words.trim().split(/\s+/));
}

/** Entries are parted by "|", and their words by spaces. "_" joins the words of a phrase. */
export function wordGroups(entries: string): string[][] {
  return entries.split(/\s*\|\s*/).map((entry) => entry.trim().replaceAll(" ", ",").replaceAll("_", " ").split(","));
}
