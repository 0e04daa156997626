// What search knows about English and Portuguese. Words are lower case, without accents.

const set = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

export const ENGLISH_STOP_WORDS: Set<string> = set(`
  a about after again also am an and any are as at be been before being both but by can could d did didn do does doesn
  don during each for from had has have having he her hers him his how i if in into is isn it its just kind ll m many
  me much my of on or our please re s she should so some t than that the their them then there these they this those to
  us ve was wasn we were what when where whether which while who whom whose why will with would you your`);

export const PORTUGUESE_STOP_WORDS: Set<string> = set(`
  a ao aonde aos aquela aquele aquilo as ate com como da das de dela dele do dos e ela elas ele eles em entao entre era
  essa esse esta estao estamos estava estavam estavamos este estou eu foi foram gente ha isso isto ja la mais mas me
  mesmo meu meus minha minhas na nas nessa nesse no nos nossa nosso num numa o onde os ou para pela pelo por porque pra
  quais qual quando quanto quantos que quem se ser seu sobre sua tava tem tinha um uma voce`);

/** A question made of these and stop words alone asks for the latest work. */
export const ACTIVITY_WORDS: Set<string> = set(`
  catch continue doing done earlier going happen happened happening last latest leave leaving left middle off pick
  previous previously recap recent recently remind resume session sessions status stop stopped task thing things time up
  work worked working
  aconteceu acontecendo andamento anterior antes coisa continuar faltava fazendo fazer fazia faziamos feito fez ficamos
  ficou fiz fizemos mexendo mexi paramos parei parou recentemente retomar sessao tarefa trabalhamos trabalhando
  trabalhei trabalho ultima ultimo vez`);

/** Forms that no suffix rule connects. */
const IRREGULAR = `
  begin began begun|break broke broken|bring brought|build built|buy bought|catch caught|child children|choose chose chosen|
  come came|draw drew drawn|drive drove driven|eat ate eaten|fall fell fallen|feel felt|find found|fly flew flown|
  forget forgot forgotten|freeze froze frozen|get got gotten|give gave given|go went gone|grow grew grown|hang hung|
  hear heard|hide hid hidden|hold held|index indices|keep kept|know knew known|lead led|leave left|lose lost|make made|
  mean meant|meet met|overwrite overwrote overwritten|pay paid|person people|rebuild rebuilt|rewrite rewrote rewritten|
  ride rode ridden|run ran|say said|see saw seen|sell sold|send sent|show shown|sing sang sung|sleep slept|
  speak spoke spoken|spend spent|stick stuck|swim swam|take took taken|teach taught|tell told|think thought|
  throw threw thrown|understand understood|wake woke|wear wore worn|win won|write wrote written`
  .split("|")
  .map((forms) => forms.trim().split(" "));

/** Portuguese plural endings, each with its singular. */
const PLURALS = [
  ["oes", "ao"],
  ["aes", "ao"],
  ["ais", "al"],
  ["eis", "el"],
  ["eis", "il"],
  ["ois", "ol"],
  ["ns", "m"],
] as const;

const PORTUGUESE_ENDING =
  /(?:acao|acoes|amento|imento|[aei](?:mos|ndo|ram|r)|[ai]d[ao]s?|avam?|ou|ei|[ei]u|[aeo]s?|i)$/;

/** Other spellings of the same word, which the index's English stemmer keeps apart. */
export function inflectionsOf(word: string): string[] {
  const plurals = PLURALS.flatMap(([plural, singular]) => {
    if (word.length <= plural.length + 1) return [];
    if (word.endsWith(plural)) return word.slice(0, -plural.length) + singular;
    return word.endsWith(singular) ? word.slice(0, -singular.length) + plural : [];
  });
  return [...(IRREGULAR.find((forms) => forms.includes(word)) ?? []), ...plurals].filter((form) => form !== word);
}

/** What the forms of a Portuguese word share: `corrig` for `corrigimos` and `corrigido`. */
export function portugueseStem(word: string): string {
  return word.replace(PORTUGUESE_ENDING, "");
}

/** Endings that turn one English word into another, and that the stemmer leaves on. Each works both ways. */
const DERIVATIONS =
  `ure:|sion:de|sion:d|sion:t|ssion:t|ption:be|ption:|ication:y|ution:ve|ition:e|ition:|ation:|ation:e|al:e|al:|
  er:|er:e|or:|or:e|ist:|ist:y|ian:|y:|y:e|ful:|ly:|ly:e|ship:|hood:|ment:|ance:|ence:|ive:|ity:e|th:|ic:|ic:y|ce:se|ce:t|ef:eve|ysis:yze|ise:ize|isation:ization|our:or|re:er`
    .split(/\|\s*/)
    .flatMap((pair) => [pair.split(":"), pair.split(":").reverse()] as [string, string][]);
const MIN_ROOT_CHARACTERS = 3;

/** Words that may be related to this one, as "fail" is to "failure". Most do not exist, and are simply not found. */
export function relativesOf(word: string): string[] {
  if (!/^[a-z]{4,24}$/.test(word)) return [];
  const singular = word.replace(/(?<=[^s])s$/, "");
  const bases = /(?:ed|ing)$/.test(word)
    ? [word.replace(/(?:ed|ing)$/, ""), word.replace(/(?:ed|ing)$/, "e")]
    : [singular];
  return bases.flatMap((base) =>
    DERIVATIONS.flatMap(([from, to]) => {
      const root = base.slice(0, base.length - from.length);
      return base.endsWith(from) && root.length >= MIN_ROOT_CHARACTERS && root.length + to.length > MIN_ROOT_CHARACTERS
        ? root + to
        : [];
    }),
  );
}
