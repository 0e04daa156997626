// Decides what may be recorded at all.
import type { Batch } from "../derive/batch.js";
import { CONTINUES, COPIED_FROM } from "../harness/events.js";
import { type Config, readConfig } from "../home/config.js";
import { addToNeverList, banOn, type NeverList, type Reason, readNeverList } from "../home/never.js";
import type { Owner } from "../store/files.js";
import { isWithin, realPath, spelledAsOnDisk } from "../system/files.js";

export class Policy {
  readonly config: Config = readConfig();
  never: NeverList = readNeverList();
  private readonly excluded: string[] = this.config.excludeProjects.flatMap((folder) => [
    folder,
    realPath(spelledAsOnDisk(folder)),
  ]);

  /**
   * Why a session is not to be recorded, if it is not. An exclusion leaves alone what was recorded before it, so text
   * that `isAlreadyRecorded` is refused only if it was forgotten or switched off.
   */
  objection({ session_id, cwd, project }: Owner, { isAlreadyRecorded = false } = {}): Reason | "excluded" | undefined {
    if (isAlreadyRecorded) return banOn(this.never, session_id);
    const isExcluded = this.excluded.some((folder) => [cwd, project].some((it) => it && isWithin(folder, it)));
    return isExcluded ? "excluded" : banOn(this.never, session_id);
  }

  /** A fork is a new session with old text. Where that text is banned, this bans the fork too and returns true. */
  bansAsFork(sessionId: string, { entries, links }: Pick<Batch, "entries" | "links">): boolean {
    const { never } = this;
    if (never.forgotten.size + never.off.size === 0) return false;
    let reason: Reason | undefined;
    for (const { key } of entries) reason ??= banOn(never, key);
    for (const [alias, target] of links) {
      if (alias.startsWith(COPIED_FROM)) reason ??= banOn(never, target);
      if (alias.startsWith(CONTINUES) && never.off.has(target)) reason ??= "off";
    }
    if (reason) addToNeverList(never, reason, [sessionId]);
    return reason !== undefined;
  }

  /** Reads the list again, since a `forget` may have run while a batch waited for the lock. */
  refresh(): void {
    this.never = readNeverList();
  }
}
