// An empty result says why, and what to try.
import { coverage } from "../capture/coverage.js";
import type { Scope } from "../model/scope.js";
import { shortPath } from "../platform/paths.js";
import type { Db } from "../store/db.js";
import { countTurns } from "../store/queries.js";
import { counted, grouped } from "../util/text.js";

/** Why a scope holds no turns, or undefined if it holds some. */
export function whyNoTurns(db: Db, scope: Scope): string | undefined {
  if (countTurns(db, scope).turns > 0) return undefined;
  const where = scope.project ? ` for ${shortPath(scope.project)}` : "";
  const here = countTurns(db, { project: scope.project });
  if (here.turns > 0)
    return `No turns${where} pass the filters, though ${grouped(here.turns)} are recorded. Loosen --since, --until or --harness.`;
  const { turns, projects } = countTurns(db, {});
  if (turns > 0)
    return `No turns${where}. ${grouped(turns)} ${turns === 1 ? "is" : "are"} recorded in ${counted(projects, "other project")}: add --all-projects.`;
  return coverage().length > 0
    ? 'No turns are recorded yet. They arrive as you work, and "session-recorder capture --all-projects" takes in earlier sessions.'
    : 'No turns are recorded yet. Run "session-recorder install".';
}
