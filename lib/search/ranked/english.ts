// What search knows about English.
import { wordGroups, wordSet } from "./word-lists.js";

export const ENGLISH_STOP_WORDS: Set<string> = wordSet(`
  a about after again also am an and any are as at be been before being both but by can could d did didn do does doesn
  don during each for from had has have having he her hers him his how i if in into is isn it its just kind ll m many
  me much my of on or our please re s she should so some t than that the their them then there these they this those to
  us ve was wasn we were what when where whether which while who whom whose why will with would you your`);

/** Common in speech and rare in technical text, so that their rarity alone would make them count for too much. */
export const VAGUE_WORDS: Set<string> = wordSet(`
  actually all anything away back bit came come comes every figure figuring get getting got instead know less let like
  little lot made make making more never no not one only other out over own rather really same someone something still
  stuff tell thing things try trying two under up use used using want way ways`);

/** A question made of these and stop words alone asks for the latest work. */
export const ENGLISH_ACTIVITY_WORDS: Set<string> = wordSet(`
  catch continue doing done earlier going happen happened happening last latest leave leaving left middle off pick
  previous previously recap recent recently remind resume session sessions status stop stopped task thing things time up
  work worked working`);

/** Forms that no suffix rule connects. */
const IRREGULAR = wordGroups(`
  begin began begun|break broke broken|bring brought|build built|catch caught|child children|
  choose chose chosen|draw drew drawn|fall fell fallen|find found|forget forgot forgotten|freeze froze frozen|
  get got gotten|give gave given|go went gone|grow grew grown|hang hung|hide hid hidden|hold held|
  index indices|keep kept|know knew known|lead led|leave left|lose lost|make made|mean meant|meet met|
  overwrite overwrote overwritten|pay paid|person people|rebuild rebuilt|rewrite rewrote rewritten|run ran|
  say said|see saw seen|send sent|show shown|sleep slept|spend spent|stick stuck|take took taken|tell told|
  think thought|throw threw thrown|understand understood|write wrote written`);

/** Other forms of the same word, which the index's stemmer keeps apart. */
export function inflectionsOf(word: string): string[] {
  return IRREGULAR.find((forms) => forms.includes(word)) ?? [];
}

/** Words that developers use for one another, whatever their project is about. */
export const SYNONYMS: string[][] = wordGroups(`
  accessibility a11y screen_reader|add create introduce|admin administrator|allow permit whitelist allowlist|
  app application|ask prompt confirm|async asynchronous background|auth authentication login signin|
  benchmark profile measure|big large huge|binary executable|block deny reject refuse forbid|bot automation|
  browser web|bug defect regression|cache memoize|certificate cert tls ssl|change modify edit alter|
  changelog release_notes|check verify validate|choose pick select|chunk batch piece|ci pipeline workflow|
  cli terminal shell|color colour|compare comparison versus vs|compile build|compress zip gzip|
  config configuration settings preferences options|container docker|conversation chat transcript|
  corrupt broken damaged malformed invalid|cost price billing spend|count calculate compute|crash oom out_of_memory|
  crash panic segfault|database db|debug investigate diagnose troubleshoot|dependency library package|
  deploy release publish ship|deprecated legacy obsolete|deserialize unmarshal decode parse|detect recognize identify|
  dev development|disable turn_off deactivate opt_out|docs documentation readme manual|download fetch|
  duplicate copy repeated|email mail|empty blank|enable turn_on activate opt_in|encrypt cipher|endpoint route api|
  env environment|error failure exception|event hook callback trigger|example sample demo|explain describe|
  fail failure break crash die|fake mock stub dummy|fast quick speed performance|find search lookup locate|
  fix repair mend resolve|flag option switch|flaky intermittent unstable|folder directory dir|font typography|
  form input field|function method func|graph chart diagram|hang freeze stuck deadlock|hash sha|helper subagent|
  hide hidden|icon emoji symbol|id identifier|image picture screenshot|info information|init initialize|javascript js|
  job task worker|key token credential|kubernetes k8s|layout alignment spacing padding|leak expose|
  leftover orphan dangling unused dead|license licence|limit cap quota|link url|lint linter|lock mutex|
  mac macos osx darwin|markdown md|max maximum|memory ram heap|menu picker dropdown selector|
  merge combine consolidate unify|message text wording|min minimum|missing absent lost|move relocate|multiple several|
  network dns proxy|new latest|notify notification alert|offline disconnected|old stale outdated|org organization|
  outside external|overwrite replace clobber|owner author|page screen view|paginate paging pager|
  parallel concurrent simultaneous|param parameter argument arg|permission authorization access|plan design proposal|
  plugin extension addon|popup modal dialog|postgres postgresql|pr pull_request|previous earlier prior|
  prod production|queue backlog|quiet silent suppress|race contention|read load parse|refactor simplify cleanup tidy|
  regex regexp pattern|remove delete drop erase strip discard|replace swap substitute|reply response answer|
  repo repository|restore recover|resume continue|retry backoff|revert undo rollback abandon|review audit feedback|
  save store persist|schedule cron periodic|schema structure shape|scrub redact mask sanitize|
  secret credential password|send post upload|serialize marshal encode|server backend|setup install onboarding|
  shortcut hotkey keybinding|show display print render|size length|skip ignore exclude bypass omit|
  slow lag latency delay sluggish|small little tiny|sort order|space whitespace|speed optimize|
  spinner progress loading|split separate extract|start launch spawn|stop kill terminate abort cancel|style css theme|
  summary summarize summarise|symlink symbolic_link|sync synchronize|teammate team colleague|
  telemetry analytics tracking metrics|temp temporary tmp|template boilerplate scaffold|test spec|throttle rate_limit|
  tick checkmark|ticket issue|time timestamp date|timeout deadline|trace stacktrace backtrace|translate localize i18n|
  truncate cut shorten|twice double duplicate|typescript ts|ui interface frontend|unknown unrecognized|
  update upgrade bump|user account customer|util utility helper|variable var|verbose chatty noisy|
  wait sleep pause poll|warn warning|wrong incorrect mismatch`);
