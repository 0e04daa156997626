import { Writer } from "../../capture/writer.js";
import { harnessNamed } from "../../harness/index.js";
import { readInstalls } from "../../home/installs.js";
import { harnessesPresent } from "../install/install.js";
import type { Finding } from "./finding.js";
import { checkHistory, checkHooks } from "./hook-checks.js";
import { checkRetention, checkSettingsAndBacklog } from "./settings-checks.js";
import { checkFallback, checkFolder, checkStore } from "./store-checks.js";

const LOCK_WAIT_MS = 2000;

export async function examine(): Promise<Finding[]> {
  const installs = readInstalls() ?? [];
  const writer = new Writer({ waitMs: LOCK_WAIT_MS });
  try {
    const roots = installs.map(({ harness, root }) => ({ harness: harnessNamed(harness), root }));
    return [
      ...checkHooks(installs),
      ...checkHistory(),
      ...(await checkStore(writer)),
      ...checkSettingsAndBacklog(writer),
      checkFallback(),
      ...checkFolder(),
      ...(roots.length > 0 ? roots : harnessesPresent().map((harness) => ({ harness, root: harness.root() }))).map(
        checkRetention,
      ),
    ];
  } finally {
    writer.close();
  }
}
