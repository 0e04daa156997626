export const DAY_MS = 86_400_000;

export function shiftedTime(time: string, ms: number): string {
  return new Date(Date.parse(time) + ms).toISOString();
}
