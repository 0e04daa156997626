import path from "node:path";
import type { FileIdentity } from "../../model/file.js";
import { DAY_MS } from "../../util/time.js";
import type { FreshnessMark, Restorable, Resume } from "../harness.js";
import { retention } from "./settings.js";
import { markedProject, registeredProjects } from "./source.js";

/** The slug must be the one that this machine gives the project, which adds `-1` and so on after a clash. */
function restoreName(root: string, file: Restorable): string | null {
  // Gemini CLI deletes a chat that has no conversation, and every other file of its session with it.
  if (file.role === "main" && file.turns === 0) return null;
  const [, archivedSlug = "", ...rest] = file.name.split("/");
  if (!file.cwd) return file.name;
  const projects = registeredProjects(root);
  const ownerOf = (slug: string): string | undefined =>
    markedProject(path.join(root, "tmp", slug)) ?? projects.find(([, itsSlug]) => itsSlug === slug)?.[0];
  let slug = projects.find(([folder]) => folder === file.cwd)?.[1];
  if (!slug && ownerOf(archivedSlug) === file.cwd) slug = archivedSlug;
  const stem =
    path
      .basename(file.cwd)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "project";
  for (let clash = 0; !slug; clash++) {
    const candidate = clash === 0 ? stem : `${stem}-${clash}`;
    if ((ownerOf(candidate) ?? file.cwd) === file.cwd) slug = candidate;
  }
  return ["tmp", slug, ...rest].join("/");
}

/** The sweep goes by the recorded `lastUpdated`, not by the file's time. */
function freshnessMark(root: string, file: FileIdentity, lastRecordAt: string | null): FreshnessMark | undefined {
  const { days } = retention(root);
  const age = (Date.now() - Date.parse(lastRecordAt ?? "")) / DAY_MS;
  if (file.role === "side" || days === null || age < days / 2) return undefined;
  const now = new Date().toISOString();
  if (file.format === "lines") return { append: `${JSON.stringify({ $set: { lastUpdated: now } })}\n` };
  return { replace: [/(?<="lastUpdated":\s*")[^"]*/, now] };
}

export const resume: Resume = {
  commands: (file) => [["gemini", "--resume", file.session_id]],
  restoreName,
  freshnessMark,
};
