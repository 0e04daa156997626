/** A number that orders versions such as 2.1.78, from the first one in a text. Undefined where there is none. */
export function versionRank(text: string): number | undefined {
  const [, major, minor, patch] = /(\d+)\.(\d+)\.(\d+)/.exec(text) ?? [];
  return major ? (Number(major) * 1e3 + Number(minor)) * 1e6 + Number(patch) : undefined;
}
