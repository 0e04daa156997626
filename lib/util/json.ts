// Outside data is `unknown` until one of these narrows it. None of them throws: a wrong shape reads as empty.

export type Json = Readonly<Record<string, unknown>>;

const NO_FIELDS: Json = Object.freeze({});
const NO_ITEMS: readonly unknown[] = Object.freeze([]);
const CANONICAL_TIME = /^\d{4}-(?:0[1-9]|1[0-2])-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\d\.\d{3}Z$/;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): Json {
  return isObject(value) ? value : NO_FIELDS;
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function asCount(value: unknown): number {
  return typeof value === "number" && value > 0 && Number.isFinite(value) ? Math.floor(value) : 0;
}

/** A date string or epoch milliseconds as ISO 8601 in UTC, which sorts as text. */
export function asTime(value: unknown): string | null {
  if (typeof value === "string" && CANONICAL_TIME.test(value)) return value;
  if (typeof value !== "string" && typeof value !== "number") return null;
  const date = new Date(value);
  return date.getUTCFullYear() >= 1970 && date.getUTCFullYear() <= 9999 ? date.toISOString() : null;
}

/** The value that a text spells, or undefined. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function parseObject(text: string): Json | undefined {
  const value = parseJson(text);
  return isObject(value) ? value : undefined;
}
