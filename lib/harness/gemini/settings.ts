// Gemini CLI's own settings, which may hold comments.

import path from "node:path";
import { parse } from "jsonc-parser";
import { readText } from "../../platform/files.js";
import type { Json } from "../../util/json.js";
import { asObject, asText } from "../../util/json.js";

const DAYS_PER_UNIT: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 };
const DEFAULT_MAX_AGE = "30d";

export function settingsFile(root: string, project: string | null): string {
  return path.join(project ? path.join(project, ".gemini") : root, "settings.json");
}

export function readSettings(file: string): Json {
  return asObject(parse(readText(file)?.trim() ?? ""));
}

export function retention(root: string): { days: number | null; setting: string } {
  const { enabled, maxAge } = asObject(asObject(readSettings(settingsFile(root, null)).general).sessionRetention);
  const [, count, unit = "d"] = /^(\d+)([hdwm])$/.exec(asText(maxAge) || DEFAULT_MAX_AGE) ?? [];
  const days = enabled === false || !count ? null : Number(count) * (DAYS_PER_UNIT[unit] ?? 1);
  return { days, setting: "general.sessionRetention" };
}
