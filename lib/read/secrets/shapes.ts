// Credentials that announce themselves, whatever stands around them.
import { looksRandom } from "./randomness.js";
import { endOfMatch, matchAt, type Span } from "./spans.js";

/** Starts that mean a key even where the rest is not random, as in a key that was made up for a test. */
const SURE_STARTS = String.raw`sk-(?:ant|proj|svcacct|admin|or|lf)-|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|[sr]k_(?:live|test|prod)_|x(?:ox[abeoprs]|app)-(?=\d)|AIza|GOCSPX-|whsec_|AGE-SECRET-KEY-1`;
/** Starts that ordinary names have too. The rest must be random. */
const LIKELY_STARTS = [
  String.raw`(?:sk|key|xai|pplx|tvly|nvapi|tskey|xkeysib|gl(?:cbt|ffct|ft|imt|agent|oas|soat)|fio-u|p8e|ico|pul|tk-us|dnkey|s-s4t2\w\w|sq0(?:atp|csp)|pypi|pat-(?:na|eu)1)-`,
  "(?:sk|hf|gsk|r8|npm|sbp|sb_secret|ntn|secret|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|dckr_[po]at|sntry[su]|fig[dp]|glc|glsa|ops|api_org|pscale_(?:tkn|pw|oauth)|pnu|rdme|rubygems|sgp|sq[upa]|shippo|duffel|tfp|fo1|fm[12][ar]?|sm_[aps]at|lsv2|pcsk|phx|bkua|apify_api|nfp|cfk|rootly|aio|CLOJARS|CCIPAT)_",
  "(?:PMAK|NRAK|NRII|NRIQ|HRKU|CFPAT|BBDC|FLWSECK(?:_TEST)?|API|A3)-",
  String.raw`(?:SG|hv[sbr]|ya29|dp\.(?:pt|st|sa|ct)|dt0c01|sl|[ps]at)\.`,
  String.raw`AT[AC]TT3|AKCp|cmVmdGtu|ABSK|LTAI|EAA[ACM]|EZ[AT]K|AQVN|GR1348941|ZXlK|LS0tLS1CRUdJTiB(?:QUklW|SU0Eg|FQyBQ|PUEVO)|bedrock-api-key-|sha256~|1//0|v1\.0-|\d{8,10}:(?=AA)`,
].join("|");
/** Shapes that are known whole. */
const WHOLE = [
  "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
  "(?:dapi|SK)[0-9a-fA-F]{32}",
  "[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk",
  "eyJrIjoi[A-Za-z0-9]{70,400}",
  String.raw`[0-9a-f]{32}-us\d\d?`,
  String.raw`sk-[A-Za-z0-9]{20,200}[\w-]*`,
  String.raw`pat[A-Za-z0-9]{14}\.[0-9a-f]{64}`,
  String.raw`[A-Za-z0-9]{14}\.atlasv1\.[\w-]{40,}`,
  String.raw`[\w~.]{3}\dQ~[\w~.-]{31,34}`,
  String.raw`[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}`,
].join("|");

/** A word that is long enough to hold a key. */
const LONG_WORD = /[\w.~:+/=-]{20,}/g;
const KEY = new RegExp(
  String.raw`(?<![A-Za-z0-9])(?:(?:${WHOLE})(?![A-Za-z0-9])|(?:${SURE_STARTS})[\w=-]{16,}(?:\.\w{9,})*|(?<token>eyJ[\w-]{8,}(?:\.[\w-]+){0,4})|(?:${LIKELY_STARTS})(?=(?<rest>[\w+/=.-]{16,64})))`,
  "g",
);
const REST_OF_KEY = /[\w+/=.-]*[\w+/=-]/y;

/** A UUID, and the hash in the name of a built file, are random and no keys. */
function isRandomRest(rest: string): boolean {
  return (
    /[A-Za-z\d]{5}/.test(rest) && !/^(?:[\da-f]{8}-[\da-f]{4}-|[\da-f]+\.\w{2,4}$)/.test(rest) && looksRandom(rest, 16)
  );
}

export function* providerKeys(text: string): Generator<Span> {
  for (let found = matchAt(LONG_WORD, text, 0); found; found = LONG_WORD.exec(text)) {
    const { 0: word, index: offset } = found;
    // Every turn has ids and times, for which the large pattern need not be compiled.
    if (/^[\da-fTZ:.-]+$/.test(word)) continue;
    for (let match = matchAt(KEY, word, 0); match; match = KEY.exec(word)) {
      const { token, rest } = match.groups ?? {};
      // Without a dot it is no signed token, only JSON in base64.
      if (token ? token.split(".").length < 2 : rest && !isRandomRest(rest)) continue;
      if (rest) KEY.lastIndex += matchAt(REST_OF_KEY, word, KEY.lastIndex)?.[0].length ?? 0;
      yield { start: offset + match.index, end: offset + KEY.lastIndex };
    }
  }
}

const KEY_EDGE = /(?:---- ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5})|Private-Lines: \d+/g;
/** Between two lines of a key lie at most a line number, a file's name, diff marks, or a header such as `DEK-Info`. */
const MAX_GAP = 160;

/** The lines of base64 in `text`, in order. */
function base64Lines(text: string, offset: number): Span[] {
  return [...text.matchAll(/[A-Za-z\d+/=]{16,}/g)]
    .filter(([line]) => looksRandom(line, 16) || (line.length >= 60 && /\d|AAAA/.test(line)))
    .map((match) => endOfMatch(match, match[0]))
    .map(({ start, end }) => ({ start: offset + start, end: offset + end }));
}

/** How far the lines go on from `edge` without a gap. They are in order of their distance from it. */
function reach(edge: number, lines: Span[]): number {
  let far = edge;
  for (const { start, end } of lines) {
    const [near, next] = start >= edge ? [start, end] : [end, start];
    if (Math.abs(near - far) > MAX_GAP) break;
    far = next;
  }
  return far;
}

/** The body of each private key. Output is often cut, so either the BEGIN or the END line is enough. */
export function* privateKeys(text: string): Generator<Span> {
  if (!text.includes("PRIVATE KEY") && !text.includes("Private-Lines")) return;
  const edges = [...text.matchAll(KEY_EDGE)];
  for (const [index, edge] of edges.entries()) {
    const after = edge.index + edge[0].length;
    if (edge[1] === "END") {
      const previous = edges[index - 1];
      const from = previous ? previous.index + previous[0].length : 0;
      const between = text.slice(from, edge.index).replace(/-$/, "");
      const isMadeUp = previous?.[1] === "BEGIN" && /^[\sA-Za-z\d+/=]{16,}$/.test(between) && !/ \w+ /.test(between);
      const start = isMadeUp ? from : reach(edge.index, base64Lines(between, from).reverse());
      if (start < edge.index) yield { start, end: from + between.length };
    } else {
      const end = reach(after, base64Lines(text.slice(after, edges[index + 1]?.index), after));
      const shortLastLine = matchAt(/\s[A-Za-z\d+/=]+·?$/y, text, end)?.[0] ?? "";
      if (end > after) yield { start: after, end: end + shortLastLine.length };
    }
  }
}
