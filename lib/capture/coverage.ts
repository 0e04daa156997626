// The one answer to which sessions are recorded without being asked for: those of every folder that has the hooks.
import type { Harness } from "../harness/harness.js";
import { addHookedRoot, type HookedRoot, type Install, readHookedRoots, readInstalls } from "../home/installs.js";
import { inHome } from "../home/places.js";
import { BUILD_FOLDER } from "../platform/build.js";
import { isWithin, realPath } from "../platform/files.js";

export type Coverage = Pick<Install, "harness" | "root" | "project" | "since">;

/** What `install` set up, and the other folders in which a hook has run. */
export function coverage(only?: string): Coverage[] {
  const installs = readInstalls() ?? [];
  const hooked = readHookedRoots()
    .filter((it) => !installs.some((install) => isSameRoot(install, it)))
    .flatMap(({ harness, root, isByHand }): Coverage[] =>
      // A hook that `install` wrote runs here because its settings were copied or are a project's, so its terms hold.
      isByHand
        ? [{ harness, root, project: null, since: 0 }]
        : installs.filter((install) => install.harness === harness).map((install) => ({ ...install, root })),
    );
  return [...installs, ...hooked].filter((it) => (only ?? it.harness) === it.harness);
}

/** Called by each hook, so that later commands cover its harness's folder whatever their environment names. */
export function coverOwnRoot(harness: Harness): void {
  const own = { harness: harness.name, root: harness.root() };
  if (coverage().some((it) => isSameRoot(it, own))) return;
  const isByHand = !isWithin(realPath(inHome("runtime")), realPath(BUILD_FOLDER));
  // A session that began before `uninstall` can still run the hooks that were removed.
  if (isByHand || readInstalls()?.some((install) => install.harness === own.harness))
    addHookedRoot({ ...own, isByHand });
}

function isSameRoot(a: Omit<HookedRoot, "isByHand">, b: Omit<HookedRoot, "isByHand">): boolean {
  return a.harness === b.harness && a.root === b.root;
}
