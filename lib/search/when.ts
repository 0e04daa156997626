// Times as people write them, in English and Portuguese, in the local time zone.
import type { ParsedResult } from "chrono-node";
import dayjs, { type Dayjs } from "dayjs";
import { UsageError } from "../util/errors.js";
import { DAY_MS } from "../util/time.js";

export interface Period {
  /** ISO 8601 in UTC. `end` is exclusive. */
  start: string;
  end: string;
  /** The words that named it. */
  text: string;
  /** Counted from today, as "yesterday" is. Such words date the work; a calendar date may only be talked about. */
  isRelative: boolean;
  hasYear: boolean;
}

type Unit = "minute" | "hour" | "day" | "week" | "month" | "year";

const UNITS: [RegExp, Unit][] = [
  [/^(?:m|mins?|minut[eo]s?)$/, "minute"],
  [/^(?:h|hours?|horas?)$/, "hour"],
  [/^(?:d|days?|dias?)$/, "day"],
  [/^(?:w|weeks?|semanas?)$/, "week"],
  [/^(?:mo|months?|m[eê]s(?:es)?)$/, "month"],
  [/^(?:y|years?|anos?)$/, "year"],
];

/** Phrases that chrono lacks in Portuguese or reads as one instant: each with its unit and how many of them back. */
const RELATIVE: [RegExp, Unit, number][] = [
  [/\b(?:(?:the )?day before yesterday|anteontem)\b/i, "day", 2],
  [/\b(?:yesterday(?:'s)?|last night|ontem)\b/i, "day", 1],
  [/\b(?:today(?:'s)?|this (?:morning|afternoon)|hoje)\b/i, "day", 0],
  [/\b(?:last week(?:'s)?|semana passada)\b(?! of)/i, "week", 1],
  [/\b(?:this week(?:'s)?|n?es[st]a semana)\b/i, "week", 0],
  [/\b(?:last month(?:'s)?|m[eê]s passado)\b/i, "month", 1],
  [/\b(?:this month(?:'s)?|n?es[st]e m[eê]s)\b/i, "month", 0],
];
const AGO = /\b(\d{1,4}) (\S+) (?:ago|atr[aá]s)\b|\bh[aá] (\d{1,4}) (\S+)/i;
const MONTHS =
  "jan(?:uary|eiro)?|feb(?:ruary)?|fevereiro|mar(?:ch|[cç]o)?|apr(?:il)?|abril|may|maio|jun(?:e|ho)?|jul(?:y|ho)?|aug(?:ust)?|agosto|sept?(?:ember)?|setembro|oct(?:ober)?|outubro|nov(?:ember|embro)?|dec(?:ember)?|dezembro";
/** chrono takes 200 ms to start, so only text that may hold a date goes to it. */
const MAY_HOLD_A_DATE = new RegExp(
  `\\b(?:${MONTHS}|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\\w+-feira|s[aá]bado|domingo|\\d{4}-\\d\\d-\\d\\d)\\b`,
  "i",
);
const ISO_DAY = /(?<![\w./-])\d{4}-\d\d-\d\d(?![\w/-])/;
const ISO_MONTH = /(?<![\w./-])20\d\d-(?:0[1-9]|1[0-2])(?![\w/-])/;
const PORTUGUESE_MONTHS = [
  "janeiro",
  "fevereiro",
  "mar[cç]o",
  "abril",
  "maio",
  "junho",
  "julho",
  "agosto",
  "setembro",
  "outubro",
  "novembro",
  "dezembro",
];

function unitNamed(name: string): Unit | undefined {
  return UNITS.find(([pattern]) => pattern.test(name.toLowerCase()))?.[1];
}

function periodAround(time: Dayjs, unit: Unit, text: string, isRelative: boolean): Period {
  // Weeks start on Monday.
  const start = unit === "week" ? time.subtract(1, "day").startOf("week").add(1, "day") : time.startOf(unit);
  return {
    start: start.toISOString(),
    end: start.add(1, unit).toISOString(),
    text,
    isRelative,
    hasYear: /\d{4}/.test(text),
  };
}

function relativePeriod(text: string): Period | undefined {
  for (const [pattern, unit, back] of RELATIVE) {
    const match = pattern.exec(text);
    if (match) return periodAround(dayjs().subtract(back, unit), unit, match[0], true);
  }
  const ago = AGO.exec(text);
  const unit = ago && unitNamed((ago[2] ?? ago[4] ?? "").replace(/\W+$/, ""));
  return ago && unit ? periodAround(dayjs().subtract(Number(ago[1] ?? ago[3]), unit), unit, ago[0], true) : undefined;
}

function isoDay(text: string): Period | undefined {
  const day = ISO_DAY.exec(text)?.[0];
  return day && dayjs(day).format("YYYY-MM-DD") === day ? periodAround(dayjs(day), "day", day, false) : undefined;
}

/** "maio de 2026" has no day, which chrono's Portuguese needs. */
function portugueseMonth(text: string): Period | undefined {
  for (const [month, name] of PORTUGUESE_MONTHS.entries()) {
    const match = new RegExp(`(?<!\\d (?:de )?)\\b${name}(?: de (\\d{4}))?\\b`, "i").exec(text);
    if (!match) continue;
    const year = match[1] ? Number(match[1]) : dayjs().year() - Number(month > dayjs().month());
    return periodAround(dayjs(new Date(year, month)), "month", match[0], false);
  }
  return undefined;
}

/** The longest first. */
async function chronoMatches(text: string): Promise<ParsedResult[]> {
  const chrono = await import("chrono-node");
  return [...chrono.parse(text), ...chrono.pt.parse(text)].sort((a, b) => b.text.length - a.text.length);
}

function periodOfMatch({ start, text }: ParsedResult): Period {
  const isWeekday = start.isCertain("weekday") && !start.isCertain("day");
  const unit = start.isCertain("day") || isWeekday ? "day" : "month";
  let time = dayjs(start.date());
  // A date without its year, or a weekday, means the last one: the archive holds no future.
  if (time.startOf(unit).isAfter(dayjs()) && !start.isCertain("year"))
    time = time.subtract(1, isWeekday ? "week" : "year");
  return periodAround(time, unit, text, isWeekday);
}

/** The period that a question names, if it names one. */
export async function periodIn(question: string): Promise<Period | undefined> {
  const relative = relativePeriod(question);
  const isoMonth = ISO_MONTH.exec(question)?.[0];
  if (isoMonth && !relative) return periodAround(dayjs(isoMonth), "month", isoMonth, false);
  if (relative || !MAY_HOLD_A_DATE.test(question)) return relative;
  const named = isoDay(question) ?? portugueseMonth(question);
  const matches = named ? [] : await chronoMatches(question);
  // A duration, as in "for two weeks", also comes back as a date.
  const match = matches.find(({ text }) => MAY_HOLD_A_DATE.test(text));
  return match ? periodOfMatch(match) : named;
}

/** How far a time lies outside a period: 0 within it. A date without its year, as in "in May", is any year's. */
export function daysFrom(period: Period, at: string | null | undefined): number {
  if (!at) return Number.POSITIVE_INFINITY;
  const [start, end, time] = [Date.parse(period.start), Date.parse(period.end), Date.parse(at)];
  const inItsYear =
    period.hasYear || period.isRelative ? time : new Date(time).setFullYear(new Date(start).getFullYear());
  return Math.min(...[time, inItsYear].map((it) => Math.max(0, start - it, it + 1 - end))) / DAY_MS;
}

/** The value of `--since` or `--until`. A whole day or month is included at either end. */
export async function parseBound(option: "--since" | "--until", written: string): Promise<string> {
  const text = written.trim();
  const [, count, unitName = ""] = /^(?:h[aá] )?(\d{1,5}) ?([a-zê]+)(?: ago| atr[aá]s)?$/i.exec(text) ?? [];
  const unit = unitNamed(unitName);
  if (unit) return dayjs().subtract(Number(count), unit).toISOString();
  const [, first = "", second = "", year] = /^(\d\d?)[/.-](\d\d?)(?:[/.-](\d\d(?:\d\d)?))?\b/.exec(text) ?? [];
  if (first && Number(first) <= 12 && Number(second) <= 12 && Number(first) !== Number(second)) {
    const example = `${year?.padStart(4, "20") ?? dayjs().year()}-${second.padStart(2, "0")}-${first.padStart(2, "0")}`;
    throw new UsageError(
      `${option} "${text}" is ambiguous: day and month could be either way round. Write it like ${example}.`,
    );
  }
  let period = relativePeriod(text) ?? isoDay(text) ?? portugueseMonth(text);
  if (/^\d{4}(?:-(?:0[1-9]|1[0-2]))?$/.test(text))
    period = periodAround(dayjs(text), text.length > 4 ? "month" : "year", text, false);
  if (period?.text !== text) {
    const [match] = await chronoMatches(text);
    if (!match || match.text.length < text.length) {
      throw new UsageError(`${option} "${text}" is not a date or a time. Try 2026-12-24, yesterday or 3d.`);
    }
    if (match.start.isCertain("hour")) return match.start.date().toISOString();
    period = periodOfMatch(match);
  }
  return option === "--since" ? period.start : period.end;
}
